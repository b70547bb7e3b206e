"""A track is a signal in the making: the strokes that have been found to belong together."""

import math
from dataclasses import dataclass

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.scales import SLAB
from gr_afterglow.results.bands import sums_below

from .strokes import OFF, Stroke

# A long track keeps the spectra of this many slabs at each end, and sums of the rest.
_KEPT_SLABS, _MOST_SLABS = 32, 1024
_MOST_PARTS = 64
FAINT, FAINTEST = 12.0, 7.0
"""Signals with less clearness than these come and go."""
_SURE = 7.5
# A track's band is that of its strokes in this many spectra.
_RECENT = 4 * SLAB


@dataclass(frozen=True)
class Extent:
    """Its edges are in spectra: spectrum k stands for the time from k to k + 1."""

    first: float
    end: float
    level: float
    """The mean power while it is on."""


def _onset(series: Array, threshold: float, needed: float) -> int:
    """Page's test: where the first rise begins that gathers enough over the threshold."""
    sums = sums_below(series - threshold)
    gains = sums - np.minimum.accumulate(sums)
    reached = (gains >= min(needed, gains.max() / 2)).argmax()
    return min(int(sums[: reached + 1].argmin()), len(series) - 1)


def _eroded(flags: Array, reach: int) -> Array:
    """True where all within `reach` are. Nothing is, beyond the ends."""
    for _ in range(reach):
        inner = np.zeros(len(flags), bool)
        inner[1:-1] = flags[:-2] & flags[1:-1] & flags[2:]
        flags = inner
    return flags


