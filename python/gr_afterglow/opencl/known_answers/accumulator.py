"""Compares an accumulator's statistics and frames with the float64 reference."""

import math
from typing import Any

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.declaring import declarations
from gr_afterglow.core.settings.display import FLOOR_DB, DisplaySettings, VectorSettings
from gr_afterglow.opencl.ops.accumulator import Accumulator
from gr_afterglow.results import reference
from gr_afterglow.results.statistics import IMAGE_OUTPUTS

# More spectra than a byte counts, and than a 32 x 32 work-group takes in one round.
STEADY_SPECTRA = 260
# Longer than `live_time`, which takes the live trace's other formula.
SILENT_SPECTRA = 40
_MOST_COLUMNS = 512
_FAINTEST = 2.0**-16


def scale_for(levels: int, frame_length: int) -> dict[str, Any]:
    """Settings under which every statistic moves, at one spectrum a second.

    Rows are about 1 dB high or more, so that most levels are well inside one.
    """
    return {
        "levels": levels,
        "range_db": min(max(levels, 120), 1000),
        "spectra_per_frame": frame_length,
        "rise": 3 * frame_length,
        "decay": 10 * frame_length,
        "live_time": 2 * frame_length,
        "hold_decay": 0.1,
    }


def fault_in_statistics(accumulator: Accumulator[Any], db: Array, settings: DisplaySettings) -> str:
    """`db` has the spectra that were given, which fill two frames and begin a third."""
    totals = accumulator.totals()
    if fault := reference.wrong_traces(totals, db):
        return fault

    # Cells are compared in some of the columns where rounding cannot move a level to another row.
    low, high = reference.level_bounds(reference.good_spectra(db))
    clear = np.flatnonzero((settings.row_of(low) == settings.row_of(high)).all(axis=0))
    # An odd step, so that the columns do not all fall in one lane.
    clear = clear[:: len(clear) // _MOST_COLUMNS | 1]
    few = _with_bins(settings, len(clear))
    wanted = reference.frames(db[:, clear], few)
    counts = reference.counts(reference.good_spectra(db)[:, clear], few)
    if not np.array_equal(totals.counts[:, clear], counts):
        return "counts are in the wrong rows"

    open_frame = reference.good_spectra(db[len(wanted["hold"]) * settings.frame_spectra :])
    found = {
        "hold": (
            totals.hold_db[clear],
            np.maximum(wanted["hold"][-1], open_frame[:, clear].max(axis=0)),
        ),
        "live": (totals.live_db[clear], wanted["live"][-1]),
        "persistence": (totals.persistence[:, clear], wanted["persistence"][-1]),
    }
    if totals.kurtosis is not None:
        good = reference.good_spectra(db)[:, clear]
        found["kurtosis"] = totals.kurtosis[clear], reference.kurtosis(good, settings.level_offset)
    frames = accumulator.readback.take(wait=True)
    for name in frames[0].outputs if frames else ():
        values = np.concatenate([batch[name][..., clear] for batch in frames])
        found[f"each frame's {name}"] = values, wanted[name]
    for name, (values, right) in found.items():
        is_image = name.endswith(IMAGE_OUTPUTS)
        # The least of some noise can be a null, deeper than float32 resolves.
        tolerance = 1e-4 if is_image else 0.5 if name.endswith("min") else reference.TOLERANCE_DB
        if values.shape != right.shape or not np.allclose(
            values, right, 0, tolerance, equal_nan=True
        ):
            return f"{name} is wrong"
    return ""


def fault_in_long_frame(accumulator: Accumulator[Any], settings: DisplaySettings) -> str:
    """The accumulator was given one whole frame, of equal spectra: one cell hit in each column."""
    totals, spectra = accumulator.totals(), settings.frame_spectra
    if totals.spectra != spectra or (totals.counts.max(axis=0) != spectra).any():
        return "a long frame loses counts"
    if not np.allclose(totals.persistence.sum(axis=0), _after_long_frame(settings), atol=1e-4):
        return "a long frame's persistence is wrong"
    return ""


def fault_after_silence(
    accumulator: Accumulator[Any], settings: DisplaySettings, spectra: int, is_exact: bool
) -> str:
    """After the long frame came these spectra of silence, in a frame that is now ended early.

    Unless the silence `is_exact`, it is only far weaker than the long frame's strongest bin.
    """
    accumulator.close_frame()
    traces, shades = accumulator.glance(_FAINTEST)
    at = traces.max_db.argmax()
    seconds, strongest = spectra / settings.spectrum_rate, traces.max_db[at]
    for name, found, fall in (
        ("live", traces.live_db, 10 * math.log10(math.e) * seconds / settings.live_time),
        ("hold", traces.hold_db, settings.hold_decay * seconds),
    ):
        if not abs(found[at] - (strongest - fall)) <= reference.TOLERANCE_DB:
            return f"{name} does not fall as it should"
    at_floor = np.allclose(traces.min_db, FLOOR_DB + settings.level_offset)
    if is_exact and not (at_floor and shades[settings.floor_row].all()):
        return "silence does not read the floor"
    # The window shows the most that a cell has held, which was before the silence.
    shade = 255 - 254 * math.log(_after_long_frame(settings), _FAINTEST)
    if not abs(shades[:, at].max() - shade) <= 1.5:
        return "the window's picture is wrong"
    return ""


def _after_long_frame(settings: DisplaySettings) -> float:
    """The persistence of a cell that every spectrum of one frame has hit."""
    steady = np.zeros((settings.frame_spectra, 1))
    return float(reference.frames(steady, _with_bins(settings, 1))["persistence"].max())


def _with_bins(settings: DisplaySettings, bins: int) -> VectorSettings:
    shared = {name: getattr(settings, name) for name in declarations(DisplaySettings)}
    return VectorSettings(vlen=bins, vector_rate=settings.spectrum_rate, **shared)
