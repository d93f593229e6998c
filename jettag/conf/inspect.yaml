# Example: jettag inspect input=jets.root
input: ???  # a file, a folder or a glob
read: {}  # where no known layout fits: read.pt=COLUMN, .y or .eta, .phi, or .px, .py, .pz, .energy; .unit, .tree
out: outputs
