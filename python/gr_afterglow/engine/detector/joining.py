"""Decides which strokes are one signal, and when a signal has ended."""

import math
from collections.abc import Iterator

from gr_afterglow.core.scales import SLAB, TILE

from .parts import BETWEEN_PATCHES, DYNAMIC_RANGE, SAME_TIME, is_brief, is_part_of, take_turns
from .strokes import OFF, Stroke
from .track import FAINT, FAINTEST, Track, gap_between, width_of

# A track this much weaker than a stroke in its band is another signal, if it has been there long.
_OTHER_LEVEL = 10.0
_LONG_SLABS = 8
LONGEST_PATIENCE = 8 * TILE * SLAB
"""Spectra for which the faintest signal may be missed and yet go on."""


def _is_settled(track: Track, slabs: int = _LONG_SLABS) -> bool:
    is_clear = track.clearness >= FAINTEST
    return track.is_steady or (track.slabs >= slabs and is_clear)


def _is_far_wider(band: tuple[int, int], other: tuple[int, int]) -> bool:
    return width_of(band) > 3 * width_of(other) + 4


def _hides(level: float, band: tuple[int, int], weaker: float, its_band: tuple[int, int]) -> bool:
    if width_of(band) > 8 * width_of(its_band):
        return level > 1.3 * weaker
    return level > weaker * (2.0 if _is_far_wider(band, its_band) else _OTHER_LEVEL)


def _own_level(track: Track) -> float:
    """One loud slab, such as a burst's first, does not make a steady signal a stronger one."""
    return min(track.level, track.usual_level) if track.is_steady else track.level


def _is_hidden(track: Track, level: float, band: tuple[int, int]) -> bool:
    """Whether something of this level and band is another signal, on top of the track."""
    slabs = 2 if _is_far_wider(band, track.band) else _LONG_SLABS
    return _hides(level, band, _own_level(track), track.band) and _is_settled(track, slabs)


def _lies_under(stroke: Stroke, track: Track) -> bool:
    """Whether it is another signal, which has been hidden by the track."""
    level, core = stroke.first_level, stroke.first_core
    # Chance dips cut a wide signal's slabs into pieces, each as dense as the whole.
    is_as_dense = 2 * level / width_of(core) > track.level / width_of(track.band)
    is_piece = stroke.shared and is_as_dense and _is_far_wider(track.band, core)
    is_long = len(stroke.excess) >= _LONG_SLABS or (stroke.is_steady and not is_piece)
    return is_long and _hides(_own_level(track), track.band, level, core)


def _follows_at_edge(stroke: Stroke, track: Track) -> bool:
    """Whether it is a weaker neighbour, which lasts too long to be a scrap."""
    is_long = stroke.is_clear and len(stroke.excess) >= _LONG_SLABS // 2
    return is_long and track.is_fringed_by(stroke.last_core, stroke.level)


def _unite(kept: Track, gone: Track) -> None:
    are_long = bool(kept.on_count and gone.on_count)
    kept.take_in(gone, in_turns=are_long and take_turns(gone, kept))


