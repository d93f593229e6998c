# Example: jettag download data=qg data.max_jets=200000
defaults:
  - data: qg  # or top; data.max_jets limits the files per generator
  - _self_
