"""Threaded copies and file reads, from the compiled extension."""

import importlib
import os
from typing import Any

import numpy as np

from .samples import Array

try:
    _extension: Any = importlib.import_module("._native", __package__)
except ImportError:  # A source tree that was never built: the same results, on one thread.
    _extension = None

# One thread moves 3 to 5 GB/s, and a PCIe link takes ten times that.
_MOST_THREADS = 12
_BYTES_PER_THREAD = 2**20


def available() -> bool:
    return _extension is not None


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _threads(size: int) -> int:
    return max(1, min(_MOST_THREADS, usable_cores(), size // _BYTES_PER_THREAD))


def copy(target: Array, source: Array) -> None:
    """Copies one array of bytes to another of the same length."""
    if _extension is None:
        np.copyto(target, source)
    else:
        _extension.copy(target, source, _threads(len(source)))


def read(descriptor: int, offset: int, target: Array) -> int:
    """Fills an array of bytes from a file. Returns how many there were."""
    if _extension is not None:
        return int(_extension.read(descriptor, offset, target, _threads(len(target))))
    done = 0
    while done < len(target) and (
        got := os.preadv(descriptor, [target[done:].data], offset + done)
    ):
        done += got
    return done
