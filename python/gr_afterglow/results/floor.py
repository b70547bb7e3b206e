"""The noise floor under a spectrum: what is left when its signals are taken away.

A signal is a bump that falls away steeply on both sides. Tilt, roll-off and stop bands are not.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings

WIDEST_SIGNAL = 0.45
"""A share of the span. A wider bump is the receiver's passband."""
STOP_BAND_DB = 35.0
"""No floor lies further under the passband's."""
_PASSBAND_DB = 15.0
# A narrower passband is at least this wide and this high, and so are the parts of one between
# stop bands.
_WIDE, _HIGH_DB = 0.25, 50.0
_USUAL_STOP_BAND_DB = 29.0
_HIGHEST_SIGNAL_DB = 45.0
"""What fills much of the span and stands higher than this is a passband, if anything says so."""
# A share of the span. Narrow gaps that are further apart are notches.
_WIDEST_CHANNEL = 1 / 6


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


def running_least(values: Array, width: int) -> Array:
    covered = 1
    while covered < width:
        step = min(covered, width - covered)
        values, covered = np.minimum(values[step:], values[:-step]), covered + step
    return values


def _opened(db: Array, width: int, beyond: float) -> Array:
    """Without the bumps that are narrower than `width`. `beyond` is the level outside the span."""
    return -running_least(
        -running_least(np.pad(db, width - 1, constant_values=beyond), width), width
    )


def _carries_a_signal(raw_db: Array) -> bool:
    """A receiver's passband does. The flat top of a wide signal does not."""
    return bool(raw_db.max() > np.median(raw_db) + 12)


def _is_centred(bump: slice, bins: int) -> bool:
    return bool(abs(bump.start + bump.stop - bins) < 0.04 * bins)


def _is_passband(db: Array, bump: slice, height_db: float, raw_db: Array | None) -> bool:
    """Or a part of one. Many parts are channels, and so are a few that are low and far apart."""
    share, is_alike = (bump.stop - bump.start) / len(db), abs(db - np.median(db[bump])) < 6
    has_evidence = _is_centred(bump, len(db)) if raw_db is None else _carries_a_signal(raw_db[bump])
    if share >= _WIDE and height_db >= _HIGH_DB and has_evidence:
        return True
    parts = sum(end - first > len(db) / 20 for first, end in runs_of(is_alike))
    if share < 0.1 or height_db < 12 or (parts > 3 and height_db < _HIGHEST_SIGNAL_DB):
        return False
    return bool(is_alike.mean() > (0.55 if height_db >= _USUAL_STOP_BAND_DB else 0.68))


