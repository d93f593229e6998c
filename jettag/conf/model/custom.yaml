# Any further key, such as model.hidden=64, goes to the class's constructor.
_target_: null  # FILE.py:CLASS, or MODULE.CLASS
name: custom
inputs: padded  # or packed
columns: [z, dy, dphi]  # also pt, y, phi, pid, charge, and read.extras
title: null
