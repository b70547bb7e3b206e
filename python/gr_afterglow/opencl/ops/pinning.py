"""Lets a GPU use memory that someone else allocated, on drivers where that works.

NVIDIA's driver pins what a mapped USE_HOST_PTR buffer wraps, and then copies to and from there at
the full rate of the link. No driver promises this, so each is tried on memory of our own first.
"""

import mmap
import os
import threading
import time
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.opencl.device import Device, cl
from gr_afterglow.opencl.handles import Buffer, Queue

from .launch import address_of, allocate, download, mapped_bytes

_TRIAL_BYTES = 2**24
_WORTHWHILE_GAIN = 1.5


def _is_allowed() -> bool:
    return os.environ.get("AFTERGLOW_PIN") != "0"


@dataclass
class _Pin:
    queue: Queue
    mapped: Any
    users: int = 0
    """One block's output ring is the next one's input, and can be pinned only once."""


_pins: dict[tuple[int, int], _Pin] = {}
"""By the device's index, and the address."""
_pinning = threading.Lock()


def pin(device: Device, memory: Array) -> bool:
    """Returns whether it could. If so, `memory` must stay valid until `unpin`."""
    key = device.index, address_of(memory)
    with _pinning:
        if key not in _pins:
            queue = device.queue()
            try:
                _pins[key] = _Pin(queue, _map_in_place(device, queue, memory))
            except cl.Error:
                return False
        _pins[key].users += 1
    return True


def unpin(device: Device, memory: Array) -> None:
    key = device.index, address_of(memory)
    with _pinning:
        _pins[key].users -= 1
        if not _pins[key].users:
            last = _pins.pop(key)
            _unmap(last.queue, last.mapped)


def is_pinned(device: Device, values: Array) -> bool:
    areas = [each.mapped for (index, _), each in _pins.copy().items() if index == device.index]
    return lies_in(values, areas)


def lies_in(values: Array, areas: list[Array]) -> bool:
    first = address_of(values)
    return any(0 <= first - address_of(area) <= area.nbytes - values.nbytes for area in areas)


def _map_in_place(device: Device, queue: Queue, memory: Array) -> Array:
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR
    return mapped_bytes(queue, cl.Buffer(device.context, flags, hostbuf=memory))


def _unmap(queue: Queue, mapped: Any) -> None:
    mapped.base.release(queue).wait()


def pins_in_place(device: Device) -> bool:
    return not device.unified_memory and _is_allowed() and _passes_trial(device)


def reads_in_place(device: Device) -> bool:
    """Whether an integrated GPU can be handed the pages that the samples are in."""
    return _is_allowed() and _reads_overlapping_pages(device)


@cache
def _reads_overlapping_pages(device: Device) -> bool:
    """One batch's last page is the next one's first. OpenCL leaves that to the driver."""
    page, flags = mmap.PAGESIZE, cl.mem_flags.READ_ONLY | cl.mem_flags.USE_HOST_PTR
    memory = np.frombuffer(mmap.mmap(-1, 3 * page), np.uint8)
    try:
        queue, target = device.queue(), allocate(device, 2 * page)
        # Twice, since a driver that keeps a copy would give the old bytes.
        for content in np.random.default_rng(0).integers(0, 256, (2, 3 * page), np.uint8):
            memory[:] = content
            parts = memory[: 2 * page], memory[page:]
            buffers = [cl.Buffer(device.context, flags, hostbuf=part) for part in parts]
            for buffer, part in zip(buffers, parts, strict=True):
                cl.enqueue_copy(queue, target, buffer)
                if not np.array_equal(download(queue, target, len(part), np.uint8), part):
                    return False
    except cl.Error:
        return False
    return True


@cache
def _passes_trial(device: Device) -> bool:
    memory = np.frombuffer(mmap.mmap(-1, _TRIAL_BYTES), np.uint8)
    before, after = np.random.default_rng(0).integers(0, 256, (2, _TRIAL_BYTES), np.uint8)
    try:
        queue, target = device.queue(), allocate(device, _TRIAL_BYTES)
        memory[:] = before
        unpinned = _upload_time(queue, target, memory)
        mapped = _map_in_place(device, queue, memory)
        right = address_of(mapped) == address_of(memory) and np.array_equal(memory, before)
        memory[:] = after  # A driver that keeps a copy would go on uploading the old bytes.
        pinned = _upload_time(queue, target, memory)
        right = right and np.array_equal(download(queue, target, _TRIAL_BYTES, np.uint8), after)
        memory[:] = before
        cl.enqueue_copy(queue, memory, target)
        _unmap(queue, mapped)
    except cl.Error:
        return False
    return right and np.array_equal(memory, after) and pinned * _WORTHWHILE_GAIN < unpinned


def _upload_time(queue: Queue, target: Buffer, memory: Array) -> float:
    times = []
    for _ in range(3):
        began = time.perf_counter()
        cl.enqueue_copy(queue, target, memory)
        queue.finish()
        times.append(time.perf_counter() - began)
    return min(times)
