_target_: null  # any Lightning logger that takes save_dir, such as lightning.pytorch.loggers.WandbLogger
name: other
