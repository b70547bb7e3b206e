"""When each sample of a live source came, by the computer's clock."""

import math

from gr_afterglow.core.timeline import Timeline
from gr_afterglow.core.wall_clock import WallClock

_FINEST_WITH_NO_RATE = 0.1


class Dates:
    """Samples are counted, and the count is corrected where it has left the clock."""

    def __init__(self, samp_rate: float | None, clock: WallClock | None = None) -> None:
        self._has_rate, self._clock = bool(samp_rate), clock or WallClock()
        self._timeline = Timeline(samp_rate or math.inf)

    def at(self, sample: int) -> float:
        """In seconds since the epoch."""
        return self._timeline.time_at(sample)

    def begin(self, sample: int, time: float, samp_rate: float) -> None:
        """For a source that knows the time after a break."""
        self._timeline.set_rate(sample, samp_rate)
        self._timeline.set_time(sample, time, exactly=True)

    def note_arrival(self, first: int, end: int) -> float:
        """These samples are the newest, and have just come. Returns how far their time is moved."""
        if not self._timeline.absolute:
            self._timeline.set_time(end, self._clock.now())
        if self._has_rate:
            step = self._clock.step(self.at(end))
        elif abs(step := self._clock.now() - self.at(end)) < _FINEST_WITH_NO_RATE:
            step = 0.0
        if step:
            self._timeline.set_time(first, self.at(first) + step, exactly=True)
        return step
