name: bundled
bundled: qg
nominal: pythia
adapt_on: null
max_jets: null
