"""A kernel case is data: what to build, how to launch it, and what must come out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gr_afterglow.core.samples import Array


@dataclass(frozen=True)
class Buffer:
    """Global memory that starts as `initial`. Afterwards it must hold `expected`, if given.

    `tolerance` is absolute, for all elements or for each.
    """

    initial: Array
    expected: Array | None = None
    tolerance: float | Array = 0.0


Given = Buffer | Array | np.generic
"""A bare array is a vector passed by value."""


def output(expected: Array, tolerance: float | Array = 0.0) -> Buffer:
    """Starts as a pattern, so that an element that was never written shows."""
    pattern = np.full(expected.nbytes, 0xA5, np.uint8).view(expected.dtype)
    return Buffer(pattern, expected, tolerance)


@dataclass(frozen=True)
class Case:
    name: str
    file: str | Path
    kernel: str
    items: tuple[int, ...]
    group: tuple[int, ...]
    arguments: Mapping[str, Given]
    """In the kernel's order."""
    defines: dict[str, object] = field(default_factory=dict)
    least_c_version: tuple[int, int] = (1, 0)
    """From 2.0 it is built as that version, and needs generic pointers."""
    extension: str = ""
