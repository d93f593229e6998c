# The part of `paper` that two cores can do, with the small ParT on fewer jets.
- {name: angularity, beta: [0.25, 0.5, 1, 2, 3]}
- {name: multiplicity, min_pt: [0, 1, 2, 5, 10], charged: [false, true]}
- {name: dnn, layers: [2, 4, 10], width: [10, 30, 100]}
- {name: [pfn, efn], latent: [1, 2, 8, 32], width: 50}
- {name: [pfn, efn], latent: 128, width: [100, 250]}
- {name: part, size: small, heads: [2, 4, 8], recipe: {train_jets: 20000, max_epochs: 5}}
