name: bundled_top
bundled: top
nominal: pythia
adapt_on: null
max_jets: null
