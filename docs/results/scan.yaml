# The part of Table 1 behind docs/results.md.
- {name: angularity, beta: [0.25, 0.5, 1, 2, 3]}
- {name: multiplicity, min_pt: [0, 1, 2, 5, 10], charged: [false, true]}
- {name: dnn, layers: [2, 4, 10], width: [10, 100]}
- {name: [pfn, efn], latent: [2, 32], width: 50}
- {name: part, size: small, recipe: {train_jets: 20000, max_epochs: 3}}
