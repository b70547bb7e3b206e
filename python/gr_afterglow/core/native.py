"""Threaded copies, file reads and mappings, from the compiled extension."""

import importlib
import io
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from .samples import Array

try:
    _extension: Any = importlib.import_module("gr_afterglow._native")
except ImportError:  # Installed with no compiler, or never built: the same results, on one thread.
    _extension = None

ABSENT = (
    "the extension _native is not built, so copies to a GPU and file reads use one thread; "
    "to get it, install again with a C++ compiler, Python's headers and pybind11"
)
"""What to tell the user when `available` is false."""

# One thread moves 3 to 5 GB/s, and a PCIe link takes ten times that.
_most_threads = 12
_BYTES_PER_THREAD = 2**20
_file_position = threading.Lock()


def available() -> bool:
    return _extension is not None


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def on_one_thread() -> Iterator[None]:
    """For the benchmark that shows what the threads are worth."""
    global _most_threads
    before, _most_threads = _most_threads, 1
    try:
        yield
    finally:
        _most_threads = before


def _threads(size: int) -> int:
    return max(1, min(_most_threads, usable_cores(), size // _BYTES_PER_THREAD))


def copy(target: Array, source: Array) -> None:
    """Copies one array of bytes to another of the same length."""
    if _extension is None:
        np.copyto(target, source)
    else:
        _extension.copy(target, source, _threads(len(source)))


def mapped(descriptor: int, offset: int, count: int) -> Any:
    """A buffer of a file's bytes, or None where that cannot be had.

    If the file is cut short, they turn to zeros and its `is_lost` is true. Python's own mmap would
    end the process.
    """
    return (_extension and _extension.Mapping(descriptor, offset, count)) or None


def read(descriptor: int, offset: int, target: Array) -> int:
    """Fills an array of bytes from a file. Returns how many there were."""
    if _extension is not None:
        return int(_extension.read(descriptor, offset, target, _threads(len(target))))
    done = 0
    with _file_position, io.FileIO(descriptor, closefd=False) as file:
        before = file.tell()
        file.seek(offset)
        while done < len(target) and (got := file.readinto(target[done:].data)):
            done += got
        file.seek(before)  # A buffered reader of the same file relies on it.
    return done
