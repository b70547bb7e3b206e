"""Retunes a source, and tells which of the samples that follow are of the new tuning."""

import math
import time
from collections.abc import Callable

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.units import engineering

Tune = Callable[[float], object]
"""May return the centre that it has reached, as a float, or raise SettingsError."""

# Seconds after which a retune that was not tagged counts as refused.
_PATIENCE = 2.0


class Steering:
    """A retune counts from its tag, if the source is known to tag them; else from the command.

    With `by_clock`, the settling time must pass on the clock too: a backlog that lies out of sight,
    in a driver, goes by in less time than it covers.
    """

    def __init__(self, tune: Tune, by_clock: bool = False, has_tags: bool = False) -> None:
        self._tune, self._by_clock, self.has_tags = tune, by_clock, has_tags
        self.samp_rate, self.settle, self.tolerance_hz = 1.0, 0.0, 0.0
        self.count_arrived: Callable[[], int] = lambda: 0
        """The samples that the source is known to have made, if that is more than were fed."""
        self.wanted: float | None = None
        self.reached, self.refusal = 0.0, ""
        self._commands = 0
        self._usable_from = self._gives_up_at = 0.0
        self._commanded_at, self._waits_for_clock = 0.0, False
        self._stray_tag: float | None = None

    def go(self, hz: float, arrived: int) -> None:
        """`arrived` samples have been made already."""
        if hz == self.wanted and not self.refusal:
            return
        self.wanted, self.reached, self.refusal, self._stray_tag = hz, hz, "", None
        try:
            answer = self._tune(hz)
        except SettingsError as error:
            self.refusal = str(error)
            return
        if isinstance(answer, float):
            self.reached = answer
            self.refusal = "" if self._is_near(answer) else self._went_to(answer)
        self._commands += 1
        self._commanded_at, self._waits_for_clock = (
            time.monotonic(),
            self._by_clock and self.settle > 0,
        )
        arrived = max(arrived, self.count_arrived())
        self._usable_from = math.inf if self.has_tags else arrived + self._settling_samples
        self._gives_up_at = arrived + _PATIENCE * self.samp_rate

    @property
    def _settling_samples(self) -> int:
        return round(self.settle * self.samp_rate)

    def _is_near(self, hz: float) -> bool:
        return self.wanted is not None and abs(hz - self.wanted) <= self.tolerance_hz

    def _went_to(self, hz: float) -> str:
        return f"the source is at {engineering(hz, 'Hz', 10)}"

    def on_tag(self, hz: float, position: int) -> bool:
        """The source says that this sample is at `hz`. Returns whether that is news."""
        is_waiting = self._usable_from == math.inf
        if not self._is_near(hz):
            self._stray_tag = hz
            if self.has_tags and not is_waiting:  # Someone else has retuned it.
                self.wanted = None
            return self.wanted is None
        if self.has_tags and not is_waiting and hz == self.reached:
            return False
        # The first may be where the source was anyway, and tells nothing about retunes.
        self.has_tags = self.has_tags or self._commands > 1
        earliest = 0 if is_waiting else self._usable_from
        self.reached, self._usable_from = hz, max(earliest, position + self._settling_samples)
        return True

    def stale(self, position: int, arrived: int) -> float:
        """How many samples from this one on are not of the wanted tuning. It may set `refusal`."""
        if self._usable_from == math.inf:
            if position > self._gives_up_at and time.monotonic() - self._commanded_at > _PATIENCE:
                stray = self._stray_tag
                self.refusal = "no tag has come for it" if stray is None else self._went_to(stray)
        elif self._waits_for_clock:
            self._waits_for_clock = time.monotonic() - self._commanded_at < self.settle
            self._usable_from = max(self._usable_from, arrived, self.count_arrived())
        return max(self._usable_from - position, 0)
