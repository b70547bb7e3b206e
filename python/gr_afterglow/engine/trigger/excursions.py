"""From the spectra that touched a mask or a box, to excursions."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.opencl.ops.watch import Sightings


@dataclass(frozen=True)
class Excursion:
    """Consecutive spectra, numbered [first, end), and what was over the mask in them."""

    first: int
    end: int
    low_bin: int
    high_bin: int
    peak_dbfs: float
    peak_bin: int

    def joined(self, later: "Excursion") -> "Excursion":
        peak_dbfs, peak_bin = max(
            (self.peak_dbfs, self.peak_bin), (later.peak_dbfs, later.peak_bin)
        )
        low_bin, high_bin = min(self.low_bin, later.low_bin), max(self.high_bin, later.high_bin)
        return Excursion(self.first, later.end, low_bin, high_bin, peak_dbfs, peak_bin)


def _summary(seen: Sightings, begin: int, stop: int, first: int, end: int) -> Excursion:
    """Of the sightings [begin, stop), which lie in the spectra [first, end)."""
    over = np.flatnonzero(seen.over[begin:stop]) + begin
    if not len(over):
        return Excursion(first, end, 2**32, -1, -np.inf, 0)
    # The strongest, and of equal ones the highest bin, as `Excursion.joined` chooses.
    top = over[np.argmax(seen.peak_dbfs[over] * 2**32 + seen.peak_bin[over])]
    edges = int(seen.low_bin[over].min()), int(seen.high_bin[over].max())
    return Excursion(first, end, *edges, float(seen.peak_dbfs[top]), int(seen.peak_bin[top]))


class ExcursionFinder:
    """Finds excursions in an unbroken run of spectra, however that comes cut into batches.

    One that reaches `longest` spectra is given out then, as ongoing, and not again. With
    `frame` set, the units are frames with more than `threshold` of their spectra sighted.
    """

    def __init__(self, longest: int | None, frame: int = 0, threshold: float = 0) -> None:
        self._longest, self._frame, self._threshold = longest, frame, threshold
        self.spectra = 0
        self._open: Excursion | None = None
        self._given = False
        self._partial: tuple[int, Excursion] | None = None
        self._found: list[tuple[Excursion, bool]] = []

    @property
    def undecided_from(self) -> int:
        """No excursion still to be given out begins before this spectrum."""
        if self._open and not self._given:
            return self._open.first
        return self.settled

    @property
    def settled(self) -> int:
        """The number of spectra that are in whole units."""
        return self.spectra - (self.spectra % self._frame if self._frame else 0)

    def add(self, seen: Sightings) -> list[tuple[Excursion, bool]]:
        """The excursions that this batch decides, each with whether it is ongoing."""
        index = seen.index + self.spectra
        self.spectra += seen.spectra
        (self._add_frames if self._frame else self._add_spectra)(seen, index)
        self._close_before(self.settled)
        found, self._found = self._found, []
        return found

    def cut_short(self) -> list[tuple[Excursion, bool]]:
        """Gives out the open excursion as far as it has come."""
        found = [(self._open, True)] if self._open and not self._given else []
        self._given = self._open is not None
        return found

    def _close_before(self, spectrum: int) -> None:
        if self._open and self._open.end < spectrum:
            if not self._given:
                self._found.append((self._open, False))
            self._open, self._given = None, False

    def _extend(self, part: Excursion) -> None:
        self._open = self._open.joined(part) if self._open else part
        if self._longest and self._open.end - self._open.first >= self._longest:
            self._found += self.cut_short()

    def _add_spectra(self, seen: Sightings, index: Array) -> None:
        for begin, stop in _runs(np.diff(index) != 1, len(index)):
            self._close_before(int(index[begin]))
            if not self._open:
                begin += int(np.argmax(seen.over[begin:stop]))
                if not seen.over[begin]:
                    continue
            first = int(index[begin])
            room = (self._longest or 0) - (first - self._open.first if self._open else 0)
            middle = min(stop, begin + room) if room > 0 else stop
            for low, high in ((begin, middle), (middle, stop)):
                if low < high:
                    self._extend(_summary(seen, low, high, first, int(index[high - 1]) + 1))

    def _add_frames(self, seen: Sightings, index: Array) -> None:
        frames = index // self._frame
        for begin, stop in _runs(np.diff(frames) != 0, len(index)):
            first = int(frames[begin]) * self._frame
            self._judge_frame(first)
            count, part = stop - begin, _summary(seen, begin, stop, first, first + self._frame)
            if self._partial:
                count, part = self._partial[0] + count, self._partial[1].joined(part)
            self._partial = count, part
        self._judge_frame(self.spectra)

    def _judge_frame(self, reached: int) -> None:
        if self._partial and self._partial[1].end <= reached:
            (count, part), self._partial = self._partial, None
            if count > self._threshold * self._frame:
                self._close_before(part.first)
                self._extend(part)


def _runs(breaks: Array, count: int) -> Iterable[tuple[int, int]]:
    edges = [0, *(np.flatnonzero(breaks) + 1).tolist(), count] if count else [0]
    return pairwise(edges)
