"""Finds the whole of GNU Radio's ring buffer from a view of part of it."""

import ctypes
from itertools import pairwise
from pathlib import Path

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.opencl.ops.launch import address_of


def ring_around(items: Array) -> Array | None:
    """The ring is one piece of shared memory mapped twice in a row. None where it is not found."""
    try:
        lines = Path("/proc/self/maps").read_bytes().splitlines()
    except OSError:
        return None
    mappings = []
    for line in lines:
        span, access, _, disk, inode = line.split()[:5]
        if access == b"rw-s":
            begin, end = (int(address, 16) for address in span.split(b"-"))
            mappings.append((begin, end, (end - begin, disk, inode)))
    for (begin, middle, identity), (follows, end, other) in pairwise(mappings):
        if middle == follows and identity == other and begin <= address_of(items) < end:
            return np.asarray((ctypes.c_uint8 * (end - begin)).from_address(begin))
    return None
