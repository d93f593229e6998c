# Any further key goes to the constructor, beside save_dir.
_target_: lightning.pytorch.loggers.CSVLogger
name: csv
version: 0
