"""The command line: compose the config with Hydra, call a study, print."""
