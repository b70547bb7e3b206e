"""Keeps the times of a live stream near the computer's clock.

Counting samples is exact from one to the next, but a crystal drifts by seconds a day, and a pipe
does not say when it has paused or lost some.
"""

import math
import time
from collections.abc import Callable

_WINDOW, _PAUSE, _TOLERANCE = 10.0, 2.0, 0.1
# A stream that gains more than this share on the clock is a file, read faster than it was made.
_MOST_GAIN = 0.1


class WallClock:
    def __init__(self, now: Callable[[], float] = time.time) -> None:
        self.now = now
        self._lag: float | None = None
        self._began = self._first_lag = 0.0
        self._least_lag = math.inf
        self._pause = self._paused_until = 0.0

    def step(self, newest: float) -> float:
        """Takes the time of the newest sample that has arrived. Returns what to add, mostly 0."""
        now = self.now()
        lag, step = now - newest, 0.0
        self._least_lag = min(self._least_lag, lag)
        if self._lag is None:
            pass
        elif lag - self._lag > _PAUSE and lag > _TOLERANCE:
            step = self._pause = lag
            self._paused_until = now
        elif lag < -_TOLERANCE and self._pause and now - self._paused_until < _WINDOW:
            # They were only held up, and are now catching up.
            step = max(lag, -self._pause)
            self._pause += step
        elif 0 <= now - self._began < _WINDOW:
            self._lag = lag
            return 0.0
        else:
            # Samples are late by chance but never early, so the least lag is the clock's error.
            is_paced = self._first_lag - lag < _MOST_GAIN * _WINDOW
            if self._least_lag > _TOLERANCE or (is_paced and self._least_lag < -_TOLERANCE):
                step = self._least_lag
        self._began, self._least_lag = now, math.inf
        self._lag = self._first_lag = lag - step
        return step
