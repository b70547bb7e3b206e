"""Pins memory that someone else allocated, on drivers where that works.

NVIDIA's driver pins what a mapped USE_HOST_PTR buffer wraps, and then uploads from those addresses
at the full rate of the link. No driver promises this, so each is tried on memory of our own first.
"""

import mmap
import os
import time
from functools import cache
from typing import Any

import numpy as np

from ..device import Device, cl
from ..samples import Array
from .launch import address_of, allocate, download, mapped_bytes

_TRIAL_BYTES = 2**24
_WORTHWHILE_GAIN = 1.5


def pin_in_place(device: Device, queue: Any, memory: Array) -> Array:
    flags = cl.mem_flags.READ_ONLY | cl.mem_flags.USE_HOST_PTR
    return mapped_bytes(queue, cl.Buffer(device.context, flags, hostbuf=memory))


def unpin(queue: Any, mapped: Any) -> None:
    mapped.base.release(queue).wait()


def pins_in_place(device: Device) -> bool:
    return os.environ.get("AFTERGLOW_PIN") != "0" and _passes_trial(device)


@cache
def _passes_trial(device: Device) -> bool:
    memory = np.frombuffer(mmap.mmap(-1, _TRIAL_BYTES), np.uint8)
    before, after = np.random.default_rng(0).integers(0, 256, (2, _TRIAL_BYTES), np.uint8)
    try:
        queue, target = device.queue(), allocate(device, _TRIAL_BYTES)
        memory[:] = before
        unpinned = _upload_time(queue, target, memory)
        mapped = pin_in_place(device, queue, memory)
        right = address_of(mapped) == address_of(memory) and np.array_equal(memory, before)
        memory[:] = after  # A driver that keeps a copy would go on uploading the old bytes.
        pinned = _upload_time(queue, target, memory)
        right = right and np.array_equal(download(queue, target, _TRIAL_BYTES, np.uint8), after)
        unpin(queue, mapped)
    except cl.Error:
        return False
    return right and np.array_equal(memory, after) and pinned * _WORTHWHILE_GAIN < unpinned


def _upload_time(queue: Any, target: Any, memory: Array) -> float:
    times = []
    for _ in range(3):
        began = time.perf_counter()
        cl.enqueue_copy(queue, target, memory)
        queue.finish()
        times.append(time.perf_counter() - began)
    return min(times)
