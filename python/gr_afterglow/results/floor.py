"""The noise floor under a spectrum: what is left when its signals are taken away.

A signal is a bump that falls away steeply on both sides. Tilt, roll-off and stop bands are not.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gr_afterglow.core.samples import Array

WIDEST_SIGNAL = 0.45
"""A share of the span. A wider bump is the receiver's passband."""
STOP_BAND_DB = 35.0
"""No floor lies further under the passband's."""
_PASSBAND_DB = 15.0
# Bumps from this share of the span on may be passbands, if they stand this high.
_WIDE, _HIGH_DB = 0.25, 50.0
_HIGHEST_PLATEAU_DB = 45.0


def runs_of(flags: Array) -> list[tuple[int, int]]:
    """Where each run of True begins, and ends."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def median_width(bins: int) -> int:
    return 17 if bins > 128 else 9 if bins > 16 else 1


def smoothed(levels: Array) -> Array:
    """A running median. It drops narrow lines, and keeps the edges of bands where they are."""
    half = median_width(len(levels)) // 2
    # Mirrored ends would flatten a roll-off. A line in the very last bin is dropped either way.
    padded = np.concatenate([levels[half:0:-1], levels, levels[-2 : -half - 2 : -1]])
    return np.asarray(np.sort(sliding_window_view(padded, 2 * half + 1), axis=1)[:, half])


def _running_least(values: Array, width: int) -> Array:
    covered = 1
    while covered < width:
        step = min(covered, width - covered)
        values, covered = np.minimum(values[step:], values[:-step]), covered + step
    return values


def _opened(db: Array, width: int, beyond: float) -> Array:
    """Without the bumps that are narrower than `width`. `beyond` is the level outside the span."""
    return -_running_least(
        -_running_least(np.pad(db, width - 1, constant_values=beyond), width), width
    )


def _is_passband(db: Array, bump: slice, height_db: float) -> bool:
    """A part of one, between stop bands, shares its level with most of the span."""
    share, level = (bump.stop - bump.start) / len(db), np.median(db[bump])
    is_usual = np.mean(abs(db - level) < 6) > 0.55
    return (share >= _WIDE and height_db >= _HIGH_DB) or (
        share >= 0.1 and height_db >= 12 and bool(is_usual)
    )


def floor_under(smooth: Array, deviation: float) -> Array:
    """For powers that are `smoothed` already, and still stray by this share."""
    db, bins = 10 * np.log10(smooth), len(smooth)
    rough_db = 10 * math.log10(1 + deviation)
    steps = max(math.ceil(2 * math.log2(WIDEST_SIGNAL * bins / 10)), 0)
    is_signal, before = np.zeros(bins, bool), db
    # A gentle dome is shaved a little by each wider opening. A signal goes all at once.
    for step in range(steps, -1, -1):
        share = WIDEST_SIGNAL / 2 ** (step / 2)
        # A wide bump at the span's end cannot be told from a tilt.
        opened = _opened(db, max(round(share * bins), 1), np.inf if share > 0.12 else -np.inf)
        drop = before - opened
        least_db = 1.5 + 1.5 * share / WIDEST_SIGNAL + 3 * rough_db
        if drop.max() > least_db:
            for low, high in runs_of(db > opened):
                height = drop[low:high].max()
                if height > least_db and not _is_passband(db, slice(low, high), height):
                    is_signal[low:high] = True
        before = opened
    ground = np.flatnonzero(~is_signal)
    floor = np.minimum(10 ** (np.interp(np.arange(bins), ground, db[ground]) / 10), smooth)
    return np.asarray(np.maximum(floor, top_of(floor) * 10 ** (-STOP_BAND_DB / 10)))


def top_of(floor: Array) -> float:
    """The level of the passband's highest part."""
    place = len(floor) * 9 // 10
    return float(np.partition(floor, place)[place])


def passband(floor: Array) -> Array:
    return np.asarray(floor >= top_of(floor) * 10 ** (-_PASSBAND_DB / 10))


def _ground_beside_plateau(db: Array, rough_db: float) -> Array | None:
    """Where flat noise shows beside signals that fill most of the span. A stop band is lower."""
    low, top = np.percentile(db, [10, 90])
    is_ground = db < low + 1 + 3 * rough_db
    on_slopes = np.mean(~is_ground & (db < (low + top) / 2))
    is_plateau = 6 + 6 * rough_db < top - low < _HIGHEST_PLATEAU_DB and on_slopes < 0.15
    return is_ground if is_plateau and 0.18 < is_ground.mean() < 1 - WIDEST_SIGNAL else None


def floor_of_trace(db: Array, deviation: float) -> Array:
    """In dB, under a whole trace whose noise strays by this share."""
    top = float(np.max(db))
    smooth = smoothed(10 ** (np.maximum(np.asarray(db, np.float64) - top, -300) / 10))
    deviation /= math.sqrt(max(median_width(len(db)) / 4, 1))
    ground = _ground_beside_plateau(10 * np.log10(smooth), 10 * math.log10(1 + deviation))
    if ground is not None:
        smooth = np.interp(np.arange(len(db)), np.flatnonzero(ground), smooth[ground])
    return np.asarray(10 * np.log10(floor_under(smooth, deviation)) + top)
