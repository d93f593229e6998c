"""Runs: what identifies one, its folder, and reading it back."""
