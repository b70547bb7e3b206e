"""The tunings of a sweep, and the bins that each gives."""

import math

import numpy as np

from .samples import Array
from .settings.sweep import SweepSettings
from .stitching import Cuts, stitch_tunings


class SweepPlan:
    """Tunings come in pairs, one side's width apart, which fill each other's centres.

    sides:    | 0 | 1 | 0 | 1 | 2 | 3 | 2 | 3 |
    centres:        0   1           2   3
    """

    def __init__(self, settings: SweepSettings) -> None:
        size, bins = settings.fft_size, settings.bins
        self.side = side = settings.side_bins
        pairs, rest = divmod(math.ceil(bins / side), 4)
        numbers = np.arange(2 * pairs + min(rest, 2))
        self.center_bins: Array = (numbers // 2 * 4 + numbers % 2) * side + 3 * side // 2
        self.centers_hz: list[float] = settings.axis.hz_at(self.center_bins).tolist()
        lows, highs = (np.clip(self.center_bins + 3 * side // 2 * way, 0, bins) for way in (-1, 1))
        sides = np.full(len(numbers), side)
        cuts = stitch_tunings(lows, highs, self.center_bins, sides, sides // 2)
        self.cuts = Cuts(cuts.source, cuts.low.astype(int), cuts.high.astype(int))
        """In bins of the panorama."""
        self.columns: Array = self.cuts.low - self.center_bins[cuts.source] + size // 2
        """Where each cut begins in its tuning's own spectrum."""
        self._highest_so_far = np.maximum.accumulate(cuts.source)

    def __len__(self) -> int:
        return len(self.centers_hz)

    def cuts_before(self, tuning: int) -> int:
        """How many cuts, from the lowest on, need no tuning from this one up."""
        return int(self._highest_so_far.searchsorted(tuning))
