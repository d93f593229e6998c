# Example: jettag train model=pfn model.latent=128 model.width=250 seed=0
defaults:
  # angularity (model.beta), multiplicity (.min_pt, .charged), dnn (.layers, .width, .slots),
  # pfn and efn (.latent, .width), part (.size, .heads)
  - model: pfn
  - data: bundled  # bundled, bundled_top, folder; keys data.path, .nominal, .adapt_on, .max_jets
  - recipe: tuned  # tuned, paper; keys recipe.max_epochs, .train_jets, .learning_rate, .batch_size, ...
  - _self_
seed: 0
out: outputs
device: auto  # auto, cpu, cuda, cuda:N
