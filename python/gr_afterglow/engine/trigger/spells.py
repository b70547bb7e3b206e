"""Sums up a batch's sightings by spells: runs of spectra that touch a mask in the same zones."""

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.opencl.ops.watch import Sightings

from .crossings import LINE_BINS, Patch
from .excursions import NO_BIN, RISE_DB, Excursion, Line, summary

# For no more than these, plain Python is faster than numpy.
_FEW_SPECTRA = 16
# How far noise, or a weaker signal, may move a carrier's strongest bin and raise it.
_WANDER_BINS, _WANDER_DB = 2, 6


class Spells:
    """`origin` numbers the batch's first spectrum. There must be a sighting."""

    def __init__(self, seen: Sightings, origin: int, zone_bins: int) -> None:
        bits = np.uint64(1) << np.stack([seen.first_zone, seen.last_zone]).astype(np.uint64)
        self._origin = origin
        self._seen, self._zones = seen, bits[1] - bits[0] + bits[1]
        starts = np.flatnonzero(np.diff(seen.index, prepend=-1))
        shapes = np.add.reduceat(np.stack([self._zones, self._zones * seen.over]), starts, axis=1)
        differs = (np.diff(seen.index[starts]) != 1) | np.diff(shapes).any(axis=0)
        heads = np.flatnonzero(np.append(True, differs))
        firsts = seen.index[starts[heads]] + origin
        self.firsts: list[int] = firsts.tolist()
        self.ends: list[int] = (firsts + np.diff(heads, append=len(starts))).tolist()
        self.zones, self.over = shapes[:, heads].tolist()
        """For each, the zones that touch the mask, and those of its patches that are over it."""
        self._begins = [*starts[heads].tolist(), len(seen.index)]
        self._counts = np.diff(starts, append=len(seen.index))[heads].tolist()
        middle = (seen.first_zone + seen.last_zone) // 2
        self._places = np.column_stack(
            [
                seen.first_zone,
                seen.last_zone,
                np.where(seen.over, seen.peak_bin // zone_bins, middle),
                np.where(seen.over, seen.low_bin, NO_BIN),
                np.where(seen.over, seen.high_bin, -1),
                seen.peak_bin,
            ]
        )
        self._levels = np.where(seen.over, seen.peak_dbfs, -np.inf)

    def _rows(self, spell: int, spectra: int) -> list[tuple[list[int], float]]:
        own = slice(self._begins[spell], self._begins[spell] + spectra * self._counts[spell])
        return list(zip(self._places[own].tolist(), self._levels[own].tolist(), strict=True))

    def patches(self, spell: int) -> list[Patch]:
        """Those of its first spectrum."""
        return [
            Patch(first, last, peak, level, (2 << last) - (1 << first), max(high - low + 1, 0))
            for (first, last, peak, low, high, _), level in self._rows(spell, 1)
        ]

    def parts(self, spell: int, end: int) -> list[Excursion]:
        """For each patch, what it has before the spectrum `end`."""
        first, begin, count = self.firsts[spell], self._begins[spell], self._counts[spell]
        if end - first > _FEW_SPECTRA:
            own = np.arange(begin, begin + (end - first) * count)
            return [summary(self._seen, own[n::count], first, end) for n in range(count)]
        rows = [
            (low, high, (level, peak))
            for (*_, low, high, peak), level in self._rows(spell, end - first)
        ]
        columns = (zip(*rows[n::count], strict=True) for n in range(count))
        return [Excursion(first, end, min(low), max(high), *max(top)) for low, high, top in columns]

    def beside(self, carrier: Line, patch: int, spell: int, end: int) -> Excursion:
        """One of `parts`, without a carrier in the spectra in which that is the strongest."""
        first, count, seen = self.firsts[spell], self._counts[spell], self._seen
        own = self._begins[spell] + patch + count * np.arange(end - first)
        is_carrier = abs(seen.peak_bin[own] - carrier.peak_bin) <= _WANDER_BINS
        is_carrier &= seen.peak_dbfs[own] < carrier.peak_dbfs + _WANDER_DB
        assert seen.others
        under = own[is_carrier & seen.others.over[own]]
        # The other zones lack all of the carrier's, but an edge that is too far out is not its own.
        lows, highs, reach = (
            seen.low_bin[under],
            seen.high_bin[under],
            LINE_BINS // 2 + _WANDER_BINS,
        )
        low = int(lows[lows < carrier.peak_bin - reach].min(initial=NO_BIN))
        high = int(highs[highs > carrier.peak_bin + reach].max(initial=-1))
        weaker = summary(seen.others, under, first, end).joined(Excursion(first, end, low, high))
        return weaker.joined(summary(seen, own[~is_carrier], first, end))

    def within(self, zones: int, spell: int, stop: int) -> Excursion:
        """All that some spells have in these zones."""
        own = self._sightings_in(zones, spell, stop)
        return summary(self._seen, own, self.firsts[spell], self.ends[stop - 1])

    def line(self, zones: int, spell: int, stop: int, since: int) -> Line | None:
        """From the spectra, from `since` on, in which these zones have just one narrow patch."""
        seen, own = self._seen, self._sightings_in(zones, spell, stop)
        spectra = seen.index[own] + self._origin
        is_line = seen.over[own] & (seen.high_bin[own] - seen.low_bin[own] < LINE_BINS)
        is_apart = spectra[1:] != spectra[:-1]
        is_line[1:] &= is_apart
        is_line[:-1] &= is_apart
        is_line &= spectra >= since
        own, spectra = own[is_line], spectra[is_line]
        if not len(own):
            return None
        levels = seen.peak_dbfs[own] - RISE_DB * spectra
        least = levels.min()
        return Line(
            (float(least), int(seen.peak_bin[own[levels == least]].min())), int(spectra[-1])
        )

    def _sightings_in(self, zones: int, spell: int, stop: int) -> Array:
        own: Array = np.arange(self._begins[spell], self._begins[stop])
        return np.asarray(own[self._zones[own] & np.uint64(zones) > 0])
