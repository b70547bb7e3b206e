"""Tuning values that follow from a device's limits alone, for where nothing was measured."""

import itertools

from gr_afterglow.core.errors import DeviceError
from gr_afterglow.core.settings.analysis import LARGEST_USUAL_SIZE
from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.ops.parameters import (
    MOST_CPU_PASSES,
    SPLITS,
    CpuFft,
    GpuFft,
    HistogramTile,
    PadShape,
    runnable_qs,
)

SAFE_QS = 4


def gpu_fft(device: Device, size: int) -> GpuFft:
    """As many points in each work-item as its compiler keeps in registers: docs/drivers.md."""
    usual = 16 if device.vendor in ("amd", "nvidia") and size >= 256 else 8
    choices = [(points, 256) for points in (8, 16, 32) if points >= usual]
    return _first_fitting(device, size, choices, group=64, planes=(2, 1))


def safe_fft(device: Device, size: int, halved: bool) -> GpuFft:
    """For when the usual kernels fail: few points, few work-items and little local memory."""
    radices = (8, 16, 32) if halved else (4, 8, 16, 32)  # An item stores its bins in fours.
    choices = [(points, items) for items in (32, 64, 256) for points in radices]
    return _first_fitting(device, size, choices, group=1, planes=(1,))


def _first_fitting(
    device: Device, size: int, choices: list[tuple[int, int]], group: int, planes: tuple[int, ...]
) -> GpuFft:
    """A choice is (points, most work-items to an FFT). Small FFTs share a group of `group`."""
    batch_points = 2**22 if device.type == "cpu" else 2**26
    if size > LARGEST_USUAL_SIZE:  # Each batch goes over the whole histogram, so it must be long.
        batch_points = min(max(batch_points, device.global_memory // 32), 16 * batch_points)
    # Each pass through global memory is slow, so a second one is the last resort.
    in_one = itertools.product(choices, SPLITS[:6], planes)
    for (points, most_items), split, plane_count in (
        *in_one,
        *itertools.product(choices, SPLITS[6:], planes),
    ):
        team = max(1, size // split // points)
        ffts = max(1, min(group, device.max_work_group) // team)
        fft = GpuFft(points, ffts, plane_count, split, 1, 8, batch_points)
        if team <= most_items and fft.fits(device, size):
            return fft
    raise DeviceError(f"{device.name} has too small a work-group for an FFT of {size}")


def cpu_fft(device: Device, size: int, lanes: int = 8) -> CpuFft:
    """Passes of radix 4, which fit AVX2's registers, after one for any factor of 2 that is left."""
    fours, odd = divmod((size // lanes).bit_length() - 1, 2)
    radices = [2] * odd + [4] * fours
    if len(radices) > MOST_CPU_PASSES:  # Then some passes must take 8.
        eights = 2 * fours + odd - 2 * MOST_CPU_PASSES
        radices = [8] * eights + [4] * (MOST_CPU_PASSES - eights)
    return CpuFft(tuple(radices), 4, 2**24)


def histogram_tile(device: Device, qs: int = 0) -> HistogramTile:
    possible = [size for size in runnable_qs(device) if size <= 16]
    if not possible:
        raise DeviceError(f"{device.name} cannot run a 4 x 4 work-group")
    qs = qs or possible[-1]
    return HistogramTile(qs, min(device.local_memory, 2**15) // (8 * qs), 8)


def pad_shape(device: Device) -> PadShape:
    shapes = (PadShape(64, 2, 4, 2), PadShape(16, 4, 4, 2), PadShape(1, 1, 4, 2))
    return next(shape for shape in shapes if shape.fits(device, 0))
