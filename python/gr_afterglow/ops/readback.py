"""Brings results to the host without waiting for them."""

from collections import deque
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

from ..device import Device, cl
from ..samples import Array
from .launch import finished, pinned_bytes

_T = TypeVar("_T")
IN_FLIGHT = 3


class Readback(Generic[_T]):
    """Reads land in pinned memory, which is reused: `convert` must copy what it keeps."""

    def __init__(self, device: Device, queue: Any) -> None:
        self._device, self._queue = device, queue
        self._map_queue = device.queue()  # Mapping on the main queue would wait for its work.
        self._spare: list[Array] = []
        self._flying: deque[tuple[Any, Array, int, Callable[[Array], _T]]] = deque()
        self._landed: list[_T] = []

    def start(self, buffer: Any, size: int, convert: Callable[[Array], _T]) -> None:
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
