"""What the stages that turn each input item into one output item share."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.samples import Array
from gr_afterglow.engine.guard import Guard
from gr_afterglow.opencl.device import Device, DeviceSpec, cl, on_best_device
from gr_afterglow.opencl.handles import Buffer
from gr_afterglow.opencl.known_answers.policy import first_sound, require
from gr_afterglow.opencl.ops.inlet import make_inlet
from gr_afterglow.opencl.ops.launch import Scratch, address_of

MAX_VLEN = 2**26
_BATCH_BYTES = 2**25
_MOST_VECTORS = 2**16
_SAFE_GROUP = 16

Item = tuple["np.dtype[Any]", tuple[int, ...]]


def item_size(item: Item) -> int:
    return item[0].itemsize * math.prod(item[1])


def as_items(values: ArrayLike, item: Item) -> tuple[Array, tuple[int, ...]]:
    """The values as a flat run of items, and the shape in which those items came."""
    given, (dtype, shape) = np.asarray(values), item
    if given.dtype.newbyteorder("=") != dtype and not (given.dtype.kind == dtype.kind in "fc"):
        raise InputError(f"expected {dtype} values, not {given.dtype}")
    size = math.prod(shape)
    # An item may fill several of the last axes, as an image does.
    axes = next((n for n in range(1, given.ndim + 1) if math.prod(given.shape[-n:]) == size), 0)
    if given.shape[-len(shape) :] == shape:
        axes = len(shape)
    if not axes:
        raise InputError(f"expected items of shape {shape}, not an array of shape {given.shape}")
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(given, dtype).reshape(-1, *shape), given.shape[:-axes]


class ItemStage:
    """Subclasses make their op in `_build` and launch it in `_launch`.

    `_fault` runs the op on known values, and says what is wrong with the result, or returns ''.
    """

    device: Device
    """The OpenCL device in use."""

    def __init__(self, device: DeviceSpec, item: Item, outputs: Sequence[Item]) -> None:
        self._guard = Guard()
        self._item, self._outputs = item, outputs
        largest = max(item_size(each) for each in (item, *outputs))
        most = _MOST_VECTORS if largest > 8 else _BATCH_BYTES
        self._batch = max(1, min(most, _BATCH_BYTES // largest))
        on_best_device(device, self._start_on)

    def _start_on(self, device: Device) -> None:
        self._queue, self._inlet = device.queue(), make_inlet(device)
        self._results = [Scratch(device) for _ in self._outputs]

        def build(view: Device) -> None:
            self.device = view
            subject = type(self).__name__, self._item, self._outputs, self._build()
            require(view, (subject, view.max_work_group), self._fault)
            # Some drivers compile, or refuse, only at the first launch: have that happen now.
            self._run_batches(np.zeros((1, *self._item[1]), self._item[0]))

        first_sound(device, (device, device.limited(max_work_group=_SAFE_GROUP)), build)

    def _build(self) -> object:
        """Returns what, beside the items' types and shapes, decides which code runs."""
        raise NotImplementedError

    def _fault(self) -> str:
        raise NotImplementedError

    def _launch(self, items: Buffer, count: int, *outputs: Buffer) -> None:
        raise NotImplementedError

    def _map(self, values: ArrayLike) -> list[Array]:
        items, outer = as_items(values, self._item)
        with self._guard.working(self.device):
            results = self._run_batches(items)
        return [result.reshape((*outer, *result.shape[1:])) for result in results]

    def _run_batches(self, items: Array) -> list[Array]:
        results = [np.empty((len(items), *shape), dtype) for dtype, shape in self._outputs]
        for first in range(0, len(items), self._batch):
            batch = items[first : first + self._batch]
            if self.device.unified_memory and address_of(batch) % 16:
                batch = batch.copy()  # The kernels load 16 aligned bytes at a time.
            targets = [result[first : first + len(batch)] for result in results]
            buffers = [s.at_least(t.nbytes) for s, t in zip(self._results, targets, strict=True)]
            with self._inlet.lending(self._queue):  # The copies below wait for the kernels.
                self._launch(self._inlet.place(self._queue, [batch])[0], len(batch), *buffers)
                for target, buffer in zip(targets, buffers, strict=True):
                    cl.enqueue_copy(self._queue, target.reshape(-1).view(np.uint8), buffer)
        return results
