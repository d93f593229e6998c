"""Where the work runs."""

import re

import torch

from jettag.errors import JettagError


def choose_device(name: str) -> torch.device:
    """`auto`, `cpu`, `cuda` or `cuda:N`."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:\d+)?", str(name)):
        raise JettagError(f"device={name}: choices are auto, cpu, cuda and cuda:N")
    device = torch.device("cuda:0" if name == "cuda" else name)
    if device.type == "cuda" and device.index >= torch.cuda.device_count():
        raise JettagError(f"device={name}: PyTorch sees {torch.cuda.device_count()} CUDA devices here")
    return device
