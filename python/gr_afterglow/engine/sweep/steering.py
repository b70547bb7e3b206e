"""Retunes a source, and tells which of the samples that follow are of the new tuning."""

import math
import time
from collections.abc import Callable
from numbers import Real

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.units import engineering

Tune = Callable[[float], object]
"""May return the centre that it has reached, or raise SettingsError."""

# Seconds for which a retune's tag is awaited.
_PATIENCE = 1.0
# Some versions of gr-soapy tag no retune, but their new centre at the next overflow.
_TAGS_THAT_PROVE = 5
# Samples that come this many times faster than their rate are a backlog. If they still do after
# these seconds, the source is no radio, and makes them as fast as they are taken.
_HURRIED, _LONGEST_BACKLOG = 1.5, 3.0


class Steering:
    """A retune counts from its tag if the source gives tags, and else from the command.

    With `by_clock`, the settling time must pass on the clock too: a backlog that lies out of sight,
    in a driver, goes by in less time than it covers.
    """

    def __init__(self, tune: Tune, by_clock: bool = False, has_tags: bool = False) -> None:
        self._tune, self._by_clock = tune, by_clock
        self.has_tags = has_tags
        """Whether the source is known to tag every retune."""
        self.samp_rate, self.settle, self.tolerance_hz = 1.0, 0.0, 0.0
        self.count_arrived: Callable[[], int] = lambda: 0
        """The samples that the source is known to have made, if that is more than were fed."""
        self.ask_center: Callable[[], float | None] = lambda: None
        """Where the source says that it is, if it can be asked."""
        self.wanted: float | None = None
        self.reached, self.refusal = 0.0, ""
        self._commanded_from = self._usable_from = self._tagged_retunes = 0
        self._commanded_at = 0.0
        self._waits_for_clock = self._waits_for_tag = self._is_confirmed = False
        self._last_tag: float | None = None
        self._is_new = True
        self._has_answered = self._leaves_retunes_untagged = self._runs_free = False

    def go(self, hz: float, arrived: int) -> None:
        """`arrived` samples have been made already."""
        if hz == self.wanted and not self.refusal:
            return
        self.wanted = None  # If `tune` fails, the source may be anywhere.
        try:
            answer, self.refusal = self._tune(hz), ""
        except SettingsError as error:
            answer, self.refusal = None, str(error)
        self.wanted, self.reached, self._is_confirmed = hz, hz, False
        if isinstance(answer, Real) and not isinstance(answer, bool):
            self._note_center(float(answer))
        self._commanded_at = time.monotonic()
        self._commanded_from = max(arrived, self.count_arrived())
        self._usable_from, self._has_answered = self._commanded_from + self._settling_samples, False
        self._timed_from = 0.0, self._commanded_from
        self._waits_for_clock = self._by_clock and self.settle > 0
        may_tag = self._last_tag is not None and not self._leaves_retunes_untagged
        self._waits_for_tag = self.has_tags or may_tag

    @property
    def _settling_samples(self) -> int:
        return round(self.settle * self.samp_rate)

    def _is_near(self, hz: float) -> bool:
        return self.wanted is not None and abs(hz - self.wanted) <= self.tolerance_hz

    def _note_center(self, hz: float) -> None:
        self.reached, self._is_confirmed = hz, True
        if not self._is_near(hz):
            self.refusal = f"the source is at {engineering(hz, 'Hz', 10)}"

    def on_tag(self, hz: float, position: int) -> bool:
        """The source says that this sample is at `hz`. Returns whether that is news."""
        before, self._last_tag = self._last_tag, hz
        self._has_answered |= position >= max(self._commanded_from, 1)
        if before is None and not self.has_tags:  # It may be only where the source started.
            self._usable_from = max(self._usable_from, position + self._settling_samples)
            self._waits_for_tag = not self._is_near(hz)
            return True
        if self._waits_for_tag and self._is_near(hz):
            self._note_center(hz)
            self._usable_from, self._waits_for_tag = position + self._settling_samples, False
            self._tagged_retunes += 1
            return True
        if self._waits_for_tag or self._is_near(hz) or position < self._commanded_from:
            return False
        if self._tags_every_retune:  # Someone else has retuned it.
            self.wanted = None
        else:
            self._waits_for_tag = True
        return True

    @property
    def _tags_every_retune(self) -> bool:
        return self.has_tags or self._tagged_retunes >= _TAGS_THAT_PROVE

    def stale(self, position: int, arrived: int) -> float:
        """How many samples from this one on are not of the wanted tuning. It may set `refusal`."""
        passed = time.monotonic() - self._commanded_at
        if self._waits_for_tag:
            if min(passed, (position - self._commanded_from) / self.samp_rate) <= _PATIENCE:
                return math.inf
            self._give_up_on_tag()
        if self._waits_for_clock:
            arrived = max(arrived, self.count_arrived())
            self._usable_from = max(self._usable_from, arrived)
            self._waits_for_clock = self._may_have_backlog(arrived, passed)
        elif self.settle and not self._is_confirmed and arrived > self._usable_from:
            self._is_confirmed = True
            if (center := self.ask_center()) is not None:
                self._note_center(center)
        return max(self._usable_from - position, 0)

    def _may_have_backlog(self, arrived: int, passed: float) -> bool:
        """Until the samples have come at about their own rate for one settling time."""
        since, first = self._timed_from
        if passed - since < self.settle:
            return True
        self._timed_from = passed, arrived
        is_hurried = arrived - first > _HURRIED * (passed - since) * self.samp_rate
        self._runs_free |= is_hurried and passed > _LONGEST_BACKLOG
        # A source that was opened long before its first command is likely to have one.
        had_backlog, self._is_new = (is_hurried or self._is_new) and not self._runs_free, False
        if had_backlog:
            self._usable_from = arrived + self._settling_samples
        return had_backlog

    def _give_up_on_tag(self) -> None:
        self._waits_for_tag, asked = False, self.ask_center()
        if asked is not None:
            self._note_center(asked)
        elif self._has_answered and self._last_tag is not None:
            self._note_center(self._last_tag)
        elif self._tags_every_retune:
            self.refusal = "no tag has come for it"
        if not self.refusal:
            self._leaves_retunes_untagged, self._tagged_retunes = True, 0
