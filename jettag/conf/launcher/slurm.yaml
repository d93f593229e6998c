name: slurm
workers: null  # how many jobs may run at once
cluster: slurm  # or local, to try it without Slurm
options:  # for submitit's AutoExecutor, such as slurm_partition, gpus_per_node and mem_gb
  timeout_min: 240
