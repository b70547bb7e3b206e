"""The way from the kernels into the caller's memory."""

from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

from gr_afterglow.core import native
from gr_afterglow.core.samples import Array
from gr_afterglow.opencl.device import Device, cl
from gr_afterglow.opencl.handles import Buffer, Event, Queue

from .launch import Scratch, as_bytes, pinned_bytes
from .pinning import is_pinned

_SLOTS = 3


class Outlet:
    """For each batch: `reserve`, launch the kernels on `queue`, then `send`."""

    def __init__(self, device: Device, queue: Queue) -> None:
        self._device, self._queue = device, queue

    def reserve(self, targets: list[Array]) -> list[Buffer]:
        """A buffer for each array. What the kernels write there will end up in the array."""
        raise NotImplementedError

    def send(self) -> Event:
        """The event ends when the kernels have."""
        raise NotImplementedError

    def wait(self) -> None:
        """Until every array is filled."""
        raise NotImplementedError

    def abandon(self) -> None:
        """Until nothing more is written, whatever has failed."""
        with suppress(cl.Error):
            self._queue.finish()

    @contextmanager
    def delivering(self) -> Iterator[None]:
        """Once this ends, however it ends, the caller may read or free the arrays."""
        try:
            yield
            self.wait()
        except BaseException:
            self.abandon()
            raise


class InPlaceOutlet(Outlet):
    """For a CPU device, which writes the caller's memory where it lies."""

    def __init__(self, device: Device, queue: Queue) -> None:
        super().__init__(device, queue)
        self._reserved: list[Buffer] = []
        self._sent: deque[tuple[Event, Buffer]] = deque()

    def reserve(self, targets: list[Array]) -> list[Buffer]:
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR
        context = self._device.context
        self._reserved = [cl.Buffer(context, flags, hostbuf=as_bytes(each)) for each in targets]
        return self._reserved

    def send(self) -> Event:
        reserved, self._reserved = self._reserved, []
        for buffer in reserved:
            # Mapping is what obliges a driver that works on a copy to bring the array up to date.
            mapped, _ = cl.enqueue_map_buffer(
                self._queue, buffer, cl.map_flags.READ, 0, buffer.size, np.uint8, is_blocking=False
            )
            self._sent.append((mapped.base.release(self._queue), buffer))
        return self._sent[-1][0]

    def wait(self) -> None:
        while self._sent:
            self._sent[0][0].wait()
            self._sent.popleft()


class _Slot:
    def __init__(self, device: Device) -> None:
        self.memory: defaultdict[int, Scratch] = defaultdict(lambda: Scratch(device))
        self.staging: dict[int, Array] = {}
        self.flying: list[tuple[Event, Array, Array]] = []
        """Each download, where it lands, and where it belongs."""

    def land(self) -> None:
        while self.flying:
            event, landing, target = self.flying[0]
            event.wait()
            if landing is not target:
                native.copy(target, landing)
            del self.flying[0]


class DownloadOutlet(Outlet):
    """Downloads run on their own queue, beside the next batch's upload and kernels."""

    def __init__(self, device: Device, queue: Queue) -> None:
        super().__init__(device, queue)
        self._own_queue = device.queue()
        self._slots = deque(_Slot(device) for _ in range(_SLOTS))
        self._reserved: list[tuple[Array, Buffer]] = []

    def reserve(self, targets: list[Array]) -> list[Buffer]:
        self._slots.rotate(-1)
        slot = self._slots[-1]
        slot.land()
        buffers = [slot.memory[n].at_least(target.nbytes) for n, target in enumerate(targets)]
        self._reserved = list(zip(map(as_bytes, targets), buffers, strict=True))
        return buffers

    def send(self) -> Event:
        made: Event = cl.enqueue_marker(self._queue)
        self._queue.flush()
        reserved, self._reserved = self._reserved, []
        for number, (target, buffer) in enumerate(reserved):
            landing = self._landing(number, target)
            event = cl.enqueue_copy(
                self._own_queue, landing, buffer, is_blocking=False, wait_for=[made]
            )
            self._slots[-1].flying.append((event, landing, target))
        self._own_queue.flush()
        return made

    def _landing(self, number: int, target: Array) -> Array:
        if self._device.unified_memory or is_pinned(self._device, target):
            return target
        staging, size = self._slots[-1].staging, len(target)
        if len(staging.get(number, ())) < size:
            staging[number] = pinned_bytes(self._device, self._own_queue, size + size // 4)
        return staging[number][:size]

    def wait(self) -> None:
        for slot in self._slots:
            slot.land()

    def abandon(self) -> None:
        super().abandon()
        with suppress(cl.Error):
            self._own_queue.finish()
        for slot in self._slots:
            slot.flying.clear()


def make_outlet(device: Device, queue: Queue, in_place: bool) -> Outlet:
    """`in_place` is for a CPU device's kernels that write to any address."""
    return InPlaceOutlet(device, queue) if in_place else DownloadOutlet(device, queue)
