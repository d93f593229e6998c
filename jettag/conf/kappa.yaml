# Example: jettag kappa fractions=[0.5,0.25] retrainings=5
# Example: jettag kappa run=outputs/runs/NAME input=data.root
defaults:
  - data: bundled  # as for `jettag benchmark`, like the next three
  - recipe: tuned
  - launcher: serial
  - logger: csv
  - _self_
taggers: kappa  # a scan: this one, of PFN (8, 50) and (128, 250), or a YAML file of yours
run: null  # a finished run, or a list of them, in place of `taggers`
input: null  # a file, a folder or a glob of jets in which `run` measures kappa, in place of the study
read: {}  # for `input`, as in `jettag score`, like the next
trust_code: false
fractions: [0.5, 0.25]  # the true ones
calibrations: [none, ratio, templates, direct]
retrainings: null  # 2, or 10 under recipe=paper
reweighter: null  # a model, such as efn; by default pfn, or the tagger's own under recipe=paper
bins: 8  # of the templates; with `input` also their inner edges in the logit: [-1,0,1]
jets: 5000  # per pseudo-experiment
experiments: 200
tolerance: 0.03  # the bias that still counts as none
seed: 0
out: outputs
device: auto
threads: null
runs_per_gpu: 1
