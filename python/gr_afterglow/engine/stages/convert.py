"""Unpack, Pad and Quantize."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gr_afterglow.core import checks
from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.samples import SAMPLE_TYPES, Array, DType
from gr_afterglow.opencl.autotune.plan import choose_pad
from gr_afterglow.opencl.device import DeviceSpec
from gr_afterglow.opencl.handles import Buffer
from gr_afterglow.opencl.known_answers import items as known
from gr_afterglow.opencl.ops.convert import CpuPadOp, PadOp, QuantizeOp, UnpackOp
from gr_afterglow.opencl.ops.launch import is_cpu_shaped

from .base import MAX_VLEN, ItemStage

PAD_PRECISIONS = {
    "complex64": "single",
    "float32": "single",
    "complex128": "double",
    "float64": "double",
}


class Unpack(ItemStage):
    """sc16, sc8 or cu8 to cf32. The 8-bit types also widen to sc16, unscaled: cu8 less 128."""

    def __init__(
        self, input_type: str, output_type: str = "cf32", *, device: DeviceSpec = None
    ) -> None:
        self.input_type = checks.choice("input_type", input_type, ("sc16", "sc8", "cu8"))
        possible = ("cf32",) if input_type == "sc16" else ("cf32", "sc16")
        self.output_type = checks.choice(f"output_type for {input_type}", output_type, possible)
        packed, unpacked = SAMPLE_TYPES[input_type], SAMPLE_TYPES[output_type]
        super().__init__(device, (packed.dtype, packed.shape), [(unpacked.dtype, unpacked.shape)])

    def _build(self) -> object:
        self._op = UnpackOp(self.device, self._queue, self.input_type, self.output_type == "sc16")
        return self.input_type

    def _fault(self) -> str:
        return known.fault_in_unpack(self._run_batches, self.input_type, self.output_type)

    def _launch(self, items: Buffer, count: int, *outputs: Buffer) -> None:
        self._op.run(items, count, *outputs)

    def __call__(self, samples: ArrayLike, *, out: Array | None = None) -> Array:
        """Takes an (n, 2) array."""
        return self._map(samples, out)[0]


class Pad(ItemStage):
    """Zero-pads matrices of `shape_in` to `shape_out`, after the data. Shapes are (rows, cols)."""

    def __init__(
        self,
        shape_in: tuple[int, int],
        shape_out: tuple[int, int],
        dtype: DType = "complex64",
        *,
        device: DeviceSpec = None,
    ) -> None:
        self.shape_in, self.shape_out = _shape("shape_in", shape_in), _shape("shape_out", shape_out)
        if any(a > b for a, b in zip(self.shape_in, self.shape_out, strict=True)):
            raise SettingsError(f"shape_out {shape_out} is smaller than shape_in {shape_in}")
        self.dtype = np.dtype(checks.dtype_name(dtype, PAD_PRECISIONS))
        super().__init__(device, (self.dtype, self.shape_in), [(self.dtype, self.shape_out)])

    def _build(self) -> object:
        size, shapes = self.dtype.itemsize, self.shape_in + self.shape_out
        self._op: PadOp | CpuPadOp
        if is_cpu_shaped(self.device):
            self._op = CpuPadOp(self.device, self._queue, shapes, size)
            return None
        shape = choose_pad(self.device, size, PAD_PRECISIONS[self.dtype.name])
        self._op = PadOp(self.device, self._queue, shapes, size, shape)
        return shape

    def _fault(self) -> str:
        return known.fault_in_pad(self._run_batches, self.shape_in, self.shape_out, self.dtype)

    def _launch(self, items: Buffer, count: int, *outputs: Buffer) -> None:
        self._op.run(items, count, *outputs)

    def __call__(self, matrices: ArrayLike, *, out: Array | None = None) -> Array:
        return self._map(matrices, out)[0]


def _shape(name: str, shape: Any) -> tuple[int, ...]:
    sizes = checks.wholes(name, shape, ("rows", "cols"), 1, MAX_VLEN)
    checks.whole(f"{name}'s rows x cols", sizes[0] * sizes[1], 1, MAX_VLEN)
    return sizes


class Quantize(ItemStage):
    """Floats to bytes: `low` becomes 0 and `high` 255, rounded and clamped. NaN becomes 0.

    `scale="log"` spaces the steps evenly in the logarithm, which suits density.
    """

    def __init__(
        self,
        low: float = -120.0,
        high: float = 0.0,
        scale: str = "linear",
        *,
        device: DeviceSpec = None,
    ) -> None:
        self.scale = checks.choice("scale", scale, ("linear", "log"))
        self.set_range(low, high)
        super().__init__(device, (np.dtype(np.float32), (1,)), [(np.dtype(np.uint8), ())])

    def set_range(self, low: float, high: float) -> None:
        least = 1e-30 if self.scale == "log" else -1e30
        low, high = checks.number("low", low, least, 1e30), checks.number("high", high, least, 1e30)
        if not high - low > 1e-30 + 1e-6 * abs(low):
            raise SettingsError(f"high must be above low, not {high:g} with low {low:g}")
        self.range = low, high

    def _build(self) -> object:
        self._op = QuantizeOp(self.device, self._queue, self.scale == "log")
        return self.scale

    def _fault(self) -> str:
        return known.fault_in_quantize(self.device, self._queue, self._op, self.scale == "log")

    def _launch(self, items: Buffer, count: int, *outputs: Buffer) -> None:
        self._op.run(items, count, *self.range, *outputs)

    def __call__(self, values: ArrayLike, *, out: Array | None = None) -> Array:
        """Takes any shape."""
        return self._map(np.asarray(values)[..., None], out)[0]
