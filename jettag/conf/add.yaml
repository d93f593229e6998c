# Example: jettag add name=MyTagger scores=scores.csv
defaults:
  - optional data: null  # by default the jets of the runs under out; else as for `jettag benchmark`
  - _self_
name: ???
scores: ???  # Parquet or CSV with the columns sample, jet_id and logit
out: outputs
