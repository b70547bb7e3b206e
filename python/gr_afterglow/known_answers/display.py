"""Compares a display stage's statistics and frames with the float64 reference."""

import math
from typing import Any

import numpy as np

from .. import reference
from ..ops.display import Display
from ..samples import Array
from ..settings import DisplaySettings, VectorSettings

# More spectra than a byte counts, and than a 32 x 32 work-group takes in one round.
STEADY_SPECTRA = 260
_MOST_COLUMNS = 512
_FAINTEST = 2.0**-16


def scale_for(levels: int, frame_length: int) -> dict[str, Any]:
    """Settings under which every statistic moves, at one spectrum a second.

    Rows are at least 1 dB high, so that most levels are well inside one.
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


def fault_in_statistics(display: Display[Any], db: Array, settings: DisplaySettings) -> str:
    """`db` has the spectra that the display was given, which fill two frames or more."""
    totals = display.totals()
    if fault := reference.wrong_traces(totals, db):
        return fault

    # Cells are compared in some of the columns where rounding cannot move a level to another row.
    low, high = reference.level_bounds(reference.good_spectra(db))
    clear = np.flatnonzero((settings.row_of(low) == settings.row_of(high)).all(axis=0))
    clear = clear[:: len(clear) // _MOST_COLUMNS | 1]
    few = _with_bins(settings, len(clear))
    wanted = reference.frames(db[:, clear], few)
    counts = reference.counts(reference.good_spectra(db)[:, clear], few)
    if not np.array_equal(totals.counts[:, clear], counts):
        return "counts are in the wrong rows"

    found = {
        "live": (totals.live_db[clear], wanted["live"][-1]),
        "persistence": (totals.persistence[:, clear], wanted["persistence"][-1]),
    }
    frames = display.readback.take(wait=True)
    for name in frames[0].outputs if frames else ():
        values = np.concatenate([batch[name][..., clear] for batch in frames])
        found[f"each frame's {name}"] = values, wanted[name]
    for name, (values, right) in found.items():
        is_image = name.endswith(("density", "persistence"))
        # The least of some noise can be a null, deeper than float32 resolves.
        tolerance = 1e-4 if is_image else 0.5 if name.endswith("min") else reference.TOLERANCE_DB
        if values.shape != right.shape or not np.allclose(values, right, rtol=0, atol=tolerance):
            return f"{name} is wrong"
    return ""


def fault_in_steady_frame(display: Display[Any], spectra: int, settings: DisplaySettings) -> str:
    """The display was given one whole frame, of equal spectra: one cell hit in each column."""
    totals = display.totals()
    if totals.spectra != spectra or (totals.counts.max(axis=0) != spectra).any():
        return "a long frame loses counts"
    right = reference.frames(np.zeros((spectra, 1)), _with_bins(settings, 1))["persistence"].max()
    if not np.allclose(totals.persistence.sum(axis=0), right, rtol=0, atol=1e-4):
        return "a long frame's persistence is wrong"
    shades = display.glance(_FAINTEST)[1]
    shade = 255 - 254 * math.log(right, _FAINTEST)
    if not np.allclose(shades[totals.counts > 0], shade, rtol=0, atol=1.5):
        return "the window's picture is wrong"
    return ""


def _with_bins(settings: DisplaySettings, bins: int) -> VectorSettings:
    shared = {name: getattr(settings, name) for name in DisplaySettings.__dataclass_fields__}
    return VectorSettings(vlen=bins, vector_rate=settings.spectrum_rate, **shared)
