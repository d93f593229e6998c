# Section 2.2 of arXiv:2509.19431, with the batch size of its authors' scripts.
name: paper
learning_rate: 0.001
batch_size: 500
max_epochs: 500
patience: 10
optimizer: adam
schedule: constant
weight_decay: 0
rich_inputs: false
rotate: false
dropout: null  # by default ParT has 0.1, and the others none
smear: 0  # the width of a random step in each training particle's angles
train_jets: null
precision: float32  # or bf16, for training only
compile: false
