"""Known answers for the detector's kernels."""

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.scales import SLAB, TILE, scales_of
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.opencl.device import Device, cl
from gr_afterglow.opencl.handles import Queue
from gr_afterglow.opencl.ops.block_pipeline import BlockPipeline
from gr_afterglow.opencl.ops.detection import PLANES, Block, Floors, Planes, Ring, short_powers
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
    slabs = power.reshape(_SLABS, SLAB, -1).mean(axis=1)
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
    return _fault_in_strokes(pipeline.queue, ring, settings.bins)


def _fault_in_strokes(queue: Queue, ring: Ring, bins: int) -> str:
    """Over a floor of 1: a signal, a DC spike, another signal over that at last, and a stray."""
    block, scales = Block(0, 3 * SLAB), scales_of(Settings(samp_rate=1))
    planes = Planes(*np.zeros((PLANES, bins)))
    planes.lowest[:], planes.spike[31:34], planes.always[50] = 1, (16, 64, 16), 1
    rising = 16.0 + np.arange(block.spectra)
    power = np.tile(1 + planes.spike, (block.spectra, 1))
    power[:, 4:18] += rising[:, None]
    power[2 * SLAB :, 24:40] += 16
    power[SLAB : 2 * SLAB, 50:54] += 1.25
    cl.enqueue_copy(queue, ring.powers, short_powers(power))
    ring.summed(block, scales)
    limits, gains = floats(5, 4, 3, 2), np.zeros(block.slabs + 2 * TILE, np.float32)
    floors = Floors(planes, gains, limits, limits, Spike(32, power=96, beat=2, most=192))
    found = ring.strokes(block, (0, 0), floors, slice(0, bins), SLAB, scales)
    records = np.sort(found.records, order="low")
    places = records[["low", "high", "first_slab", "slabs", "is_dc"]].tolist()
    if places != [(3, 19, 0, 3, 0), (23, 41, 2, 1, 0), (30, 35, 0, 2, 1)]:
        return "the wrong cells are found over a floor"
    signal = records[0]
    is_right = (
        _are_close(records["excess"], floats(14 * rising.mean(), 256, 96))
        and _are_close(found.series[signal["first_row"] :][:3].ravel(), 14 * rising)
        and _are_close(found.profiles[signal["first_bin"] + 1 :][:14], rising.mean())
        and _are_close(signal["peak"], 1 + rising[-1])
    )
    return "" if is_right else "the power of a stroke is wrong"
