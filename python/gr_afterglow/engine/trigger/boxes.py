"""From the spectra that had a bin in a density box, to excursions of whole frames."""

from itertools import pairwise

import numpy as np

from gr_afterglow.opencl.ops.watch import Sightings

from .excursions import Excursion, Found, summary


class BoxFinder:
    """For an unbroken run of spectra. A frame counts if over `threshold` of them were sighted.

    An excursion that reaches `longest` spectra is given out then, as ongoing, and not again.
    """

    def __init__(self, longest: int | None, frame: int, threshold: float) -> None:
        self._longest, self._frame, self._threshold = longest, frame, threshold
        self._spectra = 0
        self._open: Excursion | None = None
        self._given = False
        self._partial: tuple[int, Excursion] | None = None
        self._found: Found = []

    @property
    def undecided_from(self) -> int:
        """No excursion still to be given out begins before this spectrum."""
        return self._open.first if self._open and not self._given else self.settled

    @property
    def settled(self) -> int:
        """The number of spectra that are in whole frames."""
        return self._spectra - self._spectra % self._frame

    @property
    def has_open(self) -> bool:
        return self.undecided_from < self.settled or bool(self._unfinished())

    def add(self, seen: Sightings) -> Found:
        """The excursions that this batch decides."""
        frames = (seen.index + self._spectra) // self._frame
        self._spectra += seen.spectra
        for begin, stop in pairwise(np.flatnonzero(np.diff(frames, prepend=-1, append=-1))):
            first = int(frames[begin]) * self._frame
            self._judge_frame(first)
            count = len(np.unique(seen.index[begin:stop]))
            part = summary(seen, np.arange(begin, stop), first, first + self._frame)
            if self._partial:
                count, part = self._partial[0] + count, self._partial[1].joined(part)
            self._partial = count, part
        self._judge_frame(self._spectra)
        self._close_before(self.settled)
        found, self._found = self._found, []
        return found

    def cut_short(self, shortest: int, is_over: bool) -> Found:
        """Gives out what is open as far as it has come, if that is `shortest` spectra or more.

        Once the run `is_over`, its last frame is judged too, short as it is.
        """
        if is_over and (part := self._unfinished()):
            self._open, self._partial = self._open.joined(part) if self._open else part, None
        if not self._open or self._given or self._open.end - self._open.first < shortest:
            return []
        self._given = True
        return [(self._open, True)]

    def _unfinished(self) -> Excursion | None:
        """A run that is shorter than a frame, as on a hopping radio, counts as one."""
        count, part = self._partial or (0, Excursion(0, 0))
        if count <= self._threshold * min(self._frame, self._spectra):
            return None
        return Excursion(
            part.first, self._spectra, part.low_bin, part.high_bin, part.peak_dbfs, part.peak_bin
        )

    def _close_before(self, spectrum: int) -> None:
        if self._open and self._open.end < spectrum:
            if not self._given:
                self._found.append((self._open, False))
            self._open, self._given = None, False

    def _judge_frame(self, reached: int) -> None:
        if self._partial and self._partial[1].end <= reached:
            (count, part), self._partial = self._partial, None
            if count > self._threshold * self._frame:
                self._close_before(part.first)
                self._open = self._open.joined(part) if self._open else part
                if self._longest:
                    self._found += self.cut_short(self._longest, is_over=False)
