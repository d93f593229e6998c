name: tuned
learning_rate: 0.004
batch_size: 250
max_epochs: 20
patience: null  # a one-cycle schedule is at its best at the end
optimizer: muon  # for inner weight matrices, and Adam for the rest
schedule: one_cycle
weight_decay: 0.03
rich_inputs: true  # add logarithms and products of z and the distance to the axis, and standardise
rotate: true  # turn and mirror each jet at random
dropout: null  # by default ParT has 0.1, and the others none
smear: 0  # the width of a random step in each training particle's angles
train_jets: null
precision: float32  # or bf16, for training only
compile: false
