# A size above that of the sample means all its training jets.
- name: pfn
  latent: 8
  width: 50
  recipe: {name: [paper, tuned], train_jets: [3000, 10000, 30000, 100000, 300000, null]}
