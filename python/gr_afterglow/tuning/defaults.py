"""Tuning values that follow from a device's limits alone, for where nothing was measured."""

from ..device import Device
from ..errors import DeviceError
from ..ops.parameters import CpuFft, GpuFft, HistogramTile, PadShape, runnable_qs


def gpu_fft(device: Device, size: int) -> GpuFft:
    batch_points = 2**22 if device.type == "cpu" else 2**26
    for most_items in (256, 128, 64):
        for points in (8, 16, 32) if size < 256 else (16, 32):
            for split in (1, 2, 4, 8, 16, 32):
                team = size // split // points
                fft = GpuFft(points, max(1, 64 // max(team, 1)), 1, split, 1, 8, batch_points)
                if team <= most_items and fft.fits(device, size):
                    return fft
    raise DeviceError(f"{device.name} has too small a work-group for an FFT of {size}")


def cpu_fft(device: Device, size: int) -> CpuFft:
    bits = size.bit_length() - 4
    passes = -(-bits // 4)
    radices = tuple(2 ** ((bits + i) // passes) for i in range(passes))
    return CpuFft(radices, 8, max(2**22, 256 * size))


def histogram_tile(device: Device, qs: int = 0) -> HistogramTile:
    possible = [size for size in runnable_qs(device) if size <= 16]
    if not possible:
        raise DeviceError(f"{device.name} cannot run a 4 x 4 work-group")
    qs = qs or possible[-1]
    return HistogramTile(qs, min(device.local_memory, 2**15) // (8 * qs), 8)


def pad_shape(device: Device) -> PadShape:
    shapes = (PadShape(64, 2, 4, 2), PadShape(16, 4, 4, 2), PadShape(1, 1, 4, 2))
    return next(shape for shape in shapes if shape.fits(device, 0))
