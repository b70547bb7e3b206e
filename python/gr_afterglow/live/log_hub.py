"""The hub of a log. It publishes nothing: a viewer asks for what it shows."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.log.lists import Search
from gr_afterglow.log.overview import Span
from gr_afterglow.log.queries import Queries, reading
from gr_afterglow.log.rows import Tuning, axis_of
from gr_afterglow.log.writer import losses_in_words

from .commands import Command
from .focus import Sight
from .hub import Hub
from .log_look import MOST_ENTRIES, LogLook, look_at, settings_over
from .log_words import span_in_words

_T = TypeVar("_T")
_EVERY = 0.5
# Each growth of the log is followed by new looks. They may take this share of a core.
_FOLLOWING_SHARE = 0.2


@dataclass(frozen=True)
class About:
    """The whole log, at one moment."""

    extent: Span
    band: Span
    settings: Settings
    source: str
    losses: list[str]


def _band_of(tunings: list[Tuning]) -> Span:
    edges = [hz for tuning in tunings for hz in axis_of(tuning).edges_hz]
    return min(edges), max(edges)


class LogHub(Hub):
    """It opens on `since` to `until`, or on the `last` seconds. Raises if nothing is there."""

    no_lens = "a log keeps no samples but its captures"

    def __init__(
        self,
        folder: Path,
        statistic: str = "max",
        since: float | None = None,
        until: float | None = None,
        last: float | None = None,
        follows: bool = True,
    ) -> None:
        super().__init__("a log")
        self._folder, self._statistic, self._follows = folder, statistic, follows
        self.since, self.until, self.last = since, until, last
        self.failure: Exception | None = None
        """Of the latest query that failed."""
        with reading(folder) as log:
            self.about = self._about(log)
            begin, end = self.first_span(self.about.extent)
            tunings = list(log.tunings(begin, end)) if begin < end else []
        if not tunings:
            whole = span_in_words(*self.about.extent)
            raise InputError(f"the log {folder} has nothing in that time; it runs from {whole}")
        self.first_band = _band_of(tunings)
        self._thread = ThreadPoolExecutor(1, "afterglow-log-reader")
        self._asking: Future[About] | None = None
        self._asked_at = self._cost = 0.0

    @property
    def settings(self) -> Settings:
        return self.about.settings

    def first_span(self, extent: Span) -> Span:
        """The time that was asked for, as far as the log has it."""
        end = extent[1] if self.until is None else min(self.until, extent[1])
        begin = self.since if self.last is None else end - self.last
        return extent[0] if begin is None else max(begin, extent[0]), end

    def ask_for_glance(self) -> None:
        """Sees whether the log has grown. Raises if it can no longer be read."""
        if self._asking and self._asking.done():
            asked, self._asking = self._asking, None
            self.about = asked.result()
        is_due = time.monotonic() - self._asked_at > max(_EVERY, self._cost / _FOLLOWING_SHARE)
        if self._follows and is_due and not self._asking:
            self._asking, self._asked_at = self._ask(self._about), time.monotonic()

    def look(self, sight: Sight) -> Future[LogLook]:
        def timed(log: Queries) -> LogLook:
            began, found = time.monotonic(), look_at(log, sight, self._statistic)
            self._cost = time.monotonic() - began
            return found

        return self._ask(timed)

    def signals(self, span: Span, freq: Span) -> Future[list[Any]]:
        """The latest of those that touch that time and band."""
        search = Search("signals", *span, *freq)
        return self._ask(lambda log: log.entries(search, MOST_ENTRIES, None, True)[0])

    def send(self, command: Command) -> Future[str]:
        self.notice = "a log cannot be analysed again"
        refused: Future[str] = Future()
        refused.set_result(self.notice)
        return refused

    def _about(self, log: Queries) -> About:
        if not (extent := log.extent()):
            raise InputError(f"the log {self._folder} is empty: it has no spectra yet")
        tunings = list(log.tunings(*extent))
        band, source = _band_of(tunings), str(log.facts().get("source", ""))
        losses = losses_in_words(log.losses())
        return About(extent, band, settings_over(band, tunings), source, losses)

    def _ask(self, query: Callable[[Queries], _T]) -> Future[_T]:
        def work() -> _T:
            try:
                with reading(self._folder) as log:
                    return query(log)
            except Exception as error:
                self.failure = error
                raise

        return self._thread.submit(work)

    def _release(self) -> None:
        self._thread.shutdown(wait=False)
