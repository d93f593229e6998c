# Example: jettag distill recipe=paper seeds=5
defaults:
  - model: teacher  # the teacher to train or reuse, if `teacher` is not given
  - data: bundled  # as for `jettag benchmark`, like the next three
  - recipe: tuned  # also recipe.dropout and recipe.weight_decay
  - launcher: serial
  - logger: csv
  - _self_
teacher: null  # a run's folder (added scores too), or a list of them for an ensemble
students: students  # a scan of networks: this one, or a YAML file of yours
temperature: 1
hard_share: 0  # of the students' loss, taken on the true labels
shifted: none  # or unlabelled: also learn the teacher's scores of data.adapt_on's training jets
seed: 0
seeds: 3
out: outputs
device: auto
threads: null
runs_per_gpu: 1
