name: labels
start_from: null  # a run of the same model, whose weights are fine-tuned
