"""Brings results to the host without waiting for them."""

from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np

from gr_afterglow.core import native
from gr_afterglow.core.samples import Array, DType
from gr_afterglow.opencl.device import Device, cl
from gr_afterglow.opencl.handles import Buffer, Event, Queue

from .launch import as_bytes, download, finished, pinned_bytes

_T = TypeVar("_T")
IN_FLIGHT = 3
_STAGING_BYTES = 2**24


class Readback(Generic[_T]):
    """Reads land in pinned memory, which is reused: `convert` must copy what it keeps."""

    def __init__(self, device: Device, queue: Queue) -> None:
        self._device, self._queue = device, queue
        self._map_queue = device.queue()  # Mapping on the main queue would wait for its work.
        self._spare: list[Array] = []
        self._flying: deque[tuple[Event, Array, int, Callable[[Array], _T]]] = deque()
        self._landed: list[_T] = []

    def start(self, buffer: Buffer, size: int, convert: Callable[[Array], _T]) -> None:
        if len(self._flying) >= IN_FLIGHT:
            self._land()
        memory = self._spare.pop() if self._spare else np.empty(0, np.uint8)
        if len(memory) < size:
            memory = pinned_bytes(self._device, self._map_queue, max(size + size // 4, 2**16))
        event = cl.enqueue_copy(self._queue, memory[:size], buffer, is_blocking=False)
        self._flying.append((event, memory, size, convert))

    def take(self, wait: bool) -> list[_T]:
        while self._flying and (wait or finished(self._flying[0][0])):
            self._land()
        landed, self._landed = self._landed, []
        return landed

    def _land(self) -> None:
        event, memory, size, convert = self._flying[0]
        event.wait()
        self._landed.append(convert(memory[:size]))
        self._flying.popleft()
        self._spare.append(memory)


class LargeDownload:
    """Reads into fresh memory, where most of the time goes into touching each page.

    A card's driver does that on one thread. Through pinned memory, `native.copy` does it on many.
    """

    def __init__(self, device: Device, queue: Queue) -> None:
        self._device, self._queue = device, queue
        self._staging: Array | None = None

    def read(self, buffer: Buffer, shape: tuple[int, ...], dtype: DType) -> Array:
        if self._device.unified_memory or buffer.size < 2 * _STAGING_BYTES:
            return download(self._queue, buffer, shape, dtype)
        if self._staging is None:
            self._staging = pinned_bytes(self._device, self._queue, _STAGING_BYTES)
        values = np.empty(shape, dtype)
        raw = as_bytes(values)
        for first in range(0, len(raw), _STAGING_BYTES):
            target = raw[first : first + _STAGING_BYTES]
            staged = self._staging[: len(target)]
            cl.enqueue_copy(self._queue, staged, buffer.get_sub_region(first, len(target)))
            native.copy(target, staged)
        return values
