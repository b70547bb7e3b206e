"""A signal's band, from its power in each bin."""

import numpy as np

from gr_afterglow.core.samples import Array

_OUTSIDE = 0.005


def sums_below(values: Array) -> Array:
    """Place k has the sum of the first k values."""
    sums = np.zeros(len(values) + 1)
    values.cumsum(out=sums[1:])
    return sums


def occupied(low: int, profile: Array, noise: float) -> tuple[float, float]:
    """The positions on the axis between which 99% of the energy lies.

    Bins with less than `noise` are left out: they were seen only because they happened to be high.
    """
    counted = np.where(profile >= min(noise, profile.max() / 8), profile, 0)
    below = sums_below(np.maximum(counted, 1e-40))
    edges = np.interp(np.array([_OUTSIDE, 1 - _OUTSIDE]) * below[-1], below, np.arange(len(below)))
    return float(edges[0]) + low - 0.5, float(edges[1]) + low - 0.5


def own_width(width: float, noise_bins: float) -> float:
    """In bins, without what the window adds. A tone's is the resolution bandwidth."""
    return max(max(width**2 - (2.2 * noise_bins) ** 2, 0) ** 0.5, noise_bins)
