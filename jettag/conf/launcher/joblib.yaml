name: joblib
workers: null  # by default one per core, or runs_per_gpu per GPU
