# Example: jettag convert input='ntuples/*.root' output=jets/pythia.parquet read.label=flavour read.signal=[1,2,3]
input: ???  # a file, a folder or a glob
output: ???
read: {}  # where no known layout fits: read.pt=COLUMN, .y or .eta, .phi, or .px, .py, .pz, .energy; .unit, .tree
max_jets: null
overwrite: false
