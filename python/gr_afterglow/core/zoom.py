"""Which band a zoom shows, and how it is brought down.

The FFT has twice as many points as there are bins. It covers the band and as much again, where the
filters roll off and aliases land, and only the band is kept. So every bin is flat and clean.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

from .conversion import Conversion, cascade
from .errors import SettingsConflict

MOST_ZOOM = 2**25
# The last bin's middle is one bin short of the band's edge, and must still reach the span's.
_MARGIN = 32 / 31
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Zoom:
    center_hz: float
    span_hz: float
    """What the bins cover."""
    conversion: Conversion


def _has_small_factors(number: int) -> bool:
    return pow(2 * 3 * 5 * 7, 64, number) == 0


def _decimation(samp_rate: float, span: float) -> int:
    decimation = max(1, math.floor(samp_rate / (2 * span * _MARGIN)))
    while not _has_small_factors(decimation):
        decimation -= 1
    return decimation + 1 if samp_rate / decimation > 4 * span else decimation


def centred_within(band: tuple[float, float], center: float, span: float) -> float:
    """The nearest centre that keeps the span inside the band."""
    return min(max(center, band[0] + span / 2), band[1] - span / 2)


def zoom_fault(band: tuple[float, float], center: float | None, span: float, rate: float) -> str:
    """Why this zoom cannot be had from this band, or ''."""
    low, high = band
    slack = _ROUNDING * rate + 4 * math.ulp(high)
    if span > high - low + slack:
        return f"zoom_span {span:.12g} Hz is wider than the input's band, {high - low:.12g} Hz"
    if span < rate / MOST_ZOOM:
        return f"zoom_span must be at least {rate / MOST_ZOOM:.6g} Hz at this rate, not {span:g}"
    if center is not None and abs(centred_within(band, center, span) - center) > slack:
        return (
            f"zoom_center {center:.12g} Hz with zoom_span {span:.12g} Hz is not within the input's "
            f"band, {low:.12g} to {high:.12g} Hz; zoom_center is absolute, not an offset"
            + (", so give center_freq too" if low in (0, -high) else "")
        )
    return ""


def plan_zoom(
    band: tuple[float, float], center: float | None, span: float, center_freq: float, rate: float
) -> Zoom | None:
    """None if the plain FFT's bins will do, since they cover no more than twice the span."""
    if fault := zoom_fault(band, center, span, rate):
        raise SettingsConflict(fault)
    if 2 * span >= rate and band[0] < center_freq:
        return None
    decimation = _decimation(rate, span)
    covered = rate / (2 * decimation)
    # Past an edge of the input, bins would show what is at the other edge.
    center = centred_within(band, center_freq if center is None else center, covered)
    turns = (Fraction(center) - Fraction(center_freq)) / Fraction(rate)
    # The band's lower edge becomes 0 Hz, so that the band is the first half of the FFT.
    edge = turns - Fraction(1, 4 * decimation)
    return Zoom(center, covered, Conversion(cascade(decimation, 0.25, 0.75), turns, edge))
