"""Retunes a source, and tells which of the samples that follow are of the new tuning."""

import math
import time
from collections.abc import Callable

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.units import engineering

Tune = Callable[[float], object]
"""May return the centre that it has reached, as a float, or raise SettingsError."""

# Seconds for which a retune's tag is awaited.
_PATIENCE = 1.0


class Steering:
    """A retune counts from its tag if the source gives tags, and else from the command.

    With `by_clock`, the settling time must pass on the clock too: a backlog that lies out of sight,
    in a driver, goes by in less time than it covers.
    """

    def __init__(self, tune: Tune, by_clock: bool = False, has_tags: bool = False) -> None:
        self._tune, self._by_clock = tune, by_clock
        self.has_tags = has_tags
        """Whether the source is known to tag its retunes."""
        self.samp_rate, self.settle, self.tolerance_hz = 1.0, 0.0, 0.0
        self.count_arrived: Callable[[], int] = lambda: 0
        """The samples that the source is known to have made, if that is more than were fed."""
        self.wanted: float | None = None
        self.reached, self.refusal = 0.0, ""
        self._commanded_from = self._usable_from = 0
        self._commanded_at = 0.0
        self._waits_for_clock = self._waits_for_tag = False
        self._last_tag: float | None = None
        self._has_answered = self._tags_only_its_start = False

    def go(self, hz: float, arrived: int) -> None:
        """`arrived` samples have been made already."""
        if hz == self.wanted and not self.refusal:
            return
        self.wanted = None  # If `tune` fails, the source may be anywhere.
        try:
            answer, self.refusal = self._tune(hz), ""
        except SettingsError as error:
            answer, self.refusal = None, str(error)
        self.wanted, self.reached = hz, answer if isinstance(answer, float) else hz
        if not self._is_near(self.reached):
            self.refusal = _went_to(self.reached)
        self._commanded_at, self._commanded_from = (
            time.monotonic(),
            max(arrived, self.count_arrived()),
        )
        self._usable_from, self._has_answered = self._commanded_from + self._settling_samples, False
        self._waits_for_clock = self._by_clock and self.settle > 0
        may_tag = self._last_tag is not None and not self._tags_only_its_start
        self._waits_for_tag = self.has_tags or may_tag

    @property
    def _settling_samples(self) -> int:
        return round(self.settle * self.samp_rate)

    def _is_near(self, hz: float) -> bool:
        return self.wanted is not None and abs(hz - self.wanted) <= self.tolerance_hz

    def on_tag(self, hz: float, position: int) -> bool:
        """The source says that this sample is at `hz`. Returns whether that is news."""
        before, self._last_tag = self._last_tag, hz
        self._has_answered |= position >= self._commanded_from and before is not None
        self.has_tags |= before is not None and hz != before
        if hz == before and not self._waits_for_tag:
            return False
        if self._is_near(hz):
            earliest = 0 if self._waits_for_tag else self._usable_from
            self._usable_from = max(earliest, position + self._settling_samples)
            self.reached, self._waits_for_tag = hz, False
        elif before is None:  # That is where it started.
            self._waits_for_tag = True
        elif not self._waits_for_tag:  # Someone else has retuned it.
            self.wanted = None
        return True

    def stale(self, position: int, arrived: int) -> float:
        """How many samples from this one on are not of the wanted tuning. It may set `refusal`."""
        passed = time.monotonic() - self._commanded_at
        if self._waits_for_tag:
            if min(passed, (position - self._commanded_from) / self.samp_rate) <= _PATIENCE:
                return math.inf
            self._give_up_on_tag()
        if self._waits_for_clock:
            self._waits_for_clock = passed < self.settle
            self._usable_from = max(self._usable_from, arrived, self.count_arrived())
        return max(self._usable_from - position, 0)

    def _give_up_on_tag(self) -> None:
        if self._has_answered and self._last_tag is not None:
            self.refusal = _went_to(self._last_tag)
        elif self.has_tags:
            self.refusal = "no tag has come for it"
        else:
            self._tags_only_its_start, self._waits_for_tag = True, False


def _went_to(hz: float) -> str:
    return f"the source is at {engineering(hz, 'Hz', 10)}"
