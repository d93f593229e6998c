_target_: jettag.models.deep_sets.PFN
name: pfn
latent: 32
width: 64
