# Example: jettag train model=pfn model.latent=128 model.width=250 seed=0
# Example: jettag train -m model.latent=8,32 seed=0,1 hydra/launcher=joblib
defaults:
  # angularity (model.beta), multiplicity (.min_pt, .charged), dnn (.layers, .width, .slots),
  # pfn and efn (.latent, .width), part (.size, .heads), efp (.degree, .beta), custom (._target_)
  - model: pfn
  - data: bundled  # bundled, bundled_top, qg, top, folder; keys data.path, .nominal, .adapt_on, .max_jets, .read
  - recipe: tuned  # tuned, paper; keys recipe.max_epochs, .train_jets, .learning_rate, .batch_size, ...
  - objective: labels  # labels, distill (objective.teacher, .temperature), pooled (.shifted_share, .penalty)
  - logger: csv  # csv, tensorboard, other
  - _self_
seed: 0
out: outputs
device: auto  # auto, cpu, cuda, cuda:N
devices: 1  # processes that share this training through DDP, one per GPU
threads: null  # per run; by default the cores are shared out
runs_per_gpu: 1
