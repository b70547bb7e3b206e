"""From a device and the user's wishes to the kernels that run."""

from .. import checks
from ..device import Device
from ..errors import SettingsError
from ..ops.parameters import CpuFft, GpuFft, HistogramTile, PadShape, Plan, runnable_qs
from . import defaults
from .table import ranked

SHAPES = ("gpu", "cpu")


def choose_shape(device: Device, shape: str | None) -> str:
    if shape is None:
        return "cpu" if device.type == "cpu" else "gpu"
    return checks.choice("shape", shape, SHAPES)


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


def choose_pad(device: Device, element_size: int, precision: str) -> PadShape:
    return next(ranked(device, "pad", element_size, precision), None) or defaults.pad_shape(device)
