"""Decides which of the things that touch a mask in one spectrum belong to which event.

Sets of zones (see kernels/watch.cl) are the bits of an int.
"""

from dataclasses import dataclass
from functools import reduce
from operator import or_

from .excursions import Excursion, Line

# With more quiet zones than this between them, two things are well apart.
_NEAR = 1
# In windows: how long a signal may take to show all of its band.
_UNFOLDING = 24
# In windows: for how long its zones are remembered at least. One that moves about gets longer.
_REMEMBERED, _REMEMBERED_IF_RESTLESS = 8, 128
_SKIRT_DB, _STRONGER_DB = 10, 6
_NOTHING = -1e9
LINE_BINS = 12
"""A carrier is over the mask in no more bins than this."""


def _around(zones: int) -> int:
    for _ in range(_NEAR + 1):
        zones |= zones << 1 | zones >> 1
    return zones


@dataclass(slots=True)
class Patch:
    """A run of zones that touch the mask."""

    first: int
    last: int
    peak: int
    level: float
    """Minus infinity if it is only within the hysteresis."""
    zones: int
    width: int
    """In bins, from the lowest that is over the mask to the highest."""

    @property
    def is_over(self) -> bool:
        return self.level > _NOTHING

    def is_in_skirt_of(self, other: "Patch", zones: int) -> bool:
        """Splatter that leaves the band at one end comes in at the other."""
        gap = max(self.first, other.first) - min(self.last, other.last)
        around = zones + min(self.first, other.first) - max(self.last, other.last)
        is_near = min(gap, around) <= other.last - other.first
        return is_near and self.level < other.level - _SKIRT_DB


@dataclass(eq=False, slots=True)
class Crossing:
    """An event in the making."""

    first: int
    seen: Excursion | None = None
    own: Excursion | None = None
    """The same without the carriers that it has covered, if there were any."""
    line: Line | None = None
    """What it has been while it was narrow and alone."""
    is_given: bool = False
    zones: int = 0
    peaks: int = 0
    level: float = _NOTHING
    """The highest so far."""
    visited: tuple[int, int, int] = 0, 0, 0
    """When it was last noted, with its zones in that period of time and in the one before."""
    width: int = 0
    """In bins, when it last had a patch to itself."""
    moves: int = 0
    """How often it has left all the zones that it had."""
    jumps: int = 0
    """How often it has appeared well apart from where it was."""
    part_of: "Crossing | None" = None
    """If it turns out to be brief."""

    @property
    def is_background(self) -> bool:
        """It was on from the start, or has been reported as going on."""
        return self.first == 0 or self.is_given

    @property
    def measured(self) -> Excursion | None:
        return self.own if self.own and self.own.high_bin >= 0 else self.seen

    def take_in(self, other: "Crossing") -> None:
        if other.seen:
            self.extend(other.seen, other.own)
        self.is_given, self.level = self.is_given or other.is_given, max(self.level, other.level)

    def extend(self, part: Excursion, own: Excursion | None = None) -> None:
        if own or self.own:
            before = self.own or self.seen
            self.own = before.joined(own or part) if before else own
        self.seen = self.seen.joined(part) if self.seen else part
        self.level = max(self.level, part.peak_dbfs)


