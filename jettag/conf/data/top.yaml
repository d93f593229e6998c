name: top
public: top
nominal: pythia
adapt_on: null
max_jets: null