class Track:
    def __init__(self, stroke: Stroke, origin: int) -> None:
        self.first, self.end = stroke.first, stroke.end
        self.hidden_until = stroke.end
        """It may go on unseen under a stronger signal until this spectrum."""
        self.origins = [origin, origin]
        """The sample at which spectrum 0 would begin, for its first spectrum and for its last."""
        self.energy = self.peak = self.highest = self.surety = 0.0
        self.slabs = self.shared = 0
        self.is_steady, self.is_dc, self.is_diffuse = False, stroke.is_dc, False
        self.was_always_on = False
        """Whether it is steady, and was on when its run began. Known once it is reported."""
        self.level, self.band, self.reach = 0.0, stroke.first_core, stroke.first_core
        self.span = stroke.first_core
        """All the bands that it has had."""
        self._home = stroke.first_core
        self.deviation, self.noise_density = stroke.deviation, stroke.noise_density
        """Of its strongest stroke."""
        self.report: tuple[int, int, float] | None = None
        """Its number, offset and time, once it has been reported."""
        self._strongest = self.weighted_level = self.on_sum = self.on_count = 0.0
        self.recent: list[tuple[int, tuple[int, int], float]] = []
        self._series: list[tuple[Array, Array]] = []
        self._profiles: list[tuple[int, Array]] = []
        self._kept_slabs, self._is_keyed = 0, (0, False)
        self.add(stroke)

    def add(self, stroke: Stroke) -> None:
        count, energy = len(stroke.excess), max(stroke.energy, 1e-30)
        self.energy += energy
        self.weighted_level += energy * stroke.level
        self.peak, self.highest = max(self.peak, stroke.peak), max(self.highest, stroke.highest)
        self.surety = max(self.surety, stroke.surety)
        if energy > self._strongest:
            self._strongest, self.is_steady = energy, stroke.is_steady
            self.deviation, self.noise_density = stroke.deviation, stroke.noise_density
            self.is_diffuse, self._home = stroke.is_diffuse, stroke.first_core
        self.slabs, self.shared = self.slabs + count, self.shared + stroke.shared
        if stroke.shared:
            self.reach = hull(self.reach, stroke.reach)
        if stroke.last_level > self.level * OFF:
            self.span = hull(self.span, hull(stroke.first_core, stroke.last_core))
            # Hidden for a while, it would else become the scrap.
            if not self.is_fringed_by(stroke.last_core, stroke.level):
                self._note([(stroke.end, stroke.last_core, stroke.last_level)])
        self._series.append(
            (np.arange(stroke.first_slab, stroke.first_slab + count), stroke.excess)
        )
        self._profiles.append((stroke.low, stroke.profile))
        self._kept_slabs += count
        self._judge()

    def _judge(self) -> None:
        self.usual_level = self.weighted_level / self.energy
        self.clearness = min(self.level, self.usual_level) / self.deviation * math.sqrt(SLAB)
        """How far it is over the noise of a slab, in standard deviations."""
        spectra = max(self.end - self.first, self.slabs * SLAB)
        self.is_sure = max(self.surety, self.energy / self.deviation / math.sqrt(spectra)) >= _SURE
        """Whether it is more than the noise beside a real signal."""

    def is_fringed_by(self, core: tuple[int, int], level: float) -> bool:
        """Whether it is steady, and that is weak and at its edge: another signal, or a click."""
        is_at_edge = -2 * gap_between(self._home, core) < width_of(core)
        return self.is_steady and 4 * level < self.level and is_at_edge

    def _note(self, endings: list[tuple[int, tuple[int, int], float]]) -> None:
        if not endings:
            return
        self.end = max(self.end, *(end for end, _, _ in endings))
        self.hidden_until = max(self.hidden_until, self.end)
        self.recent = [each for each in self.recent + endings if each[0] >= self.end - _RECENT]
        self.level = max(level for _, _, level in self.recent)
        cores = [core for _, core, level in self.recent if level > self.level / 10]
        self.band = min(low for low, _ in cores), max(high for _, high in cores)

    def take_in(self, other: "Track", in_turns: bool) -> None:
        """Makes another's measurements its own. `in_turns` if they were on at different times."""
        if other.first < self.first and not self.report:
            self.first, self.origins[0] = other.first, other.origins[0]
        self.energy += other.energy
        self.slabs, self.shared = self.slabs + other.slabs, self.shared + other.shared
        self.weighted_level += other.weighted_level
        counts = self.on_count, other.on_count
        self.on_sum += other.on_sum
        self.on_count = sum(counts) if in_turns else max(counts)
        self.peak, self.highest = max(self.peak, other.peak), max(self.highest, other.highest)
        self.surety, self.span = max(self.surety, other.surety), hull(self.span, other.span)
        self._series.append(other.series())
        self._profiles.append(other.profile())
        self._kept_slabs += len(self._series[-1][0])
        self._note([each for each in other.recent if not self.is_fringed_by(*each[1:])])
        self._judge()

    def tidy(self, reach: int) -> None:
        """Lets go of its block's arrays, and keeps its own size bounded."""
        if len(self._profiles) > _MOST_PARTS or self._kept_slabs > _MOST_SLABS:
            self._profiles = [self.profile()]
            slabs, series = self.series()
            if len(slabs) > 3 * _KEPT_SLABS:
                middle = slice(_KEPT_SLABS, -_KEPT_SLABS)
                values = series[middle].ravel()
                on = values[self._is_on(values, reach)]
                self.on_sum, self.on_count = self.on_sum + on.sum(), self.on_count + len(on)
                slabs, series = (np.delete(each, middle, axis=0) for each in (slabs, series))
            self._series, self._kept_slabs = [(slabs, series)], len(slabs)
        self._series = [
            (slabs, values if values.base is None else values.copy())
            for slabs, values in self._series
        ]
        self._profiles = [
            (low, values if values.base is None else values.copy())
            for low, values in self._profiles
        ]

    def series(self) -> tuple[Array, Array]:
        """The slabs in which it was seen, and the power of each of their spectra."""
        if len(self._series) > 1:
            slabs, rows = (np.concatenate(parts) for parts in zip(*self._series, strict=True))
            if not (slabs[1:] > slabs[:-1]).all():
                order = slabs.argsort(kind="stable")
                slabs = slabs[order]
                firsts = np.flatnonzero(np.append(True, slabs[1:] > slabs[:-1]))
                slabs, rows = slabs[firsts], np.add.reduceat(rows[order], firsts)
            self._series = [(slabs, rows)]
        return self._series[0]

    def profile(self) -> tuple[int, Array]:
        """Its lowest bin, and the energy of each from there on."""
        low = min(first for first, _ in self._profiles)
        profile = np.zeros(max(first + len(values) for first, values in self._profiles) - low)
        for first, values in self._profiles:
            profile[first - low : first - low + len(values)] += values
        return low, profile

    @property
    def is_keyed(self) -> bool:
        """Whether its power varies much more than a carrier's does."""
        if self._is_keyed[0] != self.slabs:
            series, has_gaps = self.series()[1], self.slabs * SLAB < 0.9 * (self.end - self.first)
            self._is_keyed = self.slabs, bool(has_gaps or series.var() > 0.05 * series.mean() ** 2)
        return self._is_keyed[1]

    def _is_on(self, series: Array, reach: int) -> Array:
        """Without the spectra that straddle an edge. A dip of one or two spectra is no gap."""
        level = self.usual_level
        is_low = series < min(level / 4, max(level * OFF, 2 * self.deviation))
        if level < 3 * self.deviation:
            is_low[:] = False
        elif level < 100 * self.deviation and is_low.any():
            is_low = ~_eroded(~_eroded(is_low, 1), 1) & is_low
        return _eroded(~is_low, reach)

    def extent(self, reach: int) -> Extent:
        """`reach` is how many spectra on each side see a part of the same samples."""
        slabs, rows = self.series()
        series, level = rows.ravel(), self.usual_level
        threshold = min(level / 3, max(level * OFF, 4 * self.deviation))
        first = _onset(series, threshold, 6 * self.deviation)
        last = max(len(series) - 1 - _onset(series[::-1], threshold, 6 * self.deviation), first)
        inside = series[first : last + 1]
        on = inside[self._is_on(inside, reach)]
        count = self.on_count + len(on)
        level = max((self.on_sum + on.sum()) / count if count else inside.max(), 1e-30)
        late, early = (1 - min(max(float(series[at] / level), 0), 1) for at in (first, last))
        begin, end = (int(slabs[at // SLAB]) * SLAB + at % SLAB for at in (first, last))
        return Extent(begin + late, max(end + 1 - early, begin + 1), level)


def hull(one: tuple[int, int], other: tuple[int, int]) -> tuple[int, int]:
    return min(one[0], other[0]), max(one[1], other[1])


def gap_between(one: tuple[int, int], other: tuple[int, int]) -> int:
    """In bins. It is under 0 if they overlap."""
    return max(one[0], other[0]) - min(one[1], other[1])


def width_of(band: tuple[int, int]) -> int:
    return band[1] - band[0]
