"""Pins GNU Radio's ring buffers, so that a GPU reads and writes them where they lie."""

import ctypes
from itertools import pairwise
from pathlib import Path

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.opencl.device import Device, device_errors
from gr_afterglow.opencl.ops import pinning
from gr_afterglow.opencl.ops.launch import address_of

# A short ring means a slow stream, which is copied as cheaply.
_SHORTEST_RING = 2**20


class Rings:
    """Those of one block. GNU Radio frees them when the flowgraph stops or is locked."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._is_of_use = pinning.pins_in_place(device)
        self._rings: dict[str | int, Array | None] = {}

    def pin(self, port: str | int, items: Array) -> None:
        """`items` are any in the port's ring."""
        if self._is_of_use and port not in self._rings:
            ring = ring_around(items)
            if ring is None or len(ring) < _SHORTEST_RING or not pinning.pin(self._device, ring):
                ring = None
            self._rings[port] = ring

    def unpin(self) -> None:
        rings, self._rings = self._rings, {}
        with device_errors(f"{self._device.name} failed"):
            for ring in rings.values():
                if ring is not None:
                    pinning.unpin(self._device, ring)


def ring_items(items: Array) -> int | None:
    """How many the ring holds that these are in."""
    ring = ring_around(items)
    return None if ring is None else len(ring) // 2 // items[:1].nbytes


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
