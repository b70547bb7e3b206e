"""Known answers for the stages that turn each item into one other, worked out with numpy."""

import math
from collections.abc import Callable

import numpy as np

from gr_afterglow.core.samples import SAMPLE_TYPES, Array, DType
from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.handles import Queue
from gr_afterglow.opencl.ops.convert import QuantizeOp
from gr_afterglow.opencl.ops.launch import allocate, download, upload
from gr_afterglow.opencl.ops.minmax import PEAK_SIZE, PeaksOp

Run = Callable[[Array], list[Array]]
"""Items in, and an array for each of the stage's outputs."""
_VALUES = 10007


def _count_of(values_each: int) -> int:
    """Several items, unless they are large."""
    return max(1, min(5, 2**20 // values_each))


def _random(dtype: DType, *shape: int) -> Array:
    whole = np.random.default_rng(0).integers(1, 250, shape, np.uint8)
    return np.asarray(whole.astype(dtype))


def _compared(what: str, found: Array, right: Array, tolerance: float = 0) -> str:
    if np.array_equal(found, right):
        return ""
    wrong = np.flatnonzero(~np.isclose(found, right, rtol=0, atol=tolerance))
    return f"{what} is {found.flat[wrong[0]]}, not {right.flat[wrong[0]]}" if len(wrong) else ""


def fault_in_unpack(run: Run, input_type: str, output_type: str) -> str:
    kind = SAMPLE_TYPES[input_type]
    packed = kind.view(_random(np.uint8, _VALUES * kind.size))
    if output_type == "sc16":
        right = packed.astype(np.int16) - math.ceil(kind.zero)
    else:
        right = kind.to_complex(packed)
    return _compared("an unpacked sample", run(packed)[0], right, 1e-6)


def fault_in_pad(
    run: Run, shape_in: tuple[int, ...], shape_out: tuple[int, ...], dtype: DType
) -> str:
    matrices = _random(dtype, _count_of(math.prod(shape_out)), *shape_in)
    if matrices.dtype.kind == "c":
        matrices *= 1 + 2j
    margins = [
        (0, 0),
        *((0, after - before) for before, after in zip(shape_in, shape_out, strict=True)),
    ]
    return _compared("a padded element", run(matrices)[0], np.pad(matrices, margins))


def fault_in_quantize(device: Device, queue: Queue, op: QuantizeOp, logarithmic: bool) -> str:
    steps = np.random.default_rng(0).integers(-20, 280, _VALUES)
    low, high = 2.0, 50.0
    share = steps / 255
    values = low * (high / low) ** share if logarithmic else low + (high - low) * share
    shades = allocate(device, _VALUES)
    op.run(upload(device, values.astype(np.float32)), _VALUES, low, high, shades)
    return _compared("a byte", download(queue, shades, _VALUES, np.uint8), steps.clip(0, 255))


def fault_in_equalize(run: Run, vlen: int, truncate: bool) -> str:
    vectors = _random(np.uint8, _count_of(vlen), vlen)
    for vector, image, lut, histogram in zip(vectors, *run(vectors), strict=True):
        # In parts, since bincount widens its input eightfold.
        parts = np.array_split(vector, vlen // 2**20 + 1)
        counts = np.sum([np.bincount(part, minlength=256) for part in parts], axis=0)
        first = counts[vector.min()]
        exact = (counts.cumsum() - first) * 255 / (vlen - first) if first < vlen else np.arange(256)
        used = counts > 0
        # The tolerance lets a tie round either way.
        fault = (
            _compared("a count", histogram, counts)
            or _compared("an entry of the table", lut[used], exact[used] - 0.5 * truncate, 0.501)
            or _compared("an equalised byte", image, lut[vector])
        )
        if fault:
            return fault
    return ""


def fault_in_minmax(run: Run, vlen: int, dtype: DType, region: tuple[int, int, int, int]) -> str:
    offset, step, rows, columns = region
    top, left = divmod(offset, step)
    vectors = _random(dtype, _count_of(vlen), vlen)
    areas = vectors.reshape(len(vectors), -1, step)[:, top : top + rows, left : left + columns]
    # Random bytes have their extremes near the start, so one vector has its own further on.
    areas[0, rows // 2, columns // 2], areas[0, -1, -1] = 0, 255
    inside, found = areas.reshape(len(vectors), -1), run(vectors)[0]
    for name, at in (("min", inside.argmin(axis=1)), ("max", inside.argmax(axis=1))):
        index = offset + at // columns * step + at % columns
        fault = _compared(f"a vector's {name}", found[name], inside[np.arange(len(at)), at])
        if fault := fault or _compared(f"the index of a {name}", found[f"arg{name}"], index):
            return fault
    return ""


def fault_in_peaks(device: Device, queue: Queue, op: PeaksOp, vlen: int, most: int) -> str:
    """Up to a hundred peaks of different heights, on a floor that is too low to count."""
    levels = np.full(vlen, -150, np.float32)
    places = np.arange(vlen // 2 % 3, vlen, max(3, vlen // 100))
    levels[places] = np.random.default_rng(0).permutation(len(places)) / -8
    peaks = allocate(device, most * PEAK_SIZE)
    op.run(upload(device, levels), 1, 60, -100, 1, peaks)
    found = download(queue, peaks, (most, 4), np.float32)
    ranked = places[np.argsort(-levels[places])][:most] if vlen > 1 else places[:0]
    right = np.pad(ranked, (0, most - len(ranked)), constant_values=-1)
    fault = _compared("a peak's bin", found[:, 0], right)
    return fault or _compared("a peak's level", found[: len(ranked), 2], levels[ranked])
