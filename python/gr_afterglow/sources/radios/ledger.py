"""Accounts for each of a radio's samples: kept, left out to settle, shed or lost."""

import math
import time

from gr_afterglow.core.samples import Array, SampleType
from gr_afterglow.sources.recordings.recording import Capture

from .backlog import Backlog, Block


class Ledger:
    """Positions count from the first settled sample after `listen`."""

    def __init__(self, backlog: Backlog) -> None:
        self._backlog = backlog
        self.position = self.dropped = 0
        self._first, self._end = 0, math.inf
        self._is_listening = False
        self._center, self._rate, self._clock = 0.0, 1.0, 0.0
        # What has happened since the last sample that was kept.
        self._is_broken, self._is_retuned, self._settling = True, False, 0
        self._lost: int | None = None

    def listen(self, first: int, end: int | None) -> None:
        """What has come before, while kernels were built, is of no interest."""
        self._first, self._end = first, math.inf if end is None else end
        self._is_listening = True

    @property
    def has_ended(self) -> bool:
        return self.position >= self._end

    def _pass(self, count: int) -> int:
        """Returns how many of them lie between the first and the end."""
        before, self.position = self.position, int(min(self.position + count, self._end))
        self._clock += (self.position - before) / self._rate
        return max(self.position - max(before, self._first), 0)

    def note_tuning(self, center: float, rate: float, is_retune: bool) -> None:
        self._center, self._rate, self._is_broken = center, rate, True
        self._is_retuned |= is_retune

    def note_gap(self, lost: int) -> None:
        """0 if their number is unknown."""
        if self.position:
            counted = self._pass(lost)
            self._is_broken = True
            if self.position > self._first:
                self._lost = (self._lost or 0) + counted

    def note_settling(self, count: int) -> None:
        if self.position:
            self._settling += self._pass(count)

    def add(self, samples: Array, most_waiting: float) -> None:
        if not self._is_listening:
            return
        began = time.time() - len(samples) / self._rate
        self._pass(early := min(max(self._first - self.position, 0), len(samples)))
        samples = samples[early : early + int(min(self._end - self.position, len(samples)))]
        if len(samples) and self._backlog.has_room(most_waiting):
            self._keep(samples, began + early / self._rate)
        elif len(samples):
            self.dropped += len(samples)
            self.note_gap(len(samples))

    def _keep(self, samples: Array, began: float) -> None:
        begins = None
        if self._is_broken:
            self._clock = max(self._clock, began)
            begins = Capture(
                self.position,
                self._center,
                self._clock,
                lost_before=self._lost,
                retuned=self._is_retuned,
                samp_rate=self._rate,
                settling_before=self._settling,
            )
            self._is_broken, self._is_retuned, self._settling, self._lost = False, False, 0, None
        self._backlog.add(Block(samples, self.position, begins))
        self._pass(len(samples))

    def close(self, kind: SampleType) -> None:
        """What was lost at the very end is told too."""
        if self._lost is not None or self._settling:
            self._keep(kind.empty(0), time.time())
        self._backlog.end()