def _cut_off_by_the_start(db: Array, rough_db: float) -> int:
    """The bins of a wide signal that reaches beyond the span, and ends in a steep step."""
    side = max(len(db) // 50, 2)
    reach = min(round(0.33 * len(db)), len(db) - 2 * side)
    if reach <= side:
        return 0
    at = side + int(np.argmax(db[:reach] - db[2 * side : reach + 2 * side]))
    after, top = db[at + side], np.median(db[:at])
    is_step = 8 + 4 * rough_db < top - after < _HIGHEST_SIGNAL_DB and db[at - side] > top - 6
    return (at + side) * bool(is_step and np.mean(abs(db - after) < 6) > 0.5)


def starts_at_zero(settings: Settings) -> bool:
    """Whether the samples are real, and the first bin that is no mirror is at 0 Hz."""
    away_hz = abs(settings.axis.hz_at(settings.unmirrored.start) - settings.center_freq)
    return bool(settings.input_type == "f32" and away_hz <= settings.axis.bin_hz)


def floor_under(
    smooth: Array, deviation: float, from_zero: bool, raw_db: Array | None = None
) -> Array:
    """For powers that are `smoothed` already, and still stray by this share.

    `from_zero` is `starts_at_zero`: a passband then begins at the span's start, as audio's does.
    `raw_db` are the levels before smoothing, if they show all the signals that there were.
    """
    db, bins = 10 * np.log10(smooth), len(smooth)
    rough_db = 10 * math.log10(1 + deviation)
    steps = max(math.ceil(2 * math.log2(WIDEST_SIGNAL * bins / 10)), 0)
    is_signal, before = np.zeros(bins, bool), db
    # A gentle dome is shaved a little by each wider opening. A signal goes all at once.
    for step in range(steps, -1, -1):
        share = WIDEST_SIGNAL / 2 ** (step / 2)
        # A wide bump at the span's end may be a tilt.
        opened = _opened(db, max(round(share * bins), 1), np.inf if share > 0.12 else -np.inf)
        drop = before - opened
        least_db = 1.5 + 1.5 * share / WIDEST_SIGNAL + 3 * rough_db
        if drop.max() > least_db:
            for low, high in runs_of(db > opened):
                bump = slice(low, high)
                if drop[bump].max() > least_db:
                    height = (db[bump] - opened[bump]).max()
                    is_signal[bump] |= not _is_passband(db, bump, height, raw_db)
        before = opened
    is_signal[: 0 if from_zero else _cut_off_by_the_start(db, rough_db)] = True
    is_signal[bins - _cut_off_by_the_start(db[::-1], rough_db) :] = True
    ground = np.flatnonzero(~is_signal) if not is_signal.all() else np.array([db.argmin()])
    floor = np.minimum(10 ** (np.interp(np.arange(bins), ground, db[ground]) / 10), smooth)
    return np.asarray(np.maximum(floor, top_of(floor) * 10 ** (-STOP_BAND_DB / 10)))


def top_of(floor: Array) -> float:
    """The level of the passband's highest part."""
    place = len(floor) * 9 // 10
    return float(np.partition(floor, place)[place])


def passband(floor: Array) -> Array:
    return np.asarray(floor >= top_of(floor) * 10 ** (-_PASSBAND_DB / 10))


def _ground_beside_plateau(db: Array, rough_db: float, raw_db: Array) -> Array | None:
    """Where flat noise shows beside signals that fill most of the span."""
    low, top = np.percentile(db, [7, 90])
    is_ground, is_top = db < low + 1 + 3 * rough_db, db > (low + top) / 2
    if top - low < 6 + 6 * rough_db or np.mean(~is_ground & ~is_top) > 0.15:
        return None
    first, last = np.flatnonzero(is_top)[[0, -1]]
    carries, is_centred = (
        _carries_a_signal(raw_db[is_top]),
        _is_centred(slice(first, last), len(db)),
    )
    is_one_band = len(runs_of(is_top)) < 4
    if top - low > _HIGHEST_SIGNAL_DB and (carries or is_centred):
        return None
    if top - low > _USUAL_STOP_BAND_DB and carries and is_centred and is_one_band:
        return None
    # The passbands of most receivers fill this much.
    if is_one_band and is_top.mean() > (
        0.68 if carries or top - low > _USUAL_STOP_BAND_DB else 0.76
    ):
        return None
    return is_ground if 0.18 < is_ground.mean() < 1 - WIDEST_SIGNAL else None


def _valleys(power: Array) -> Array:
    """For each bin, the higher of the lowest levels on its two sides."""
    half = median_width(len(power)) // 2
    lows = running_least(np.pad(power, half, "edge"), half + 1)
    return np.maximum(lows[: len(power)], lows[half:])


def _between_lines(power: Array, smooth: Array) -> Array:
    """Where carriers fill most bins their median is no floor, but the valleys on both sides are."""
    valleys = _valleys(power)
    return np.where(smooth > 10 * valleys, valleys, smooth)


def _between_channels(gaps: Array, valleys: Array, smooth: Array) -> list[slice]:
    """Those of a row of gaps that reach down to the noise beside the row. A notch goes deeper."""
    if len(gaps) <= 2:
        return []
    places = [slice(*each) for each in gaps]
    levels = np.array([valleys[each].min() for each in places])
    reach = 3 * np.diff(gaps[:, 0]).max() // 2
    low, high = max(gaps[0, 0] - reach, 0), gaps[-1, 1] + reach
    if low == 0 and high >= len(smooth):  # Nothing is beside it.
        return places
    ground = smooth[low:high].min()
    if np.count_nonzero(2 * levels > ground) <= 2:
        return []
    least = min(ground, np.median(levels))  # The floor may tilt.
    return [each for each, level in zip(places, levels, strict=True) if 2 * level > least]


def with_gaps(power: Array, smooth: Array) -> Array:
    """Restores the gaps in rows of channels, which a median fills. One or two may be notches."""
    valleys, restored = _valleys(power), smooth.copy()
    gaps = np.array(runs_of(smooth > 3 * valleys), int).reshape(-1, 2)
    is_apart = np.diff(gaps[:, 0]) > _WIDEST_CHANNEL * len(power)
    for row in np.split(gaps, np.flatnonzero(is_apart) + 1):
        for gap in _between_channels(row, valleys, smooth):
            restored[gap] = valleys[gap]
    return restored


def floor_of_trace(db: Array, deviation: float, from_zero: bool = False) -> Array:
    """In dB, under a whole trace whose noise strays by this share."""
    top = float(np.max(db))
    raw_db = np.maximum(np.asarray(db, np.float64) - top, -300)
    smooth = smoothed(power := 10 ** (raw_db / 10))
    if deviation < 0.3:
        smooth = _between_lines(power, smooth)
    deviation /= math.sqrt(max(median_width(len(db)) / 4, 1))
    ground = _ground_beside_plateau(10 * np.log10(smooth), 10 * math.log10(1 + deviation), raw_db)
    if ground is not None:
        smooth = np.interp(np.arange(len(db)), np.flatnonzero(ground), smooth[ground])
    return np.asarray(10 * np.log10(floor_under(smooth, deviation, from_zero, raw_db)) + top)
