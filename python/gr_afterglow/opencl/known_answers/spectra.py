"""Known answers for the kernels that make spectra and their statistics.

Each check builds the programs that the user's settings build, and feeds them as a user would.
"""

import math
from functools import partial

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.display import FLOOR_DB, DisplaySettings, VectorSettings
from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.ops.decimator import decimator_lanes
from gr_afterglow.opencl.ops.parameters import CpuFft, GpuFft, Plan, VectorPlan
from gr_afterglow.opencl.ops.pipeline import Pipeline, SpectraPipeline
from gr_afterglow.opencl.ops.spectrum import built_in
from gr_afterglow.opencl.ops.stream import Consumer, SampleStream
from gr_afterglow.opencl.ops.vectors import vectors_per_batch
from gr_afterglow.opencl.ops.watch import Sightings, zones_of
from gr_afterglow.results import reference

from .accumulator import (
    SILENT_SPECTRA,
    STEADY_SPECTRA,
    fault_after_silence,
    fault_in_long_frame,
    fault_in_statistics,
    scale_for,
)
from .downconversion import fault_in_downconversion
from .policy import require

# Long enough for two pieces of eight spectra, each summed in a loop and then merged.
_FRAME = 16
# Over this many weights, so many spectra would take too long and too much memory.
_LONGEST_USUAL = 2**17
_SHORT_FRAME = 2
_OFFSET_DB = 3.0
_HYSTERESIS_DB = 2.0


def feed(device: Device, pipeline: Consumer, settings: DisplaySettings, *calls: Array) -> None:
    stream = SampleStream(device, settings)
    for call in calls:
        stream.process(call, settings, pipeline)


def fault_in_zoom(device: Device, like: Settings, fft: GpuFft | CpuFft) -> str:
    """The checks below take only a single filter."""
    lanes = decimator_lanes(device, isinstance(fft, CpuFft))
    return fault_in_downconversion(device, like.sample_type, lanes) if like.zoom else ""


def fault_in_pipeline(
    device: Device, like: Settings, plan: Plan, outputs: tuple[str, ...], watches: bool
) -> str:
    if fault := fault_in_zoom(device, like, plan.fft):
        return fault
    settings = settings_like(like)
    samples = _signal(settings)
    db = reference.spectra_db(samples, settings)
    # A large GPU would spread so few spectra one to a work-group, and run no loop twice.
    pipeline = Pipeline(device.limited(compute_units=1), settings, plan, outputs, watches)

    mask = _mask_for(db)
    if pipeline.watch:
        pipeline.watch.set_mask(mask - _OFFSET_DB, _HYSTERESIS_DB)
    feed(device, pipeline, settings, *in_two(samples))
    if fault := fault_in_statistics(pipeline.accumulator, db, settings):
        return fault
    if pipeline.watch:
        if not _sightings_are_right(pipeline.watch.readback.take(wait=True), db, mask):
            return "the wrong spectra are found over a mask"
        pipeline.watch.set_mask(None)

    # What follows needs equal spectra, and a zoom's oscillator makes each round differently.
    if settings.frame_spectra == _SHORT_FRAME or settings.zoom:
        return ""

    steady = settings.replace(overlap=1 - 1e-9, samp_rate=1, spectra_per_frame=STEADY_SPECTRA)
    pipeline.adopt(steady)
    pipeline.accumulator.reset()
    constant = np.repeat(samples[1:2], steady.samples_for(STEADY_SPECTRA), axis=0)
    feed(device, pipeline, steady, constant)
    if fault := fault_in_long_frame(pipeline.accumulator, steady):
        return fault
    kind = settings.sample_type
    silence = kind.empty(steady.samples_for(SILENT_SPECTRA))
    silence[...] = math.ceil(kind.zero)
    feed(device, pipeline, steady, silence)
    return fault_after_silence(pipeline.accumulator, steady, SILENT_SPECTRA, is_exact=not kind.zero)


def require_right_spectra(device: Device, like: Settings, fft: GpuFft | CpuFft) -> None:
    require(device, ("spectra", built_in(like), fft), partial(fault_in_spectra, device, like, fft))


def fault_in_spectra(device: Device, like: Settings, fft: GpuFft | CpuFft) -> str:
    if fault := fault_in_zoom(device, like, fft):
        return fault
    settings = settings_like(like)
    samples = _signal(settings)
    pipeline = SpectraPipeline(device.limited(compute_units=1), settings, fft)
    feed(device, pipeline, settings, *in_two(samples))
    found = np.concatenate([batch for batch, _ in pipeline.results()])
    db = reference.spectra_db(samples, settings)
    if not np.array_equal(np.isnan(found), np.isnan(db)):
        return "the wrong spectra are marked as bad"
    levels, good = found[~np.isnan(db[:, 0])], reference.good_spectra(db)
    low, high = reference.level_bounds(good)
    wrong = np.flatnonzero(~((low <= levels) & (levels <= high)))
    if len(wrong):
        return f"a level is {levels.flat[wrong[0]]:.3f} dB, not {good.flat[wrong[0]]:.3f}"
    return ""