class Crossings:
    """`reach` is how many spectra can see one edge of a signal."""

    def __init__(self, reach: int, zones: int) -> None:
        self._reach, self._zones = reach, zones
        self.open: list[Crossing] = []
        """The oldest is first."""
        self.owners: list[Crossing | None] = []
        """For each patch of the last step."""
        self.carriers: dict[int, Line] = {}
        """For each of those that covers another's carrier, that carrier."""
        self._now = self._touched = 0
        self._vacated = 0, 0
        """The last spectrum in which something ended, and its zones."""
        self._patches: list[Patch] = []
        self._held: dict[Crossing, tuple[int, int]] = {}
        """The zones and peaks of each that goes on through this step."""

    def step(self, now: int, patches: list[Patch]) -> list[Crossing]:
        """For a spectrum whose patches differ from those before it. Returns what has ended."""
        self._now, self._patches, self._held = now, patches, {}
        before, self.owners, self.carriers = list(self.open), [None] * len(patches), {}
        for crossing in before:
            if now - crossing.first > self._reach:
                self._remember(crossing, crossing.zones)
        for number in sorted(range(len(patches)), key=lambda number: -patches[number].level):
            patch, near = patches[number], _around(patches[number].zones)
            touching = [e for e in before if e.zones & near and not self._is_beside(patch, e)]
            if touching:
                owner = self._continued(patch, touching)
            elif patch.is_over or not patch.zones & self._touched:
                owner = self._begun(patch)
                owner.width = owner.width or patch.width
                self._hold(owner, patch.zones, 1 << patch.peak)
            else:
                continue
            if owner:
                self.owners[number], owner.level = owner, max(owner.level, patch.level)
                if now - owner.first >= self._reach:  # The click at its beginning tells nothing.
                    self._remember(owner, patch.zones)
        self._touched = sum(patch.zones for patch in patches)
        gone = [each for each in before if each not in self._held]
        ended = [each for each in gone if not self._has_moved(each)]
        self.open = [each for each in self.open if each in self._held and each.level > _NOTHING]
        for crossing in self.open:
            crossing.moves += bool(crossing.zones) and not crossing.zones & self._held[crossing][0]
            crossing.zones, crossing.peaks = self._held[crossing]
        if ended:
            self._vacated = now, reduce(or_, (each.zones for each in ended))
        return [each for each in ended if not self._was_a_part(each, ended)]

    def usual_zones(self, now: int) -> tuple[list[int], int]:
        """Where each open one has been lately, and until which spectrum that stands.

        While each shows there, and nothing shows elsewhere, there is nothing to decide. The list is
        empty if two of them meet.
        """
        self._now, periods = now, [self._period(each) for each in self.open]
        usual, taken = [self._remember(each, 0) for each in self.open], 0
        for zones in usual:
            if zones & taken:
                return [], now
            taken |= zones | zones << 1 | zones >> 1
        return usual, min(((now // each + 1) * each for each in periods), default=now)

    def stay(self, usual: list[int], passed: int, patches: list[Patch]) -> None:
        """Instead of steps within the usual zones. They had `passed`, and the last `patches`."""
        self._touched, pairs = (
            sum(p.zones for p in patches),
            list(zip(self.open, usual, strict=True)),
        )
        self.owners = [next(each for each, own in pairs if own & p.zones) for p in patches]
        self.carriers = {}
        for crossing, own in pairs:
            self._remember(crossing, passed & own)
            crossing.zones = self._touched & own
            crossing.peaks = sum(1 << patch.peak for patch in patches) & own

    def line_from(self, crossing: Crossing) -> int:
        """The spectrum from which it could be measured as a carrier, after its first clicks."""
        return crossing.first + _REMEMBERED * self._reach

    def _hold(self, crossing: Crossing, zones: int, peaks: int) -> None:
        before = self._held.get(crossing, (0, 0))
        self._held[crossing] = before[0] | zones, before[1] | peaks

    def _period(self, crossing: Crossing) -> int:
        return self._reach * (_REMEMBERED_IF_RESTLESS if crossing.moves > 1 else _REMEMBERED)

    def _remember(self, crossing: Crossing, zones: int) -> int:
        """Returns all the zones that it has had lately."""
        period, (then, own, earlier) = self._period(crossing), crossing.visited
        if passed := self._now // period - then // period:
            own, earlier = 0, own * (passed == 1)
        crossing.visited = self._now, own | zones, earlier
        return own | zones | earlier

    def _is_line(self, crossing: Crossing) -> bool:
        """A carrier or a DC spike."""
        is_narrow = crossing.width <= LINE_BINS and self._remember(crossing, 0).bit_count() <= 2
        return crossing.is_background and is_narrow and not self._is_unfolding(crossing)

    def _is_beside(self, patch: Patch, line: Crossing) -> bool:
        """A carrier is so narrow that one quiet zone sets another signal apart from it."""
        if patch.zones & line.zones or not self._is_line(line):
            return False
        return any(other.zones & line.zones for other in self._patches)

    def _band_of(self, crossing: Crossing) -> int:
        return _around(self._remember(crossing, 0) | crossing.zones)

    def _is_unfolding(self, crossing: Crossing) -> bool:
        return self._now - crossing.first <= _UNFOLDING * self._reach

    def _is_settled(self, crossing: Crossing) -> bool:
        """Whether it is known where it lies, so that what begins elsewhere is something else."""
        is_scattered = crossing.jumps > 1 and self._is_unfolding(crossing)
        return self._now - crossing.first > self._reach and not is_scattered

    def _new(self, part_of: Crossing | None) -> Crossing:
        self.open.append(Crossing(self._now, part_of=part_of))
        return self.open[-1]

    def _splatterer(self, patch: Patch) -> Crossing | None:
        """The one that has just spread, with this patch in its skirt."""
        for other, owner in zip(self._patches, self.owners, strict=True):
            has_spread = owner and other.zones & ~_around(owner.zones)
            if has_spread and patch.is_in_skirt_of(other, self._zones):
                return owner
        return None

    def _begun(self, patch: Patch) -> Crossing:
        """For a patch that is well apart from all that was in the spectrum before."""
        for crossing in reversed(self.open):
            is_other = self._outshines(patch.level, crossing) or self._is_beside(patch, crossing)
            if self._band_of(crossing) & patch.zones and not is_other:
                return crossing
        if source := self._splatterer(patch):
            return self._new(source) if self._is_settled(source) else source
        for crossing in self.open:
            if not self._is_settled(crossing):
                crossing.jumps += 1
                return crossing
        young = (each for each in reversed(self.open) if each.first and self._is_unfolding(each))
        return self._new(next(young, None))

    def _outshines(self, level: float, crossing: Crossing) -> bool:
        return self._is_settled(crossing) and level > crossing.level + _STRONGER_DB

    def _continued(self, patch: Patch, touching: list[Crossing]) -> Crossing | None:
        """A patch that covers several keeps them all going, and is measured for one."""
        peak, near = 1 << patch.peak, _around(patch.zones)
        inside = [each for each in touching if each.peaks & patch.zones]
        inside = inside or [each for each in touching if each.peaks & near]
        oldest = (inside or touching)[0]
        has_other_peak = not oldest.zones & peak and any(each.peaks & peak for each in inside)
        if not (inside and (has_other_peak or self._has_spread(patch, oldest))):
            inside = [oldest]
        elif len(inside) == 1 and self._is_settled(oldest):
            others = (each for each in self.open if each is not oldest)
            is_spread_by_another = self._splatterer(patch) not in (None, oldest) or any(
                not patch.zones & ~self._band_of(each) for each in others
            )
            if is_spread_by_another and _around(oldest.zones) & peak:
                self._hold(oldest, oldest.zones & near, oldest.peaks & near)
                return None
            if newcomer := self._on_top_of(oldest, patch):
                inside.append(newcomer)
        if len(inside) == 1:
            self._hold(oldest, patch.zones, peak)
            if oldest.peaks & near:
                oldest.width = patch.width
            return oldest
        owner = min(reversed(inside), key=lambda each: _distance(each.peaks, patch.peak))
        for each in inside:
            self._hold(each, each.zones & near, 0 if each is owner else each.peaks & near)
        self._hold(owner, peak, peak)
        if owner is not oldest and oldest.line and self._is_line(oldest):
            self.carriers[self._patches.index(patch)] = oldest.line
        return owner

    def _has_spread(self, patch: Patch, crossing: Crossing) -> bool:
        is_wider = self._is_line(crossing) and patch.width > crossing.width + LINE_BINS
        return bool(patch.zones & ~(crossing.zones if is_wider else _around(crossing.zones)))

    def _on_top_of(self, crossing: Crossing, patch: Patch) -> Crossing | None:
        """For a patch that has spread well beyond a crossing: a new one, unless that has grown."""
        is_elsewhere = not _around(crossing.zones) >> patch.peak & 1
        band = self._remember(crossing, 0) if self._is_line(crossing) else self._band_of(crossing)
        is_beyond = crossing.is_background and patch.is_over and patch.zones & ~band
        if not (is_beyond or (is_elsewhere and self._outshines(patch.level, crossing))):
            return None
        newcomer = self._new(None if self._outshines(patch.level, crossing) else crossing)
        newcomer.peaks = 1 << patch.peak
        return newcomer

    def _has_moved(self, crossing: Crossing) -> bool:
        """What ends just as something else begins goes on there, as FSK does."""
        least = max(self._now - self._reach - 1, crossing.first + 1)
        heirs = [each for each in self.open if each.first >= least and each in self._held]
        heirs = [each for each in heirs if not self._outshines(each.level, crossing)]
        if self._vacated[0] >= least - 1:  # What has only come back is no heir.
            heirs = [each for each in heirs if not self._held[each][0] & self._vacated[1]]
        for heir in heirs:
            crossing.take_in(heir)
            crossing.jumps += 1
            self._hold(crossing, *self._held.pop(heir))
            self.owners = [crossing if owner is heir else owner for owner in self.owners]
        return bool(heirs)

    def _was_a_part(self, crossing: Crossing, ended: list[Crossing]) -> bool:
        if self._now - crossing.first > self._reach + 1:
            return False
        whole = crossing.part_of
        if whole not in self.open and whole not in ended:
            whole = ended[0]  # What begins and ends at another's end is that one's click.
        if whole is None or whole is crossing:
            return False
        whole.take_in(crossing)
        if self._is_unfolding(whole):
            self._remember(whole, crossing.zones)
        return True


def _distance(zones: int, zone: int) -> int:
    return min((abs(at - zone) for at in range(zones.bit_length()) if zones >> at & 1), default=99)
