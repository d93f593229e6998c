# Table 1 of arXiv:2509.19431. It gives ranges; the steps within them are ours.
- {name: angularity, beta: [0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4]}
- {name: multiplicity, min_pt: [0, 0.5, 1, 2, 5, 10, 20], charged: [false, true]}
- {name: dnn, layers: [2, 4, 6, 8, 10], width: [1, 3, 10, 30, 100, 300]}
- {name: [pfn, efn], latent: [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024], width: [50, 100, 250, 500]}
- {name: part, size: reference, heads: [2, 4, 8]}
