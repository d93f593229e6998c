"""Where the work runs."""

import ctypes
import platform
import re
from functools import cache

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


@cache
def reuse_freed_memory() -> None:
    """glibc hands freed activations back, and faulting them in again can take most of a step."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**28)
