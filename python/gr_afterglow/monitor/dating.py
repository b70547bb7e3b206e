"""Gives a date to a stream that has none, and keeps a live one near the computer's clock."""

from collections.abc import Callable

from gr_afterglow.core.sigmf import utc
from gr_afterglow.core.wall_clock import WallClock
from gr_afterglow.engine.window_engine import WindowEngine

_LEAST_STEP, _LEAST_GAP = 1e-3, 0.5


class Dater:
    """A stream's own dates are trusted."""

    def __init__(self, is_file: bool, say: Callable[[str], None]) -> None:
        self._is_file, self._say, self._clock = is_file, say, WallClock()
        self.waiting = 0
        """Samples that have arrived after those that are being fed."""
        self.true_time: Callable[[int], float] | None = None
        """Of a sample, from a source that keeps near the computer's clock by itself."""
        self.is_resumed = False
        """Set it after a stop, which the count of samples does not show."""
        self._own_stamp = -1

    def before_feed(self, engine: WindowEngine, count: int, log_end: float | None) -> None:
        timeline, position = engine.timeline, engine.samples
        timeline.stays_dated = True
        age = (count + self.waiting) / engine.settings.samp_rate
        if not timeline.absolute:
            self._set(engine, self._first_time(age, log_end))
        elif self.is_resumed and timeline.stamps_taken == self._own_stamp:
            self._clock = WallClock()
            self._set(engine, self._first_time(age, timeline.time_at(position)))
        self.is_resumed = False
        time, step = timeline.time_at(position), 0.0
        if self.true_time:
            step = self.true_time(position) - time
        elif not self._is_file and timeline.stamps_taken == self._own_stamp:
            step = self._clock.step(time + age)
        if step > _LEAST_GAP:
            engine.mark_gap(ends_frame=True)
            self._say("samples have paused, or come too slowly: the log has gaps there")
        if abs(step) > _LEAST_STEP:
            self._set(engine, time + step)

    def _first_time(self, age: float, log_end: float | None) -> float:
        now = self._clock.now() - (0 if self._is_file else age)
        goes_on = self._is_file and self._own_stamp >= 0
        if log_end is not None and (goes_on or log_end > now):
            if not goes_on and log_end > self._clock.now() + 1:
                self._say(f"the log reaches into the future, and goes on from {utc(log_end)}")
            return log_end
        if self._is_file:
            self._say(f"the recording has no date, so it is logged as from {utc(now)}")
        return now

    def _set(self, engine: WindowEngine, seconds: float) -> None:
        engine.set_clock(seconds)
        self._own_stamp = engine.timeline.stamps_taken
