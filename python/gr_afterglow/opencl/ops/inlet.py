"""The way from the caller's memory to the kernels."""

import ctypes
import mmap
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

from gr_afterglow.core import native
from gr_afterglow.core.samples import Array
from gr_afterglow.opencl.device import Device, cl
from gr_afterglow.opencl.handles import Buffer, Event, Queue

from .launch import Scratch, address_of, as_bytes, pinned_bytes, round_up
from .pinning import is_pinned, lies_in, reads_in_place

_SLOTS = 3
_LARGEST_UPLOAD = 2**26 + 2**20


Placed = tuple[Buffer, Buffer, int]
"""The seam's buffer, that of the samples, and the index in it of the first sample."""


class Inlet:
    """This one is for a CPU device, which reads the caller's memory where it lies."""

    defers_pinned = False
    """Whether `lending` leaves it to the caller to wait for `pinned_upload`."""
    pinned_upload: Event | None = None
    """The last upload from memory that was pinned in place."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self.max_bytes = min(2**27, device.max_allocation // 2)
        self._lent: list[tuple[Event, list[object]]] = []
        self._latest: list[object] = []

    def place(self, queue: Queue, parts: list[Array]) -> list[Buffer]:
        """Puts each array in a buffer that `queue`'s next kernel can read."""
        flags = cl.mem_flags.READ_ONLY | cl.mem_flags.USE_HOST_PTR
        buffers = [cl.Buffer(self._device.context, flags, hostbuf=part) for part in parts]
        self._latest = list(buffers)
        return buffers

    def place_samples(self, queue: Queue, seam: Array | None, samples: Array) -> Placed:
        buffers = self.place(queue, [samples] if seam is None else [seam, samples])
        return buffers[0], buffers[-1], 0

    def read_until(self, event: Event) -> None:
        """Names the last command that reads what was just placed."""
        self._lent.append((event, self._latest))
        self._latest = []
        if len(self._lent) > _SLOTS:
            self._lent[0][0].wait()
            del self._lent[0]

    @contextmanager
    def lending(self, queue: Queue) -> Iterator[None]:
        """Once this ends, however it ends, the caller may change or free all that was placed."""
        try:
            yield
            self._release()
        except BaseException:
            # After Ctrl-C, a kernel that went on reading a file's unmapped pages would crash.
            with suppress(cl.Error):
                queue.finish()
            raise

    def _release(self) -> None:
        lent, self._lent = self._lent, []
        for event, _ in lent:
            event.wait()

    def host_bytes(self, size: int) -> Array:
        """Memory that is the fastest to feed from."""
        return np.empty(size, np.uint8)

    def finish(self) -> None:
        """Waits for the uploads that `lending` has not."""


class SharedInlet(Inlet):
    """For an integrated GPU. Its driver reads in place only whole pages, and copies otherwise."""

    def place_samples(self, queue: Queue, seam: Array | None, samples: Array) -> Placed:
        size = samples.nbytes // len(samples)
        lead = address_of(samples) % mmap.PAGESIZE
        # A GPU cannot load a misaligned sample, and some drivers refuse read-only pages.
        if lead % size or not samples.flags.writeable:
            return self.place_samples(queue, seam, samples.copy())
        # The rest of a page that an array touches is always readable. No kernel goes there.
        length = round_up(lead + samples.nbytes, mmap.PAGESIZE)
        pages = (ctypes.c_uint8 * length).from_address(address_of(samples) - lead)
        seam_buffer, buffer, _ = super().place_samples(queue, seam, np.asarray(pages))
        self._latest.append(samples)  # `pages` does not keep it alive.
        return seam_buffer, buffer, lead // size


class _Slot:
    def __init__(self, device: Device) -> None:
        self.memory: defaultdict[int, Scratch] = defaultdict(lambda: Scratch(device))
        """A buffer for each part: pyopencl's keyword for an offset differs between versions."""
        self.staging: Array = np.empty(0, np.uint8)
        # Kept, because pyopencl waits for a copy, holding the GIL, when its event is dropped.
        self.events: list[Event] = []


class UploadInlet(Inlet):
    """For a device with memory of its own. Uploads run on their own queue, beside the kernels."""

    def __init__(self, device: Device) -> None:
        super().__init__(device)
        self.max_bytes = min(_LARGEST_UPLOAD, device.max_allocation // 2)
        self._queue = device.queue()
        self._slots = [_Slot(device) for _ in range(_SLOTS)]
        self._own: list[Array] = []
        self._direct: Event | None = None

    def place(self, queue: Queue, parts: list[Array]) -> list[Buffer]:
        slot = self._slots.pop(0)
        self._slots.append(slot)
        for event in slot.events:
            event.wait()
        slot.events.clear()

        offsets = np.cumsum([0] + [round_up(part.nbytes, 256) for part in parts]).tolist()
        buffers = [slot.memory[index].at_least(part.nbytes) for index, part in enumerate(parts)]
        for part, buffer, offset in zip(parts, buffers, offsets, strict=False):
            source = as_bytes(part)
            own, pinned = lies_in(source, self._own), is_pinned(self._device, source)
            if not own and not pinned:
                source = self._staged(slot, source, offset)
            slot.events.append(cl.enqueue_copy(self._queue, buffer, source, is_blocking=False))
            if pinned and self.defers_pinned:
                self.pinned_upload = slot.events[-1]
            elif own or pinned:
                self._direct = slot.events[-1]
        self._queue.flush()
        cl.enqueue_barrier(queue, wait_for=slot.events[-1:])
        return buffers

    def _staged(self, slot: _Slot, source: Array, offset: int) -> Array:
        end = offset + len(source)
        if len(slot.staging) < end:
            size = max(end, min(2 * end, self.max_bytes) + 2**21)
            slot.staging = pinned_bytes(self._device, self._queue, size)
        native.copy(slot.staging[offset:end], source)
        return slot.staging[offset:end]

    def read_until(self, event: Event) -> None:
        self._slots[-1].events.append(event)

    def _release(self) -> None:
        direct, self._direct = self._direct, None
        if direct is not None:
            direct.wait()

    def host_bytes(self, size: int) -> Array:
        self._own.append(pinned_bytes(self._device, self._queue, size))
        return self._own[-1]

    def finish(self) -> None:
        self._queue.finish()


def make_inlet(device: Device, allows_offset: bool = True) -> Inlet:
    """Without `allows_offset`, the samples always begin at the start of their buffer."""
    if device.type == "cpu":
        return Inlet(device)
    if device.unified_memory and reads_in_place(device):
        return SharedInlet(device) if allows_offset else Inlet(device)
    return UploadInlet(device)
