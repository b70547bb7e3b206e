"""Known answers for the detector's kernels."""

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.scales import SLAB, TILE, scales_of
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.ops.block_pipeline import BlockPipeline
from gr_afterglow.opencl.ops.detection import PLANES, Floors, Planes
from gr_afterglow.opencl.ops.launch import floats
from gr_afterglow.opencl.ops.parameters import CpuFft, GpuFft
from gr_afterglow.opencl.ops.strokes import Spike
from gr_afterglow.results import reference

from .spectra import fault_in_zoom, feed, in_two, settings_like

_SLABS = 2
_TOLERANCE = 0.01


def _are_close(found: Array, right: Array) -> bool:
    return bool(np.allclose(found, right, _TOLERANCE, right.max() * 1e-6))


def fault_in_detection(device: Device, like: Settings, fft: GpuFft | CpuFft) -> str:
    if fault := fault_in_zoom(device, like, fft):
        return fault
    settings = settings_like(like)
    samples = reference.random_samples(settings.samples_for(_SLABS * SLAB), settings.input_type)
    power = 10 ** ((reference.spectra_db(samples, settings) - settings.level_offset) / 10)
    power = power.reshape(_SLABS, SLAB, -1)
    slabs = power.mean(axis=1)
    pipeline = BlockPipeline(device.limited(compute_units=1), settings, fft)
    feed(device, pipeline, settings, *in_two(samples))
    assert pipeline.unfinished
    block, ring = pipeline.unfinished[0], pipeline.ring
    quiet, good = ring.summed(block, scales_of(settings))
    if good != block.spectra or not _are_close(ring.slabs_of(block), slabs):
        return "the mean of a slab is wrong"
    are_alike = slabs.max(axis=0) < 1.2 * slabs.min(axis=0)
    if not _are_close(quiet[are_alike], slabs.mean(axis=0)[are_alike]):
        return "a quiet level is wrong"

    # Under a floor that is too high but for some bins, those bins are one stroke.
    middle = settings.bins // 2
    sides = slice(middle - 20, middle - 7), slice(middle + 5, middle + 18)
    wanted = min(sides, key=lambda side: slabs[:, side].max())  # The one without the tone.
    planes = Planes(*np.zeros((PLANES, settings.bins)))
    floor, limits = planes.lowest, floats(5, 4, 3, 2)
    floor[:] = slabs.max(axis=0) * 2
    floor[wanted] = slabs.mean(axis=0)[wanted] / 100
    floors = Floors(planes, np.zeros(_SLABS + 2 * TILE, np.float32), limits, limits, Spike())
    found = ring.strokes(block, (0, 0), floors, slice(0, settings.bins), SLAB, scales_of(settings))
    low, high = wanted.start - 1, wanted.stop + 1
    if found.records[["first_slab", "slabs", "low", "high"]].tolist() != [(0, _SLABS, low, high)]:
        return "the wrong cells are found over a floor"
    floor, power = floor[low:high], power[..., low:high]
    is_right = (
        _are_close(found.profiles + floor, power.mean(axis=(0, 1)))
        and _are_close(found.series + floor.sum(), power.sum(axis=2))
        and _are_close(found.records["excess"] + floor.sum(), power.sum(axis=2).mean())
        and _are_close(found.records["peak"], power.max())
    )
    return "" if is_right else "the power of a stroke is wrong"
