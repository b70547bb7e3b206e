"""Known answers for the detector's kernels."""

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.scales import SLAB, TILE, scales_of
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.ops.block_pipeline import BlockPipeline
from gr_afterglow.opencl.ops.detection import Floors
from gr_afterglow.opencl.ops.launch import floats
from gr_afterglow.opencl.ops.parameters import CpuFft, GpuFft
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

    # Under a floor that is too high but for some bins, those bins are a lobe in each slab.
    wanted = slice(settings.bins // 2 + 5, settings.bins // 2 + 18)
    planes = np.zeros((3, settings.bins), np.float32)
    planes[0] = slabs.max(axis=0) * 2
    planes[0, wanted] = slabs.mean(axis=0)[wanted] / 100
    limits = floats(5, 4, 3, 2)
    floors = Floors(planes, np.zeros(_SLABS + 2 * TILE, np.float32), limits, limits)
    lobes, cells = ring.lobes(block, (0, 0), floors, slice(0, settings.bins), 0.4)
    low, high = wanted.start - 1, wanted.stop + 1
    if lobes[["slab", "low", "high"]].tolist() != [(slab, low, high) for slab in range(_SLABS)]:
        return "the wrong bins are found over a floor"
    found = np.array([cells[first : first + high - low] for first in lobes["first_cell"]])
    is_right = (
        _are_close(found + planes[0, low:high], slabs[:, low:high])
        and _are_close(lobes["excess"] + lobes["noise"][:, None], power[..., low:high].sum(axis=2))
        and _are_close(lobes["peak"], power[..., low:high].max(axis=(1, 2)))
    )
    return "" if is_right else "the power of a lobe is wrong"
