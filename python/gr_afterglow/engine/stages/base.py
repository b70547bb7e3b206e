"""What the stages that turn each input item into one output item share."""

import math
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.samples import Array
from gr_afterglow.engine.guard import Guard
from gr_afterglow.opencl.device import Device, DeviceSpec, on_best_device
from gr_afterglow.opencl.handles import Buffer
from gr_afterglow.opencl.known_answers.policy import first_sound, require
from gr_afterglow.opencl.ops.inlet import make_inlet
from gr_afterglow.opencl.ops.launch import address_of, is_cpu_shaped
from gr_afterglow.opencl.ops.outlet import make_outlet

MAX_VLEN = 2**26
# On a GPU, one batch goes up while the one before comes down.
_BATCH_BYTES = 2**24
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


def check_out(out: object, dtype: "np.dtype[Any]", shape: tuple[int, ...], given: Array) -> None:
    """Refuses an array that a result of this type and shape cannot be written to."""
    if not isinstance(out, np.ndarray):
        raise InputError(f"out must be a numpy array, not {type(out).__name__}")
    if (out.dtype, out.shape) != (dtype, shape):
        raise InputError(f"out must be {dtype} of shape {shape}, not {out.dtype} of {out.shape}")
    if not (out.flags.c_contiguous and out.flags.aligned and out.flags.writeable):
        raise InputError("out must be writeable, C-contiguous, and aligned for its type")
    if np.may_share_memory(out, given):
        raise InputError("out must not overlap the input")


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

        def build(view: Device) -> None:
            self.device = view
            self._outlet = make_outlet(view, self._queue, in_place=is_cpu_shaped(view))
            subject = type(self).__name__, self._item, self._outputs, self._build()
            require(view, (subject, view.max_work_group, is_cpu_shaped(view)), self._fault)
            # Some drivers compile, or refuse, only at the first launch: have that happen now.
            self._run_batches(np.zeros((1, *self._item[1]), self._item[0]))

        first_sound(
            device, (device, device.limited(max_work_group=_SAFE_GROUP, cpu_lanes=1)), build
        )

    def _build(self) -> object:
        """Returns what, beside the items' types and shapes, decides which code runs."""
        raise NotImplementedError

    def _fault(self) -> str:
        raise NotImplementedError

    def _launch(self, items: Buffer, count: int, *outputs: Buffer) -> None:
        raise NotImplementedError

    def _map(self, values: ArrayLike, *given: Array | None) -> list[Array]:
        """The first results go into the arrays that are `given`."""
        items, outer = as_items(values, self._item)
        results = []
        for (dtype, shape), out in zip_longest(self._outputs, given):
            if out is not None:
                check_out(out, dtype, (*outer, *shape), items)
            results.append(np.empty((*outer, *shape), dtype) if out is None else out)
        flat = [r.reshape(len(items), *s) for r, (_, s) in zip(results, self._outputs, strict=True)]
        with self._guard.working(self.device):
            self._fill(items, flat)
        return results

    def _run_batches(self, items: Array) -> list[Array]:
        results = [np.empty((len(items), *shape), dtype) for dtype, shape in self._outputs]
        self._fill(items, results)
        return results

    def _fill(self, items: Array, results: list[Array]) -> None:
        inlet, outlet = self._inlet, self._outlet
        with inlet.lending(self._queue), outlet.delivering():
            for first in range(0, len(items), self._batch):
                batch = items[first : first + self._batch]
                if self.device.unified_memory and not self._can_read(batch):
                    batch = batch.copy()
                (source,) = inlet.place(self._queue, [batch])
                targets = outlet.reserve([each[first : first + len(batch)] for each in results])
                self._launch(source, len(batch), *targets)
                inlet.read_until(outlet.send())

    def _can_read(self, batch: Array) -> bool:
        """Kernels of a GPU's shape load 16 aligned bytes at a time."""
        return batch.flags.aligned if is_cpu_shaped(self.device) else not address_of(batch) % 16
