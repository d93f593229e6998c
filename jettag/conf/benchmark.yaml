# Example: jettag benchmark data=folder data.path=my_jets recipe=paper
defaults:
  - data: bundled  # bundled, bundled_top, folder; keys data.path, .nominal, .adapt_on, .max_jets
  - recipe: tuned  # tuned, paper; keys recipe.max_epochs, .train_jets, .learning_rate, .batch_size, ...
  - _self_
scan: quick
seed: 0
out: outputs
device: auto  # auto, cpu, cuda, cuda:N
