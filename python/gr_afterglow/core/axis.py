"""The frequency axis: the one place that turns bins into hertz, and back."""

import math
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from .samples import Array

_Values = TypeVar("_Values", float, Array)


@dataclass(frozen=True)
class Axis:
    """Bin k has its middle at position k, and covers k - 0.5 to k + 0.5."""

    center_freq: float
    span_hz: float
    bins: int

    @property
    def center_bin(self) -> int:
        return self.bins // 2

    @property
    def bin_hz(self) -> float:
        """From one bin to the next."""
        return self.span_hz / self.bins

    @property
    def decimals(self) -> int:
        """Of a frequency in Hz, enough for a tenth of a bin."""
        return max(0, math.ceil(1 - math.log10(self.bin_hz)))

    @property
    def freq_hz(self) -> Array:
        """The middle of each bin."""
        return self.hz_at(np.arange(self.bins))

    @property
    def edges_hz(self) -> tuple[float, float]:
        """The outer edges of the first bin and the last."""
        return self.hz_at(-0.5), self.hz_at(self.bins - 0.5)

    def hz_at(self, position: _Values) -> _Values:
        return self.center_freq + (position - self.center_bin) * self.bin_hz

    def position_of(self, hz: float) -> float:
        return (hz - self.center_freq) / self.bin_hz + self.center_bin

    def cells(self, low_hz: float, high_hz: float) -> tuple[float, float]:
        """A band in the terms of an image, where bin k covers k to k + 1."""
        return self.position_of(low_hz) + 0.5, self.position_of(high_hz) + 0.5

    def touching(self, low_hz: float, high_hz: float) -> Array:
        """For each bin, whether any of it is in a band."""
        half = self.bin_hz / 2
        return np.asarray((self.freq_hz + half > low_hz) & (self.freq_hz - half <= high_hz))
