"""From the spectra that touched a mask, to excursions. Several can be open at a time."""

from functools import reduce
from operator import or_

from gr_afterglow.opencl.ops.watch import Sightings, zones_of

from .crossings import LINE_BINS, Crossing, Crossings, Patch
from .excursions import Excursion, Found
from .spells import Spells

_Shape = tuple[int, int]
"""As `Spells` has them: the zones that touch the mask, and those that are over it."""


class MaskFinder:
    """For an unbroken run of spectra, however that comes cut into batches.

    An excursion that reaches `longest` spectra is given out then, as ongoing, and not again.
    """

    def __init__(self, longest: int | None, bins: int, reach: int) -> None:
        self._longest, self._zone_bins = longest, bins // zones_of(bins)
        self._crossings = Crossings(reach, zones_of(bins))
        self.settled = 0
        """The number of spectra so far."""
        self._shape: _Shape = 0, 0
        self._reached = 0
        """The end of the spectra of that shape."""
        self._found: Found = []

    @property
    def undecided_from(self) -> int:
        """No excursion still to be given out begins before this spectrum."""
        firsts = (each.first for each in self._crossings.open if not each.is_given)
        return min(firsts, default=self.settled)

    @property
    def has_open(self) -> bool:
        return self.undecided_from < self.settled

    def add(self, seen: Sightings) -> Found:
        """The excursions that this batch decides."""
        if len(seen.index):
            self._add_spells(Spells(seen, self.settled, self._zone_bins))
        self.settled += seen.spectra
        self._be_quiet_until(self.settled)
        found, self._found = self._found, []
        return found

    def cut_short(self, shortest: int, is_over: bool) -> Found:
        """Gives out what is open as far as it has come, if that is `shortest` spectra or more."""
        found = []
        for crossing in self._crossings.open:
            seen = crossing.measured
            if seen and not crossing.is_given and seen.end - seen.first >= shortest:
                crossing.is_given = True
                found.append((seen, True))
        return found

    def _be_quiet_until(self, spectrum: int) -> None:
        if self._reached < spectrum and self._shape[0]:
            self._step(self._reached, (0, 0), [])

    def _step(self, now: int, shape: _Shape, patches: list[Patch]) -> None:
        self._shape, ended = shape, self._crossings.step(now, patches)
        self._found += [(e.measured, False) for e in ended if e.measured and not e.is_given]

    def _add_spells(self, spells: Spells) -> None:
        at = 0
        while at < len(spells.firsts):
            first, shape = spells.firsts[at], (spells.zones[at], spells.over[at])
            self._be_quiet_until(first)
            if shape != self._shape:
                usual, stop = self._calm_from(spells, at)
                for crossing, zones in zip(self._crossings.open, usual, strict=False):
                    if stop - 1 > at:
                        crossing.extend(spells.within(zones, at, stop - 1))
                        self._follow_line(crossing, zones, spells, at, stop - 1)
                if stop > at:
                    passed, at = reduce(or_, spells.zones[at:stop]), stop - 1
                    self._shape = spells.zones[at], spells.over[at]
                    self._crossings.stay(usual, passed, spells.patches(at))
                else:
                    self._step(first, shape, spells.patches(at))
            self._measure(spells, at)
            at += 1

    def _calm_from(self, spells: Spells, at: int) -> tuple[list[int], int]:
        """The usual zones, and the end of the spells that keep to those.

        A signal that is barely over the mask changes in every spectrum, and steps would be slow.
        """
        usual, until = self._crossings.usual_zones(spells.firsts[at])
        elsewhere, reached, stop = ~sum(usual), spells.firsts[at], at
        due = min((due for due, _ in self._dues()), default=until)
        while usual and stop < len(spells.firsts) and spells.firsts[stop] == reached < until:
            zones, reached = spells.zones[stop], spells.ends[stop]
            if zones & elsewhere or not all(zones & own for own in usual):
                break
            stop += 1
            if reached >= due:
                break
        return usual, stop

    def _dues(self) -> list[tuple[int, Crossing]]:
        """When each is to be given out, though it goes on."""
        waiting = [each for each in self._crossings.open if not each.is_given]
        return [(each.first + self._longest, each) for each in waiting] if self._longest else []

    def _measure(self, spells: Spells, at: int) -> None:
        self._reached = end = spells.ends[at]
        for due, crossing in self._dues():
            if due <= end:
                self._extend([crossing], spells, at, max(due, spells.firsts[at] + 1))
                assert crossing.measured
                self._found.append((crossing.measured, True))
                crossing.is_given = True
        self._extend(self._crossings.open, spells, at, end)
        for crossing in self._crossings.open:
            if crossing in self._crossings.owners:
                self._follow_line(crossing, crossing.zones, spells, at, at + 1)

    def _follow_line(
        self, crossing: Crossing, zones: int, spells: Spells, at: int, stop: int
    ) -> None:
        since = self._crossings.line_from(crossing)
        could_be_one = crossing.width <= LINE_BINS and spells.ends[stop - 1] > since
        if could_be_one and (line := spells.line(zones, at, stop, since)):
            crossing.line = line.joined(crossing.line or line)

    def _extend(self, crossings: list[Crossing], spells: Spells, at: int, end: int) -> None:
        """One that is covered by another goes on, with nothing new measured."""
        parts, owners = spells.parts(at, end), self._crossings.owners
        carriers = self._crossings.carriers.items()
        beside = {patch: spells.beside(carrier, patch, at, end) for patch, carrier in carriers}
        for crossing in crossings:
            patches = [patch for patch, owner in enumerate(owners) if owner is crossing]
            for patch in patches:
                crossing.extend(parts[patch], beside.get(patch))
            if not patches:
                crossing.extend(Excursion(spells.firsts[at], end))
