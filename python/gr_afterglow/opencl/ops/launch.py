"""Kernels and memory, in the few forms that the ops need."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from gr_afterglow.core.errors import DeviceError
from gr_afterglow.core.samples import Array, DType
from gr_afterglow.opencl.device import Device, cl
from gr_afterglow.opencl.handles import Argument, Buffer, Event, Program, Queue


def ceil_div(count: int, size: int) -> int:
    return -(-count // size)


def round_up(count: int, multiple: int) -> int:
    return ceil_div(count, multiple) * multiple


def is_cpu_shaped(device: Device) -> bool:
    """Whether its kernels are a few long loops over vectors, unless a setting says otherwise."""
    # Mesa's llvmpipe offers no vectors: it runs work-items side by side, as a GPU does.
    return device.type == "cpu" and device.cpu_lanes > 1


def cpu_workers(device: Device, size: int) -> int:
    """How many work-items share `size` bytes. More than threads, so that the load evens out."""
    return max(1, min(8 * device.compute_units, size // 2**16))


def group_size(device: Device, wanted: int) -> int:
    """A power of two for a kernel whose items co-operate. A CPU does best with one item."""
    return 1 if device.type == "cpu" else min(wanted, 1 << (device.max_work_group.bit_length() - 1))


def parts_per_vector(device: Device, vectors: int, words: int) -> int:
    """How many work-groups share each vector, so that a few large ones still fill the device."""
    return max(1, min(device.compute_units * 32 // vectors, words // 1024))


def uints(*values: int) -> Array:
    """A uint vector argument."""
    return np.array(values, np.uint32)


def floats(*values: float) -> Array:
    """A float vector argument."""
    return np.array(values, np.float32)


class GroupTooLarge(DeviceError):
    """A kernel cannot run in the work-group that it was built for."""


class Kernel:
    """A kernel bound to a queue.

    Arguments are given by the names that they have in the .cl file, and in its order.
    """

    def __init__(self, queue: Queue, program: Program, name: str) -> None:
        self._queue = queue
        self._kernel = cl.Kernel(program, name)
        self.name, self._typed = name, False
        self.most_items = _most_items(self._kernel, queue.device)

    def over(self, items: int, /, **arguments: Argument) -> Event:
        """Launches a kernel whose items do not co-operate."""
        return self([items], [math.gcd(items, self.width(128))], **arguments)

    def width(self, wanted: int) -> int:
        """The largest power of two, up to `wanted`, that can be this kernel's work-group."""
        return min(wanted, 1 << (self.most_items.bit_length() - 1))

    def __call__(
        self, items: Sequence[int], group: Sequence[int], /, **arguments: Argument
    ) -> Event:
        # The group is always given: PoCL compiles anew for each size that it picks by itself.
        if not self._typed:
            if math.prod(group) > self.most_items:
                raise GroupTooLarge(
                    f"the kernel {self.name} takes work-groups of {self.most_items} items at "
                    f"most on {self._queue.device.name.strip()}, not {math.prod(group)}"
                )
            # Told the types, pyopencl sets arguments ten times faster.
            self._kernel.set_scalar_arg_dtypes(
                [_scalar_type(value) for value in arguments.values()]
            )
            self._typed = True
        event: Event = self._kernel(self._queue, tuple(items), tuple(group), *arguments.values())
        return event


def _most_items(kernel: Any, device: Any) -> int:
    """The kernel's own limit on a work-group, which its registers can put below the device's."""
    asked = cl.kernel_work_group_info
    most: int = kernel.get_work_group_info(asked.WORK_GROUP_SIZE, device)
    if "nvidia" in device.vendor.lower():
        # That driver says 256 of every kernel, and runs whatever size one was compiled for.
        return max(
            most, math.prod(kernel.get_work_group_info(asked.COMPILE_WORK_GROUP_SIZE, device))
        )
    return most


def _scalar_type(argument: Argument) -> DType | None:
    if isinstance(argument, np.ndarray):
        return np.dtype([("bytes", np.uint8, argument.nbytes)])
    return argument.dtype if isinstance(argument, np.generic) else None


def allocate(device: Device, size: int) -> Buffer:
    if size > device.max_allocation:
        raise DeviceError(
            f"{size >> 20} MiB are needed in one piece, and {device.name} allows "
            f"{device.max_allocation >> 20}"
        )
    buffer: Buffer = cl.Buffer(device.context, cl.mem_flags.READ_WRITE, max(size, 16))
    return buffer


def upload(device: Device, values: Array) -> Buffer:
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    buffer: Buffer = cl.Buffer(device.context, flags, hostbuf=np.ascontiguousarray(values))
    return buffer


def download(queue: Queue, buffer: Buffer, shape: int | tuple[int, ...], dtype: DType) -> Array:
    values = np.empty(shape, dtype)
    if values.size:
        cl.enqueue_copy(queue, values, buffer)
    return values


def zero(queue: Queue, buffer: Buffer, size: int | None = None) -> None:
    cl.enqueue_fill_buffer(queue, buffer, np.uint32(0), 0, buffer.size if size is None else size)


class Scratch:
    """Device memory that grows to the largest size asked for. Growing loses the contents."""

    def __init__(self, device: Device, zeroed_on: Queue | None = None) -> None:
        self._device = device
        self._zeroed_on = zeroed_on
        self._buffer: Buffer | None = None
        self._size = -1

    def at_least(self, size: int) -> Buffer:
        if self._buffer is None or size > self._size:
            # Headroom spares a new allocation each time a batch is one spectrum longer.
            roomy = max(size, min(size + size // 8, self._device.max_allocation - 16))
            self._buffer = allocate(self._device, round_up(roomy, 16))
            self._size = roomy
            if self._zeroed_on is not None:
                zero(self._zeroed_on, self._buffer)
        return self._buffer


def pinned_bytes(device: Device, queue: Queue, size: int) -> Array:
    """Host memory that the device reaches at the full rate of its link."""
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR
    return mapped_bytes(queue, cl.Buffer(device.context, flags, size))


def mapped_bytes(queue: Queue, buffer: Buffer) -> Array:
    """The array keeps the buffer mapped for as long as it lives.

    Mapping this way copies nothing from the device, so it cannot overwrite host memory.
    """
    access = cl.map_flags.WRITE_INVALIDATE_REGION
    mapped: Array = cl.enqueue_map_buffer(queue, buffer, access, 0, (buffer.size,), np.uint8)[0]
    return mapped


def as_bytes(values: Array) -> Array:
    """A view of a contiguous array."""
    return values.reshape(-1).view(np.uint8)


def address_of(values: Array) -> int:
    return int(values.__array_interface__["data"][0])


def finished(event: Event) -> bool:
    """Whether waiting would return at once, with a result or an error."""
    return bool(event.command_execution_status <= cl.command_execution_status.COMPLETE)
