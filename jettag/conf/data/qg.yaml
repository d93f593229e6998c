name: qg
public: qg
nominal: pythia
adapt_on: null
max_jets: null
