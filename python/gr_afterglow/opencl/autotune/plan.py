"""From a device and the user's wishes to the kernels that run."""

from collections.abc import Iterator

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.ops.launch import is_cpu_shaped
from gr_afterglow.opencl.ops.parameters import (
    CPU_TRACE_LANES,
    CpuFft,
    GpuFft,
    HistogramTile,
    PadShape,
    Plan,
    VectorPlan,
    runnable_qs,
)

from . import defaults
from .table import ranked


def choose_shape(device: Device, shape: str | None) -> str:
    if shape is None:
        return "cpu" if is_cpu_shaped(device) else "gpu"
    return shape


def choose_fft(device: Device, size: int, shape: str | None) -> GpuFft | CpuFft:
    if choose_shape(device, shape) == "cpu":
        return next(ranked(device, "fft_cpu", size), None) or defaults.cpu_fft(device, size)
    return next(ranked(device, "fft_gpu", size), None) or defaults.gpu_fft(device, size)


def choose_tile(device: Device, size: int, shape: str | None, qs: int) -> HistogramTile | None:
    possible = runnable_qs(device)
    if isinstance(qs, bool) or qs not in (0, *possible):
        raise SettingsError(
            f"qs {qs!r} cannot run on {device.name}, whose work-groups hold "
            f"{device.max_work_group} items; it can run {', '.join(map(str, possible))}, "
            "or 0 for the tuned choice"
        )
    if not qs and choose_shape(device, shape) == "cpu":
        return None
    measured = (tile for tile in ranked(device, "histogram", size) if qs in (0, tile.qs))
    return next(measured, None) or defaults.histogram_tile(device, int(qs))


def choose_plan(device: Device, size: int, shape: str | None = None, qs: int = 0) -> Plan:
    return Plan(choose_fft(device, size, shape), choose_tile(device, size, shape, qs))


def fft_plans(
    device: Device, size: int, shape: str | None, halved: bool = False
) -> Iterator[GpuFft | CpuFft]:
    """The tuned FFT, then what to try if it fails: the shape's default, and the safe one.

    If it is `halved`, only the first half of its `size` points become bins.
    """
    tuned = choose_fft(device, size, shape)
    yield tuned
    default = (defaults.cpu_fft if isinstance(tuned, CpuFft) else defaults.gpu_fft)(device, size)
    if default != tuned:
        yield default
    yield defaults.safe_fft(device, size, halved)


def plans(
    device: Device, size: int, shape: str | None, qs: int, halved: bool = False
) -> Iterator[Plan]:
    """From the fastest to the safest, which has the GPU's shape on any device."""
    tuned = choose_plan(device, size, shape, qs)
    yield tuned
    _, *between, safe = fft_plans(device, size, shape, halved)
    for fft in between:
        yield Plan(fft, defaults.histogram_tile(device, qs) if tuned.tile else None)
    yield Plan(safe, defaults.histogram_tile(device, defaults.SAFE_QS))


def vector_plans(device: Device, vlen: int, shape: str | None, qs: int) -> Iterator[VectorPlan]:
    """The same for spectra that are given."""
    lanes = CPU_TRACE_LANES if choose_shape(device, shape) == "cpu" else 1
    yield VectorPlan(lanes, choose_tile(device, vlen, shape, qs))
    yield VectorPlan(1, defaults.histogram_tile(device, defaults.SAFE_QS))


def choose_pad(device: Device, element_size: int, precision: str) -> PadShape:
    return next(ranked(device, "pad", element_size, precision), None) or defaults.pad_shape(device)
