# Example: jettag score run=outputs/runs/NAME input=jets.parquet output=scores.parquet
run: ???  # a run's folder
input: ???  # a file of jets, or a folder of them
output: scores.parquet
device: auto  # auto, cpu, cuda, cuda:N
