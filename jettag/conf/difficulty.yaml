# Example: jettag difficulty data=folder data.path=my_jets
defaults:
  - data: bundled  # as for `jettag benchmark`, like the next two
  - launcher: serial
  - logger: csv
  - _self_
out: outputs  # holds the frontier to explain
device: auto
threads: null
runs_per_gpu: 1
