"""Decides which of the things that touch a mask in one spectrum belong to which event.

Sets of zones (see kernels/watch.cl) are the bits of an int.
"""

from dataclasses import dataclass

from .excursions import Excursion

# With more quiet zones than this between them, two things are well apart.
_NEAR = 1
# In windows: how long a signal may take to show all of its band, and how long that is remembered.
_UNFOLDING, _REMEMBERED = 24, 128
_SKIRT_DB, _STRONGER_DB = 10, 6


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

    @property
    def is_over(self) -> bool:
        return self.level > -1e9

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
    is_given: bool = False
    zones: int = 0
    peaks: int = 0
    level: float = -1e9
    """The highest so far."""
    visited: tuple[int, int, int] = 0, 0, 0
    """The number of a period of time, with its zones in that period and in the one before."""
    jumps: int = 0
    """How often it has appeared well apart from where it was."""
    part_of: "Crossing | None" = None
    """If it turns out to be brief."""

    def take_in(self, other: "Crossing") -> None:
        if other.seen:
            self.extend(other.seen)
        self.is_given, self.level = self.is_given or other.is_given, max(self.level, other.level)

    def extend(self, part: Excursion) -> None:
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
        self._now = self._touched = 0
        self._patches: list[Patch] = []
        self._held: dict[Crossing, tuple[int, int]] = {}
        """The zones and peaks of each that goes on through this step."""

    def step(self, now: int, patches: list[Patch]) -> list[Crossing]:
        """For a spectrum whose patches differ from those before it. Returns what has ended."""
        self._now, self._patches, self._held = now, patches, {}
        before, self.owners = list(self.open), [None] * len(patches)
        for crossing in before:
            if now - crossing.first > self._reach:
                self._remember(crossing, crossing.zones)
        for number in sorted(range(len(patches)), key=lambda number: -patches[number].level):
            patch, near = patches[number], _around(patches[number].zones)
            if touching := [each for each in before if each.zones & near]:
                owner = self._continued(patch, touching)
            elif patch.is_over or not patch.zones & self._touched:
                owner = self._begun(patch)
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
        self.open = [each for each in self.open if each in self._held and each.level > -1e9]
        for crossing in self.open:
            crossing.zones, crossing.peaks = self._held[crossing]
        return [each for each in ended if not self._was_a_part(each, ended)]

    def usual_zones(self, now: int) -> tuple[list[int], int]:
        """Where each open one has been lately, and until which spectrum that stands.

        While each shows there, and nothing shows elsewhere, there is nothing to decide. The list is
        empty if two of them meet.
        """
        self._now, period = now, _REMEMBERED * self._reach
        usual, taken = [self._remember(each, 0) for each in self.open], 0
        for zones in usual:
            if zones & taken:
                return [], now
            taken |= zones | zones << 1 | zones >> 1
        return usual, (now // period + 1) * period

    def stay(self, usual: list[int], passed: int, patches: list[Patch]) -> None:
        """Instead of steps within the usual zones. They had `passed`, and the last `patches`."""
        self._touched, pairs = (
            sum(p.zones for p in patches),
            list(zip(self.open, usual, strict=True)),
        )
        self.owners = [next(each for each, own in pairs if own & p.zones) for p in patches]
        for crossing, own in pairs:
            self._remember(crossing, passed & own)
            crossing.zones = self._touched & own
            crossing.peaks = sum(1 << patch.peak for patch in patches) & own

    def _hold(self, crossing: Crossing, zones: int, peaks: int) -> None:
        before = self._held.get(crossing, (0, 0))
        self._held[crossing] = before[0] | zones, before[1] | peaks

    def _remember(self, crossing: Crossing, zones: int) -> int:
        """Returns all the zones that it has had lately."""
        period = self._now // (_REMEMBERED * self._reach)
        then, own, earlier = crossing.visited
        if period != then:
            own, earlier = 0, own * (period == then + 1)
        crossing.visited = period, own | zones, earlier
        return own | zones | earlier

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
        for other, owner in zip(self._patches, self.owners, strict=True):
            if owner and patch.is_in_skirt_of(other, self._zones):
                return owner
        return None

    def _begun(self, patch: Patch) -> Crossing:
        """For a patch that is well apart from all that was in the spectrum before."""
        for crossing in reversed(self.open):
            if self._band_of(crossing) & patch.zones and not self._outshines(patch, crossing):
                return crossing
        if source := self._splatterer(patch):
            return self._new(source) if self._is_settled(source) else source
        for crossing in self.open:
            if not self._is_settled(crossing):
                crossing.jumps += 1
                return crossing
        young = (each for each in reversed(self.open) if each.first and self._is_unfolding(each))
        return self._new(next(young, None))

    def _outshines(self, patch: Patch, crossing: Crossing) -> bool:
        return self._is_settled(crossing) and patch.level > crossing.level + _STRONGER_DB

    def _continued(self, patch: Patch, touching: list[Crossing]) -> Crossing | None:
        """A patch that covers several keeps them all going, and is measured for one."""
        peak, near = 1 << patch.peak, _around(patch.zones)
        inside = [each for each in touching if each.peaks & near]
        oldest = (inside or touching)[0]
        if not (inside and patch.zones & ~_around(oldest.zones)):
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
            return oldest
        owner = min(reversed(inside), key=lambda each: _distance(each.peaks, patch.peak))
        for each in inside:
            self._hold(each, each.zones & near, 0 if each is owner else each.peaks & near)
        self._hold(owner, peak, peak)
        return owner

    def _on_top_of(self, crossing: Crossing, patch: Patch) -> Crossing | None:
        """For a patch that has spread well beyond a crossing: a new one, unless that has grown."""
        is_elsewhere = not _around(crossing.zones) >> patch.peak & 1
        is_background = crossing.first == 0 or crossing.is_given
        is_beyond = is_background and patch.is_over and patch.zones & ~self._band_of(crossing)
        if not (is_beyond or (is_elsewhere and self._outshines(patch, crossing))):
            return None
        newcomer = self._new(None if self._outshines(patch, crossing) else crossing)
        newcomer.peaks = 1 << patch.peak
        return newcomer

    def _has_moved(self, crossing: Crossing) -> bool:
        """What ends just as something else begins goes on there, as FSK does."""
        least = max(self._now - self._reach - 1, crossing.first + 1)
        heirs = [each for each in self.open if each.first >= least and each in self._held]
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
