# The teacher of arXiv:2509.19431.
_target_: jettag.models.deep_sets.PFN
name: pfn
latent: 128
width: 250
