# The methods of docs/resilience.md beside the plain PFN. Their values were chosen on quark/gluon jets.
- {name: pfn}
- {name: pfn, recipe: {smear: 0.1, max_epochs: 5}}
- {name: pfn, objective: {name: pooled, penalty: [0, 0.35]}}