class Joiner:
    """For one tuning. Gaps of `most_gap` spectra and of `most_bins` bins lie within a signal."""

    def __init__(self, most_gap: int, most_bins: float) -> None:
        self._most_gap, self._most_bins = most_gap, most_bins
        self._farthest = max(most_bins, BETWEEN_PATCHES)
        self.tracks: list[Track] = []
        self._seen_until = 0
        self.origin = 0
        """The sample at which spectrum 0 of the present run would begin."""
        self.run_start, self.cut_at = 0, -1
        """The first spectrum of the present run; and its end, once it has ended."""

    def patience(self, track: Track) -> int:
        if track.is_dc:
            return max(self._most_gap, LONGEST_PATIENCE)
        clearness = track.clearness
        slabs = 0 if clearness >= FAINT else 2 if clearness >= FAINTEST else 2 * TILE
        if not track.is_sure:
            slabs = min(slabs, 3)
        if slabs and track.is_steady:
            slabs *= 4
        return max(self._most_gap, slabs * SLAB)

    def add(self, strokes: list[Stroke], end: int) -> Iterator[Track]:
        """Gives the tracks that are over, when all spectra before `end` have been seen."""
        looked, self._seen_until = -1, end
        for stroke in strokes:
            if stroke.first_slab > looked:
                looked = stroke.first_slab
                yield from self._close(looked * SLAB)
            self._place(stroke)
        yield from self._close(end)

    def _is_near(self, track: Track, stroke: Stroke) -> bool:
        gap = gap_between(track.band, stroke.first_core)
        if gap > self._farthest or stroke.first - track.hidden_until > self.patience(track):
            return False
        width, own_width = width_of(stroke.first_core), width_of(track.band)
        # What may be only noise does not lengthen a signal of another shape.
        if not stroke.is_clear and not track.is_diffuse and width > 1.5 * own_width + 3:
            return False
        is_scrap = not track.is_sure or (
            track.slabs < 2 and stroke.first - track.end > self._most_gap
        )
        if is_scrap and stroke.is_clear and not stroke.is_diffuse:
            is_late = (
                stroke.first - track.end > SLAB // 2 and stroke.first_level > 2.5 * track.level
            )
            if is_late or own_width > 1.5 * width + 3:
                return False
        if gap < 0 or 0 < self._most_bins >= gap:
            return True
        is_patch = track.is_diffuse and 2 * gap <= width + own_width and max(width, own_width) > 8
        return is_patch and stroke.is_diffuse

    def _place(self, stroke: Stroke) -> None:
        fitting = self._fitting(stroke)
        if not stroke.is_dc and self._is_outshone(stroke):
            return
        if not fitting:
            self.tracks.append(Track(stroke, self.origin))
            return
        best = min(fitting, key=lambda track: abs(math.log(track.level / stroke.first_level)))
        fitting.remove(best)
        for other in fitting:
            weaker, stronger = sorted((best, other), key=lambda track: track.level)
            is_bridge = (
                len(stroke.excess) < _LONG_SLABS and _is_settled(best) and _is_settled(other)
            )
            if (
                is_bridge
                or (best.report and other.report)
                or not stroke.is_clear
                or _is_hidden(weaker, stronger.level, stronger.band)
            ):
                self._hide(other, stroke)
            else:
                best, gone = sorted(
                    (best, other), key=lambda track: (not track.report, -track.energy)
                )
                self._merge(best, gone)
        best.add(stroke)
        best.origins[1] = self.origin

    def _is_outshone(self, stroke: Stroke) -> bool:
        middle, least = (stroke.first + stroke.end) // 2, stroke.level * DYNAMIC_RANGE
        bursts = (each for each in self.tracks if each.level > least and not each.is_steady)
        return (
            any(each.end >= middle for each in bursts)
            and stroke.is_diffuse
            and len(stroke.profile) > 16
        )

    def _fitting(self, stroke: Stroke) -> list[Track]:
        """The tracks that it could continue. Those that it only covers are noted as hidden."""
        level, core, bins, fitting = stroke.first_level, stroke.first_core, stroke.bins, []
        low, high = bins[0] - self._farthest, bins[1] + self._farthest
        for track in [each for each in self.tracks if each.band[0] <= high and each.band[1] >= low]:
            if stroke.first_slab * SLAB - track.hidden_until > self.patience(track):
                continue
            if stroke.is_dc:
                fitting += [track] if track.is_dc else []
            elif track.is_dc or _is_hidden(track, level, core) or not self._is_near(track, stroke):
                covers = track.is_dc or _hides(level, bins, track.level, track.band)
                if (
                    covers
                    and gap_between(track.band, bins) < 0
                    and (track.is_dc or _is_settled(track, 2))
                ):
                    self._hide(track, stroke)
            elif not (
                _lies_under(stroke, track)
                or _follows_at_edge(stroke, track)
                or self._is_reply(track, stroke)
            ):
                fitting.append(track)
        return fitting

    def _is_reply(self, track: Track, stroke: Stroke) -> bool:
        """Far weaker, right after it. With a merge time, that may be a keyed signal's leak."""
        is_weaker = track.level * OFF > stroke.level and not stroke.is_diffuse
        return is_weaker and stroke.end - track.end > SLAB // 2 and self._most_gap <= 2 * SLAB

    def _hide(self, track: Track, stroke: Stroke) -> None:
        first, end = stroke.could_hide(0 if track.is_dc else track.level)
        if stroke.is_clear and first - track.hidden_until <= self.patience(track):
            track.hidden_until = max(track.hidden_until, end)

    def _merge(self, kept: Track, gone: Track) -> None:
        _unite(kept, gone)
        self.tracks.remove(gone)

    def _close(self, now: int) -> Iterator[Track]:
        over = [
            track
            for track in self.tracks
            if now - track.hidden_until > SAME_TIME
            and now - track.hidden_until > self.patience(track) + SAME_TIME
        ]
        for track in self.gathered(over):
            self.tracks.remove(track)
            yield track

    def gathered(self, tracks: list[Track]) -> list[Track]:
        """Those of them that are signals of their own, each with all that is a part of it."""
        left = sorted(tracks, key=lambda track: track.energy)
        signals, run = [], (self.run_start, self._seen_until)
        for track in left:
            if track not in self.tracks:
                continue
            owners = [each for each in self.tracks if is_part_of(track, each, run)]
            if owners:
                self._absorb(max(owners, key=lambda each: each.energy), track)
                continue
            # It grows with each part, and may then reach further ones.
            while parts := [each for each in self.tracks if is_part_of(each, track, run)]:
                for part in parts:
                    self._absorb(track, part)
            signals.append(track)
        return [track for track in signals if track in self.tracks]

    def _absorb(self, owner: Track, part: Track) -> None:
        if part.usual_level * 30 > owner.usual_level and (part.is_sure or is_brief(owner)):
            _unite(owner, part)
        self.tracks.remove(part)
