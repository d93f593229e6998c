"""The figures and tables of the kappa study."""
