"""Batching, fitting and scoring. Only `loop` imports Lightning, which takes seconds."""
