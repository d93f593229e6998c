# Example: jettag score run=outputs/runs/NAME input=jets.parquet output=scores.parquet
run: ???  # a run's folder
input: ???  # a file, a folder or a glob
output: scores.parquet
read: {}  # where no known layout fits: read.pt=COLUMN, .y or .eta, .phi, or .px, .py, .pz, .energy; .unit, .tree
device: auto  # auto, cpu, cuda, cuda:N
trust_code: false  # for your own model: run the copy of its source that the run folder holds
