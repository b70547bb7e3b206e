"""The time of each sample in a stream whose clock can jump and whose rate can change."""

from collections import deque
from collections.abc import Iterable
from itertools import pairwise

from .stamps import Jump, Stamps

_REMEMBERED = 4096


class Timeline:
    """Seconds from the first sample, or from the epoch once a time has been given."""

    def __init__(self, samp_rate: float) -> None:
        self._anchors = deque([(0, 0.0, samp_rate)], maxlen=_REMEMBERED)
        self.absolute = False
        self.stays_dated = False
        """Whether a date, once given, is counted on from where a recording has none."""
        self.stamps_taken = 0
        self._stamps = Stamps()
        self._last_stamp = 0, 0.0

    @property
    def _rate(self) -> float:
        return self._anchors[-1][2]

    def time_at(self, sample: int) -> float:
        at, time, rate = self._anchors[-1]
        if sample < at:
            anchors = tuple(self._anchors)  # Another thread may be adding one.
            at, time, rate = next((a for a in reversed(anchors) if a[0] <= sample), anchors[0])
        return time + (sample - at) / rate

    def set_rate(self, sample: int, samp_rate: float) -> None:
        if samp_rate != self._rate:
            at, stamp = self._last_stamp
            self._last_stamp = sample, stamp + (sample - at) / self._rate
            self._anchors.append((sample, self.time_at(sample), samp_rate))

    def foresee(self, stamps: Iterable[tuple[int, float]], samp_rate: float) -> None:
        """Learns how rough the clock is, from the (sample, time) stamps that are about to come."""
        for (first, before), (sample, stamp) in pairwise(stamps):
            self._stamps.study(before, stamp, (sample - first) / samp_rate)

    def jump(self, sample: int, time: float, suspect: bool = False) -> Jump | None:
        """Judges a stamp that is about to be set. The first one is no jump."""
        if not self.absolute:
            return None
        at, before = self._last_stamp
        elapsed = (sample - at) / self._rate
        if not suspect:
            self._stamps.study(before, time, elapsed)
        return self._stamps.jump(before, time, elapsed, self._rate, suspect)

    def set_time(self, sample: int, time: float, exactly: bool = False) -> None:
        """Unless `exactly`, the count of samples stands until the stamps have drifted from it."""
        error = time - self.time_at(sample)
        allowed = self._stamps.allowance((sample - self._last_stamp[0]) / self._rate, self._rate)
        if not self.absolute:  # What came before takes its time from this, too.
            shifted = [(at, then + error, rate) for at, then, rate in self._anchors]
            self._anchors, self.absolute = deque(shifted, _REMEMBERED), True
        elif exactly or abs(error) > allowed:
            self._anchors.append((sample, time, self._rate))
        self._last_stamp, self.stamps_taken = (sample, time), self.stamps_taken + 1

    def set_undated(self, sample: int, seconds: float) -> None:
        """Gives a sample's place in a recording that has no date."""
        if self.absolute and self.stays_dated:
            return
        self._anchors.append((sample, seconds, self._rate))
        self.absolute = False

    def restart(self, sample: int, time: float | None) -> None:
        """Forgets all that went before. With no time, the clock counts from sample 0."""
        rate, start = self._rate, sample / self._rate if time is None else time
        self._anchors = deque([(sample, start, rate)], _REMEMBERED)
        self.absolute, self._last_stamp = time is not None, (sample, start)
        self.stamps_taken += 1
