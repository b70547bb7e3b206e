"""The worker of the sweep block: it follows the source's tags, and makes the messages."""

import math
import time
from collections.abc import Iterable
from itertools import groupby
from typing import TYPE_CHECKING, Any

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.following import Following
from gr_afterglow.engine.sweep.engine import SweepEngine
from gr_afterglow.results.events import Event
from gr_afterglow.results.passes import Pass
from gr_afterglow.results.signals import Signal

from ._base import logger_of
from ._messages import key_of, number_in, time_in
from ._tuning_tags import LARGEST_PACKET, in_words
from ._worker import Message, Tags, Worker

if TYPE_CHECKING:
    from gr_afterglow.live.sweep_stop import SweepHubs

# Time goes by the samples, unless they have fallen this many seconds behind the clock.
_MOST_LAG = 0.1


class SweepWorker(Worker):
    longest_wait = 0.002

    def __init__(self, engine: SweepEngine, following: Following) -> None:
        self._engine, self.follows_tags = engine, bool(following.follow_tags)
        self._messages: list[Message] = []
        self.gives_spectra = self.has_ended = False
        self.hubs: SweepHubs | None = None
        self._tagged_at = -math.inf
        self._stamp: tuple[int, float] | None = None
        engine.listeners.append(self._on_pass)

    def remark(self, text: str) -> None:
        logger_of("sweep").warn(text)
        if self.hubs:
            self.hubs.say(text)

    def pace(self) -> tuple[float | None, float]:
        return self._engine.settings.samp_rate, 1.0

    def start(self, resumes: bool) -> None:
        self._engine.restart(counts_anew=not resumes)
        self.has_ended, self._stamp = False, None

    def take(self, items: Array, tags: Tags, position: int) -> Tags:
        engine, done = self._engine, 0
        with engine.working():
            now = time.time() - (self.arrived - position) / engine.settings.samp_rate
            if now - engine.timeline.time_at(engine.position) > _MOST_LAG:
                engine.set_time(now)
            for index, group in groupby(tags if self.follows_tags else (), lambda pair: pair[0]):
                engine.feed(items[done:index])
                self._follow({key_of(tag): tag.value for _, tag in group}, position + index)
                done = index
            engine.feed(items[done:])
        return []

    def _follow(self, values: dict[str, Any], position: int) -> None:
        engine = self._engine
        rate, center = (
            number_in(values[key]) if key in values else None for key in ("rx_rate", "rx_freq")
        )
        stamp = time_in(values["rx_time"]) if "rx_time" in values else None
        if rate and not math.isclose(rate, engine.settings.samp_rate, rel_tol=1e-9):
            typed, tagged = (in_words("samp_rate", r) for r in (engine.settings.samp_rate, rate))
            engine.configure(samp_rate=rate)
            self.remark(
                f"the source's tags have replaced samp_rate {typed} with {tagged}. "
                "Behind a filter that decimates they are stale: set follow_tags=False"
            )
        is_news = center is not None and engine.on_tag(center)
        lost = self._lost_before(position, stamp, repeats=center is not None)
        if lost is not None and not is_news and engine.is_looking:
            engine.mark_gap(lost)

    def _lost_before(self, position: int, stamp: float | None, repeats: bool) -> int | None:
        """A radio repeats its tags after an overflow, but some do with every packet."""
        if stamp is not None:
            before, self._stamp = self._stamp, (position, stamp)
            if before:
                lost = round((stamp - before[1]) * self._engine.settings.samp_rate) - (
                    position - before[0]
                )
                return max(lost, 0) if abs(lost) > self._engine.settings.hop // 8 else None
        if not repeats:
            return None
        since, self._tagged_at = position - self._tagged_at, position
        return 0 if LARGEST_PACKET < since < math.inf else None

    def _on_pass(self, whole: Pass | None, events: list[Event], signals: list[Signal]) -> None:
        if whole and self.gives_spectra:
            settings, when = (
                whole.settings,
                {"time": whole.begin, "duration": whole.end - whole.begin},
            )
            axis = {
                "freq_low": settings.freq_low,
                "bin_hz": settings.axis.bin_hz,
                "unit": settings.unit,
            }
            levels = {"max_db": whole.max_db, "mean_db": whole.mean_db}
            self._messages.append(Message("spectrum", when | axis | levels))
        self._messages += [Message("event", vars(event)) for event in events]
        self._messages += [Message("signal", vars(signal)) for signal in signals]

    def collect(self, wait: bool) -> Iterable[Message]:
        with self._engine.guard.lock:
            if self._engine.is_done and not self.has_ended:
                self.has_ended = True
                self._engine.finish()
            messages, self._messages = self._messages, []
        return messages

    def failed(self, error: Exception) -> None:
        if self.hubs:
            self.hubs.fail(str(error))

    def finish(self) -> Iterable[Message]:
        self._engine.finish()
        return self.collect(wait=True)
