"""MinMax."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gr_afterglow.core import checks
from gr_afterglow.core.errors import InputError, SettingsError
from gr_afterglow.core.samples import Array, DType
from gr_afterglow.opencl.device import DeviceSpec
from gr_afterglow.opencl.handles import Buffer
from gr_afterglow.opencl.known_answers import items as known
from gr_afterglow.opencl.ops.minmax import ELEMENTS, MinMaxOp, result_dtype

from .base import MAX_VLEN, ItemStage, check_out


@dataclass(frozen=True, eq=False)
class Extremes:
    min: Array
    max: Array
    argmin: Array
    argmax: Array


class MinMax(ItemStage):
    """The least and greatest element of each vector, and the first index of each.

    With `cols`, a vector is a matrix, and `roi=(row, col, rows, cols)` picks a part of it. Indices
    count through the whole vector. NaN is ignored; all-NaN gives NaN and index -1.
    """

    def __init__(
        self,
        vlen: int,
        dtype: DType = "float32",
        cols: int | None = None,
        roi: tuple[int, int, int, int] | None = None,
        *,
        device: DeviceSpec = None,
    ) -> None:
        self.vlen = checks.whole("vlen", vlen, 1, MAX_VLEN)
        self.dtype = np.dtype(checks.dtype_name(dtype, ELEMENTS))
        width = self.vlen if cols is None else checks.whole("cols", cols, 1, self.vlen)
        height, extra = divmod(self.vlen, width)
        if extra:
            raise SettingsError(f"vlen {vlen} is not a whole number of rows of {cols} cols")
        names = ("row", "col", "rows", "cols")
        area = (
            (0, 0, height, width) if roi is None else checks.wholes("roi", roi, names, 0, MAX_VLEN)
        )
        row, col, rows, columns = area
        if not (row < row + rows <= height and col < col + columns <= width):
            raise SettingsError(f"roi {roi} is empty or outside the {height} x {width} matrix")
        self._region = (row * width + col, width, rows, columns)
        super().__init__(device, (self.dtype, (self.vlen,)), [(result_dtype(self.dtype.name), ())])

    def _build(self) -> object:
        self._op = MinMaxOp(self.device, self._queue, self.dtype.name, self.vlen, self._region)
        return self._region

    def _fault(self) -> str:
        return known.fault_in_minmax(self._run_batches, self.vlen, self.dtype, self._region)

    def _launch(self, items: Buffer, count: int, *outputs: Buffer) -> None:
        self._op.run(items, count, *outputs)

    def __call__(self, vectors: ArrayLike, *, out: Extremes | None = None) -> Extremes:
        """Takes one vector or many. A vector may fill several axes, as an image does.

        `out` is an earlier result to fill again.
        """
        found = self._map(vectors)[0]
        low, high = (found[name].astype(self.dtype) for name in ("min", "max"))
        result = Extremes(low, high, found["argmin"].copy(), found["argmax"].copy())
        if out is None:
            return result
        if not isinstance(out, Extremes):
            raise InputError(f"out must be an earlier result of MinMax, not {type(out).__name__}")
        for name, values in vars(result).items():
            check_out(getattr(out, name), values.dtype, values.shape, values)
        for name, values in vars(result).items():
            getattr(out, name)[...] = values
        return out