def fault_in_vectors(
    device: Device, like: VectorSettings, plan: VectorPlan, outputs: tuple[str, ...]
) -> str:
    batch = vectors_per_batch(like.vlen)
    frame = min(_FRAME, batch // 2)
    settings = VectorSettings(vlen=like.vlen, vector_rate=1, **scale_for(like.levels, frame))
    shape = (2 * frame + 1, like.vlen)
    db = np.random.default_rng(0).uniform(-50, -5, shape).astype(np.float32)
    db[:, 0] = settings.ref_level + 1  # One column, at least, is clear of the rows' edges.
    db[1, -1] = np.nan
    pipeline = Pipeline(device.limited(compute_units=1), settings, plan, outputs)
    feed(device, pipeline, settings, db)
    db[1] = np.nan  # One bad level spoils its whole vector.
    if fault := fault_in_statistics(pipeline.accumulator, db.astype(np.float64), settings):
        return fault

    spectra = min(STEADY_SPECTRA, batch)
    steady = settings.replace(spectra_per_frame=spectra)
    pipeline.adopt(steady)
    pipeline.accumulator.reset()
    feed(device, pipeline, steady, np.repeat(db[:1], spectra, axis=0))
    if fault := fault_in_long_frame(pipeline.accumulator, steady):
        return fault
    silent = min(SILENT_SPECTRA, spectra - 1)
    feed(device, pipeline, steady, np.full((silent, like.vlen), FLOOR_DB, np.float32))
    return fault_after_silence(pipeline.accumulator, steady, silent, is_exact=True)


def settings_like(like: Settings) -> Settings:
    """The same in all that is compiled into the kernels, at one spectrum a second."""
    size = like.fft_size
    is_long = like.points * like.pfb_taps > _LONGEST_USUAL
    settings = Settings(
        samp_rate=1,
        fft_size=size,
        input_type=like.input_type,
        window="hamming",  # No tap is zero, so every sample counts.
        window_length=size if like.window_size == size else size * 3 // 4 + 1,
        pfb_taps=like.pfb_taps,
        one_sided=like.one_sided,
        zoom_span=(0.4 if is_long else 0.03) if like.zoom else None,
        offset_db=_OFFSET_DB,
        ref_level=_OFFSET_DB,
        **scale_for(like.levels, _SHORT_FRAME if is_long else _FRAME),
    )
    rate = settings.hop
    return settings.replace(
        samp_rate=rate,
        zoom_span=settings.zoom_span and settings.zoom_span * rate,
        zoom_center=None if is_long else 0.13 * rate,
        calibration=like.calibration and ((-rate / 2, -2), (rate / 2, 2)),
    )


def _signal(settings: Settings) -> Array:
    """Two frames and the beginning of a third, with some bad spectra if the type has any."""
    frame = settings.frame_spectra
    count = settings.samples_for(2 * frame + min(frame - 1, 5))
    samples = reference.random_samples(count, settings.input_type)
    if samples.dtype.kind not in "fc":
        return samples
    if frame == _FRAME and settings.pfb_taps == 1 and not settings.zoom:
        samples[3 * settings.hop + 1], samples[20 * settings.hop + 2] = np.nan, 1e12
    else:  # Anywhere else, it would spoil too many.
        samples[0] = np.nan
    return samples


def in_two(samples: Array) -> list[Array]:
    """Two calls, so that some spectra begin in what the first one left over."""
    return np.split(samples, [len(samples) * 3 // 5])


def _mask_for(db: Array) -> Array:
    """Over every level, except in three bins, where it runs through a wide gap between levels."""
    levels = np.sort(reference.good_spectra(db), axis=0)
    mask: Array = levels[-1] + 3
    for index in (5, len(mask) // 3, len(mask) - 2):
        upper = levels[len(levels) // 2 :, index]
        below = np.diff(upper).argmax()
        mask[index] = upper[below : below + 2].mean()
    return mask


def _others_are_right(runs: Sightings, db: Array) -> bool:
    """Each is apart from its run's strongest bin, and has at least its own bin's level."""
    assert runs.others
    over = runs.others.over
    peaks, levels = runs.others.peak_bin[over], runs.others.peak_dbfs[over] + _OFFSET_DB
    is_apart = (peaks != runs.peak_bin[over]) & (peaks < db.shape[1])
    return bool(is_apart.all() and (levels > db[runs.index[over], peaks] - 0.03).all())


def _sightings_are_right(batches: list[Sightings], db: Array, mask: Array) -> bool:
    found, first, zone_bins = [], 0, len(mask) // zones_of(len(mask))
    for batch in batches:
        if not _others_are_right(batch, db[first:]):
            return False
        columns = first + batch.index, batch.over, batch.low_bin, batch.high_bin, batch.peak_bin
        runs = batch.first_zone * zone_bins, (batch.last_zone + 1) * zone_bins
        found += list(zip(*columns, batch.peak_dbfs + _OFFSET_DB, *runs, strict=True))
        first += batch.spectra
    # How far each spectrum rises into the hysteresis. One on its edge may be listed or not.
    reach = (db - mask).max(axis=1) + _HYSTERESIS_DB
    surely, maybe = (set(np.flatnonzero(reach > edge)) for edge in (0.03, -0.03))
    if not surely <= {each[0] for each in found} <= maybe:
        return False
    # With many bins, the strongest is chosen by a coarser level: see kernels/watch.cl.
    coarse = 0.03 + len(mask) / 2**23 * (len(mask) > 2**16)
    unlisted = db > mask
    for index, is_over, low, high, peak, level, begin, end in found:
        bins = begin + np.flatnonzero(unlisted[index, begin:end])
        unlisted[index, begin:end] = False
        if is_over != bool(len(bins)):
            return False
        if is_over and not (
            (low, high) == (bins[0], bins[-1])
            and peak in bins
            and np.allclose([level, db[index, peak]], db[index, bins].max(), rtol=0, atol=coarse)
        ):
            return False
    return not unlisted.any()
