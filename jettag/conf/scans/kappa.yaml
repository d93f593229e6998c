# The two taggers of Table 2 in arXiv:2509.19431.
- {name: pfn, latent: 8, width: 50}
- {name: pfn, latent: 128, width: 250}
