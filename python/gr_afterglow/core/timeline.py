"""The time of each sample in a stream whose clock can jump and whose rate can change."""

from collections import deque

_REMEMBERED = 4096


class Timeline:
    """Seconds from the first sample, or from the epoch once a time has been given."""

    def __init__(self, samp_rate: float) -> None:
        self._anchors = deque([(0, 0.0, samp_rate)], maxlen=_REMEMBERED)
        self.absolute = False

    def time_at(self, sample: int) -> float:
        anchors = tuple(self._anchors)  # Another thread may be adding one.
        at, time, rate = next((a for a in reversed(anchors) if a[0] <= sample), anchors[0])
        return time + (sample - at) / rate

    def set_rate(self, sample: int, samp_rate: float) -> None:
        if samp_rate != self._anchors[-1][2]:
            self._anchors.append((sample, self.time_at(sample), samp_rate))

    def _disagrees(self, sample: int, time: float) -> bool:
        return abs(time - self.time_at(sample)) > max(1.5 / self._anchors[-1][2], 1e-6)

    def is_jump(self, sample: int, time: float) -> bool:
        """Some sources repeat the time with no gap, and the first time given is no jump."""
        return self.absolute and self._disagrees(sample, time)

    def set_time(self, sample: int, time: float) -> None:
        if not self.absolute:  # What came before takes its time from this, too.
            shift = time - self.time_at(sample)
            shifted = [(at, then + shift, rate) for at, then, rate in self._anchors]
            self._anchors, self.absolute = deque(shifted, _REMEMBERED), True
        elif self._disagrees(sample, time):
            self._anchors.append((sample, time, self._anchors[-1][2]))

    def restart(self, sample: int, time: float | None) -> None:
        """Forgets all that went before. With no time, the clock counts from sample 0."""
        rate = self._anchors[-1][2]
        self._anchors = deque(
            [(sample, sample / rate if time is None else time, rate)], _REMEMBERED
        )
        self.absolute = time is not None
