# Example: jettag benchmark data=folder data.path=my_jets recipe=paper
defaults:
  - data: bundled  # bundled, bundled_top, qg, top, folder; keys data.path, .nominal, .adapt_on, .max_jets, .read
  - recipe: tuned  # tuned, paper; keys recipe.max_epochs, .train_jets, .learning_rate, .batch_size, ...
  - launcher: serial  # serial, joblib, slurm, dask; keys launcher.workers, .options, .address
  - logger: csv  # csv, tensorboard, other
  - _self_
scan: quick  # quick, standard, paper, or a YAML file of yours
dry_run: false  # only list what is done and what is left
seed: 0
seeds: 1  # repeats of each network, from `seed` upward
out: outputs
device: auto  # auto, cpu, cuda, cuda:N
threads: null  # per run; by default the cores are shared out
runs_per_gpu: 1
