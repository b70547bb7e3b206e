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

    def set_time(self, sample: int, time: float) -> bool:
        """Returns whether that is a jump: some sources repeat the time with no gap."""
        rate = self._anchors[-1][2]
        jumped = abs(time - self.time_at(sample)) > max(1.5 / rate, 1e-6)
        if jumped:
            self._anchors.append((sample, time, rate))
        was_absolute, self.absolute = self.absolute, True
        return jumped and was_absolute

    def skip(self, sample: int, seconds: float) -> None:
        """Says that this much of the signal is missing before `sample`."""
        self._anchors.append((sample, self.time_at(sample) + seconds, self._anchors[-1][2]))
