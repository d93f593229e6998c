"""Samples of jets from Pythia 8."""
