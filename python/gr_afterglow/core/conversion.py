"""The design of a down-conversion: a cascade of decimating filters, and an oscillator.

Each filter is a low-pass that has been moved to the wanted band, so no input sample is mixed. The
oscillator turns only the last one's outputs. Frequencies here are in turns for each input sample,
as exact fractions, so that no phase is lost however long the stream.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property

import numpy as np

from .framing import Framing
from .samples import Array

BANK = 8
"""A filter has a multiple of this many taps for each sample that it decimates by."""
# Of the Kaiser window. The least rejects by 105 dB, and more than the most is lost in float32.
_LEAST_BETA, _MOST_BETA = 10.85, 14.0
# A longer step would leave a GPU too few outputs to share among its work-items.
_LONGEST_STEP = 128
# Passing a sample from one filter to the next costs about as much as this many taps.
_HANDOVER = 24


def _beta(rows: int, transition: float) -> float:
    """Of the window whose main lobe is as wide as the transition, a share of the output rate."""
    return math.pi * math.sqrt(max((rows * transition / 2) ** 2 - 1, 0))


@dataclass(frozen=True)
class Filter(Framing):
    """The edges of its bands are shares of its output rate."""

    decimation: int
    flat_to: float
    stops_from: float

    @cached_property
    def rows(self) -> int:
        """Taps for each sample that it decimates by."""
        rows = BANK
        while _beta(rows, self.stops_from - self.flat_to) < _LEAST_BETA:
            rows += BANK
        return rows

    @property
    def length(self) -> int:
        return self.rows * self.decimation

    @property
    def hop(self) -> int:
        return self.decimation

    def taps(self, center: Fraction) -> Array:
        """What a window of samples is multiplied by. They are symmetric about `length / 2`."""
        beta = min(_beta(self.rows, self.stops_from - self.flat_to), _MOST_BETA)
        places = np.arange(self.length) - self.length // 2
        low_pass = np.sinc(places * (self.flat_to + self.stops_from) / self.decimation)
        low_pass *= np.kaiser(self.length + 1, beta)[:-1]
        low_pass[0] = 0
        return np.asarray(low_pass / low_pass.sum() * np.exp(-2j * np.pi * float(center) * places))


@cache
def cascade(decimation: int, flat_to: float, stops_from: float) -> tuple[Filter, ...]:
    """The cheapest filters that together have these edges."""
    if decimation == 1:  # There is nothing to stop. This one passes each sample as it is.
        return (Filter(1, 0, 1),)
    choices: list[tuple[Filter, ...]] = [(Filter(decimation, flat_to, stops_from),)]
    steps = [step for step in range(2, min(decimation, _LONGEST_STEP + 1)) if not decimation % step]
    if not steps and (step := _least_factor(decimation)) < decimation:
        steps = [step]
    if steps and decimation > _LONGEST_STEP:
        choices.clear()
    for step in steps:
        # An early filter stops only what would alias to where the last one gives a result.
        rest, used = decimation // step, min(stops_from, 1 - stops_from)
        first = Filter(step, flat_to / rest, 1 - used / rest)
        choices.append((first, *cascade(rest, flat_to, stops_from)))
    return min(choices, key=_cost)


def _least_factor(number: int) -> int:
    return next((n for n in range(2, math.isqrt(number) + 1) if not number % n), number)


def _cost(filters: tuple[Filter, ...]) -> float:
    cost = 0.0
    for each in reversed(filters):
        cost = each.rows + _HANDOVER + cost / each.decimation
    return cost


@dataclass(frozen=True)
class Conversion(Framing):
    """Each window of input gives one output, which is the signal at the window's middle."""

    filters: tuple[Filter, ...]
    center: Fraction
    """Of the band that the filters pass."""
    oscillator: Fraction
    """The frequency that becomes 0."""

    @property
    def length(self) -> int:
        length = 1
        for each in reversed(self.filters):
            length = each.samples_for(length)
        return length

    @property
    def hop(self) -> int:
        return math.prod(each.decimation for each in self.filters)

    @property
    def delay(self) -> int:
        """Input samples from a window's first to its middle."""
        delay = 0
        for each in reversed(self.filters):
            delay = delay * each.decimation + each.length // 2
        return delay

    def taps(self) -> list[Array]:
        center, found = self.center, []
        for each in self.filters:
            found.append(each.taps(center % 1))
            center *= each.decimation
        return found

    @property
    def step(self) -> Fraction:
        """The oscillator's turns from one output to the next."""
        return self.oscillator * self.hop % 1
