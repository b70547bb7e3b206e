"""Equalize."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gr_afterglow.core import checks
from gr_afterglow.core.samples import Array
from gr_afterglow.opencl.device import DeviceSpec
from gr_afterglow.opencl.handles import Buffer
from gr_afterglow.opencl.known_answers import items as known
from gr_afterglow.opencl.ops.equalize import EqualizeOp

from .base import MAX_VLEN, Item, ItemStage, as_items, check_out


@dataclass(frozen=True, eq=False)
class Equalized:
    image: Array
    lut: Array
    histogram: Array


class Equalize(ItemStage):
    """Equalises the histogram of each vector of `vlen` bytes.

    `rounding="nearest"` is bit-exact with `cv2.equalizeHist`; "truncate" rounds down.
    """

    def __init__(self, vlen: int, rounding: str = "nearest", *, device: DeviceSpec = None) -> None:
        self.vlen = checks.whole("vlen", vlen, 1, MAX_VLEN)
        self.rounding = checks.choice("rounding", rounding, ("nearest", "truncate"))
        byte = np.dtype(np.uint8)
        outputs: list[Item] = [(byte, (self.vlen,)), (byte, (256,)), (np.dtype(np.int32), (256,))]
        super().__init__(device, (byte, (self.vlen,)), outputs)

    def _build(self) -> object:
        self._op = EqualizeOp(self.device, self._queue, self.vlen, self.rounding == "truncate")
        return self.rounding

    def _fault(self) -> str:
        return known.fault_in_equalize(self._run_batches, self.vlen, self.rounding == "truncate")

    def _launch(self, items: Buffer, count: int, *outputs: Buffer) -> None:
        self._op.run(items, count, *outputs)

    def __call__(self, vectors: ArrayLike, *, out: Array | Equalized | None = None) -> Equalized:
        """Takes one vector or many. A vector may fill several axes, as an image does.

        `out` is an array for the image, or an earlier result to fill again.
        """
        items, outer = as_items(vectors, self._item)
        image, *tables = vars(out).values() if isinstance(out, Equalized) else [out]
        if image is None:
            image = np.empty(np.shape(vectors), np.uint8)
        check_out(image, items.dtype, np.shape(vectors), items)
        shape = (*outer, self.vlen)
        return Equalized(image, *self._map(items.reshape(shape), image.reshape(shape), *tables)[1:])
