name: tuned
learning_rate: 0.004
batch_size: 250
max_epochs: 20
patience: null  # a one-cycle schedule is at its best at the end
schedule: one_cycle
weight_decay: 0
rich_inputs: true  # add ln z and ln(distance), and standardise
rotate: true  # turn and mirror each jet at random
train_jets: null
precision: float32  # or bf16, for training only
compile: false
