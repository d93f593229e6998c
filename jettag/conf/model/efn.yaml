_target_: jettag.models.deep_sets.EFN
name: efn
latent: 32
width: 64
