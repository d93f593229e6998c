# Example: jettag generate process=top preset=vincia jets=20000 'settings=["PartonLevel:MPI = on"]'
output: null  # by default jets/PROCESS/PRESET.parquet
process: qg  # qg, top
preset: pythia  # pythia, vincia, scale_up, scale_down, a14, 4c, mpi
settings: []  # further Pythia settings, read last
jets: 10000  # an even number: half are signal
seed: 0
workers: null  # by default one per core
