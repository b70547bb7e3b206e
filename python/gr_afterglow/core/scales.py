"""The sizes at which the detector averages, and how far noise strays at each.

Overlapping spectra and neighbouring bins are not independent. All here follows from the window.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from .samples import Array
from .settings.analysis import Settings
from .tapers import weights

SLAB = 8
"""Spectra that are averaged before any test."""
TILE = 8
"""Slabs that are averaged for the tests of weak signals."""
WIDTHS = (1, 4, 16, 64)
"""Bins that are averaged."""
# A bound on the chance that noise passes one test. The true chance is some twenty times less.
_FALSE_ALARM = 1e-9
_STEPS = np.linspace(0.002, 0.998, 250)[:, None]


def _eigenvalues(correlation: Array) -> Array:
    places = np.arange(len(correlation))
    return np.maximum(np.linalg.eigvalsh(correlation[abs(places[:, None] - places)]), 0)


def rarely_over(shares: Array, chance: float) -> float:
    """A level that a sum of exponential variables with these means passes less often (Chernoff)."""
    shares = shares[shares > shares.max() / 1000]
    tilt = _STEPS / shares.max()
    return float(np.min((-np.log1p(-tilt * shares).sum(axis=1) - math.log(chance)) / tilt[:, 0]))


@dataclass(frozen=True, eq=False)
class Scales:
    taps: Array
    points: int
    hop: int

    @cached_property
    def _in_frequency(self) -> Array:
        """The correlation of two bins' amplitudes, by their distance."""
        places = (np.arange(len(self.taps)) - len(self.taps) / 2) / self.points
        shares = self.taps**2 / np.sum(self.taps**2)
        return np.array([shares @ np.cos(2 * np.pi * k * places) for k in range(WIDTHS[-1])])

    @cached_property
    def _in_time(self) -> Array:
        taps = self.taps
        shifted = [taps[k * self.hop :] for k in range(SLAB * TILE)]
        return np.array([each @ taps[: len(each)] / (taps @ taps) for each in shifted])

    def _shares(self, spectra: int, bins: int) -> Array:
        """Noise's mean over such a patch is a sum of independent parts of these sizes."""
        both = np.outer(
            _eigenvalues(self._in_time[:spectra]), _eigenvalues(self._in_frequency[:bins])
        )
        return np.asarray(both.ravel() / both.sum())

    def deviation(self, spectra: int, bins: int = 1) -> float:
        """The standard deviation of noise's mean over many spectra and bins, as a share of it."""
        return math.sqrt(self.time_spread / spectra * min(self.bin_spread / bins, 1))

    @cached_property
    def bin_spread(self) -> float:
        """So many neighbouring bins tell as much as one independent one."""
        return float(2 * np.sum(self._in_frequency**2) - 1)

    @cached_property
    def time_spread(self) -> float:
        """The same for spectra."""
        return float(2 * np.sum(self._in_time**2) - 1)

    @cached_property
    def slab_spread(self) -> float:
        """Noise's sum over n bins of a slab, in floors, has a variance of n times this."""
        return self.bin_spread * self.deviation(SLAB) ** 2

    @cached_property
    def noise_bins(self) -> float:
        """A signal's power is the sum of its bins, divided by this."""
        return self.points * float(self.taps @ self.taps)

    @cached_property
    def limits(self) -> Array:
        """Ratios to the floor: a row for a slab and one for a tile, with each of `WIDTHS`."""
        return np.array(
            [
                [rarely_over(self._shares(spectra, bins), _FALSE_ALARM) for bins in WIDTHS]
                for spectra in (SLAB, SLAB * TILE)
            ]
        )

    @cached_property
    def quiet_reach(self) -> tuple[float, ...]:
        """See quiet_levels in kernels/slabs.cl."""
        slab, tile = self.deviation(SLAB), self.deviation(SLAB * TILE)
        return (
            math.exp(3.8 * slab),
            math.exp(2.3 * slab),
            math.exp(3.2 * tile),
            math.exp(2.4 * tile),
        )


def scales_of(settings: Settings) -> Scales:
    return _scales(settings.shape_of_taps, settings.points, settings.fft_hop)


@lru_cache(16)
def _scales(shape_of_taps: tuple[Any, int, float, int], points: int, hop: int) -> Scales:
    return Scales(weights(*shape_of_taps), points, hop)
