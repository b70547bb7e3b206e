"""Measurements on a trace of mean power.

Each takes ascending, evenly spaced `freq_hz` and the levels `db` in them. A band's edges may fall
inside a bin, which then counts in part.
"""

from dataclasses import dataclass

import numpy as np

from gr_afterglow.core import checks
from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings

from .bands import sums_below
from .floor import floor_of_trace

_ROLLED_OFF_DB, _FEWEST_BINS = 20, 32


@dataclass(frozen=True)
class Band:
    low_hz: float
    high_hz: float

    @property
    def width_hz(self) -> float:
        return self.high_hz - self.low_hz


def _band_power(
    freq_hz: Array, db: Array, low_hz: float | None, high_hz: float | None
) -> tuple[Array, Array]:
    """The edges of the bins, clipped to the band, and the power x Hz between them."""
    width = (freq_hz[-1] - freq_hz[0]) / (len(freq_hz) - 1)
    edges = freq_hz[0] + (np.arange(len(freq_hz) + 1) - 0.5) * width
    low = edges[0] if low_hz is None else checks.number("low_hz", low_hz)
    high = edges[-1] if high_hz is None else checks.number("high_hz", high_hz)
    # Centre + rate / 2 is half a bin past the last edge, and everyone means the whole span by it.
    if not edges[0] - width <= low < high <= edges[-1] + width:
        raise SettingsError(
            f"the band {low:.9g} to {high:.9g} Hz is empty or not within the span, "
            f"{edges[0]:.9g} to {edges[-1]:.9g} Hz"
        )
    edges = np.clip(edges, low, high)
    return edges, 10 ** (np.asarray(db, np.float64) / 10) * np.diff(edges)


def channel_power(
    freq_hz: Array,
    db: Array,
    rbw_hz: float,
    low_hz: float | None = None,
    high_hz: float | None = None,
) -> float:
    """The power in a band, in dB. For levels that are already per Hz, `rbw_hz` is 1."""
    power = _band_power(freq_hz, db, low_hz, high_hz)[1].sum() / rbw_hz
    return float(10 * np.log10(max(power, 1e-300)))


def occupied_bandwidth(
    freq_hz: Array,
    db: Array,
    fraction: float = 0.99,
    low_hz: float | None = None,
    high_hz: float | None = None,
) -> Band:
    """The band that holds `fraction` of the power, with the rest equally on each side."""
    outside = (1 - checks.number("fraction", fraction, 0.01, 0.999999)) / 2
    edges, power = _band_power(freq_hz, db, low_hz, high_hz)
    below = sums_below(power)
    return Band(*np.interp(np.array([outside, 1 - outside]) * below[-1], below, edges).tolist())


def adjacent_channel_ratio(
    freq_hz: Array, db: Array, center_hz: float, width_hz: float, spacing_hz: float | None = None
) -> tuple[float, float]:
    """The power of the lower and the upper neighbour, in dB relative to the channel's."""
    half = checks.positive("width_hz", width_hz, 0) / 2
    spacing = width_hz if spacing_hz is None else checks.positive("spacing_hz", spacing_hz, 0)
    lower, main, upper = (
        channel_power(freq_hz, db, 1, middle - half, middle + half)
        for middle in (center_hz - spacing, center_hz, center_hz + spacing)
    )
    return lower - main, upper - main


def noise_floor(db: Array, spectra: int = 1000) -> float:
    """The mean level of noise in one bin, from a trace that averages this many spectra.

    It is the median of the bins near the lowest fifth, so signals may fill most of the span. A
    receiver's stop bands are left out.
    """
    averages, db = max(spectra, 1), np.ravel(db)
    if len(db) >= _FEWEST_BINS and np.isfinite(db).all():
        floor = floor_of_trace(db, averages**-0.5)
        db = db[floor > np.percentile(floor, 75) - _ROLLED_OFF_DB]
    quiet = db[db <= np.percentile(db, 20) + 3 + 15 / np.sqrt(averages)]
    # The median of an average of few spectra is under its mean: by 1.6 dB for one.
    return float(np.median(quiet) - 30 * np.log10(1 - 1 / (9 * averages)))


def band_level(settings: Settings, db: Array, low_hz: float | None, high_hz: float | None) -> float:
    """The channel power. Levels over a reference are ratios, and those are averaged instead."""

    def summed(levels: Array) -> float:
        return channel_power(settings.freq_hz, levels, settings.level_bandwidth_hz, low_hz, high_hz)

    return summed(db) - (summed(np.zeros(len(db))) if settings.is_ratio else 0)
