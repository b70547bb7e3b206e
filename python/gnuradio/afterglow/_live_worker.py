"""The worker of a block whose results go to a hub, for viewers."""

import math
import time
from collections.abc import Iterable
from typing import Any

from gr_afterglow.core.mask import Mask
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import pop_group
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.trigger import TriggerSettings
from gr_afterglow.core.settings.viewing import Labelling, Replaying, Shedding, WaterfallRows
from gr_afterglow.core.units import engineering
from gr_afterglow.engine.window_engine import WindowEngine
from gr_afterglow.live.arrival import Arrival
from gr_afterglow.live.engine_hub import EngineHub
from gr_afterglow.live.tape import Tape
from gr_afterglow.results.events import Event

from ._background import Background
from ._iq import OF_THE_KERNELS
from ._setters import with_window_named
from ._trigger import TriggerWorker, pop_following, watcher_for
from ._worker import Message, Tags

# While it may drop, the block looks at its input again at least this often.
_LONGEST_CALL = 0.005
_LEAST_BUDGET = 2**16
_LONGEST_DELAY = 0.125
# A retune within this many seconds of a double click is taken for its result.
_ANSWERS_WITHIN = 2.0
# Without `settle`, this much is left out after such a retune. It covers the usual radios' buffers.
_SETTLE_AFTER_CLICK = 0.5
# These may fit only a span or a calibration whose kernels are still being built.
_MUST_FIT_THOSE = {"zoom_center", "unit"}
# Where the rate is only a label, the stream is taken to come this fast until it has been timed.
_LIKELY_RATE = 1e6
# The picture's pace is changed only by more than this factor, so that it stands still.
_PACE_TOLERANCE = 1.15
_SLOW_STREAM = "samples come far slower than"


def _is_near(one: float, other: float) -> bool:
    return 1 / _PACE_TOLERANCE < one / other < _PACE_TOLERANCE


class Click:
    """When the window was last double-clicked."""

    def __init__(self) -> None:
        self._when = -math.inf

    def note(self, hz: float) -> None:
        self._when = time.monotonic()

    def is_recent(self) -> bool:
        return time.monotonic() - self._when < _ANSWERS_WITHIN


class LiveWorker(TriggerWorker):
    longest_wait = 0.02
    engine: WindowEngine

    def __init__(self, name: str, wanted: TriggerSettings, keywords: dict[str, Any]) -> None:
        rows, shedding = pop_group(WaterfallRows, keywords), pop_group(Shedding, keywords)
        replaying, labelling = pop_group(Replaying, keywords), pop_group(Labelling, keywords)
        following, placement = pop_following(keywords), pop_group(Placement, keywords)
        settings, watcher = (
            Settings.from_keywords(**with_window_named(keywords)),
            watcher_for(name, wanted),
        )
        engine = WindowEngine(settings, placement, (rows.waterfall,), watcher)
        super().__init__(name, engine, watcher, following)
        self._tape = Tape(self.engine.settings.sample_type, replaying.replay_bytes)
        self.hub = EngineHub(self.engine, self.watcher, self._tape)
        self.hub.time_is_by_clock = labelling.span_is_label
        self._arrival = Arrival()
        self._may_drop, self._shedding, self._budget = shedding.drop, False, _LEAST_BUDGET
        self._unbroken = 0
        """Samples fed since some were last shed."""
        self._background = Background(self.hub, self.log)
        self.click = Click()

    def remark(self, text: str) -> None:
        super().remark(text)
        self.hub.remark = text

    def settling_time(self) -> float:
        return super().settling_time() or _SETTLE_AFTER_CLICK * self.click.is_recent()

    def _on_tagged_retune(self, by_hz: float) -> None:
        # gr-soapy tags a retune when it is asked for, and not when it arrives.
        if abs(by_hz) >= self.engine.settings.axis.bin_hz:
            self.engine.settle(self.settling_time())

    def configure(self, changes: dict[str, Any]) -> None:
        # What was asked for earlier must not undo this later.
        if OF_THE_KERNELS & set(changes) or (
            changes.get("box") is not None and self._background.has_mask
        ):
            self._background.finish()
        super().configure(changes)

    def _settings_after(self, changes: dict[str, Any]) -> Settings:
        return self._background.settings_after(changes)

    def _set_settings(self, changes: dict[str, Any]) -> None:
        if not (OF_THE_KERNELS | _MUST_FIT_THOSE) & set(changes):
            self.configure(changes)
        elif not self._background.takes_changes(changes):
            super().configure(changes)

    def _set_mask(self, mask: Mask | None) -> None:
        if not self._background.takes_mask(mask):
            super()._set_mask(mask)

    def learn(self, seconds: float) -> None:
        if self._background.has_mask:
            self._background.finish()
        super().learn(seconds)

    def share(self, available: int, buffer_items: int) -> int:
        if not self._may_drop:
            return available
        # It sheds every other call at most, so that however great the overload, something shows.
        # A buffer that is sized by time is often half full, since a throttle writes that much.
        brief = min(buffer_items * 5 // 8, round(self.engine.settings.samp_rate * _LONGEST_DELAY))
        # Shedding loses the unfinished window, so a long one is first given time to fill.
        may_shed = not self._shedding and self._unbroken >= 2 * self.engine.settings.length
        self._shedding = may_shed and available > max(buffer_items // 4, brief)
        return available if self._shedding else max(self._budget, 4 * self.engine.settings.length)

    def take(self, items: Array, tags: Tags, position: int) -> Tags:
        self._arrival.note(len(items))
        self._keep_pace()
        self.hub.before_feeding()
        began = time.monotonic()
        tags = super().take(items, tags, position)
        if self._may_drop and not self._shedding and len(items) >= self._budget:
            was_quick = time.monotonic() - began < _LONGEST_CALL
            self._budget = max(_LEAST_BUDGET, round(self._budget * (1.25 if was_quick else 0.8)))
        return tags

    def _keep_pace(self) -> None:
        """Frames and fading go by the clock where the stated rate would make them take ages."""
        settings, arrival, hub = self.engine.settings, self._arrival, self.hub
        rate = arrival.rate or _LIKELY_RATE
        stated = rate if hub.time_is_by_clock else settings.samp_rate
        self._tape.is_on = arrival.can_be_kept(stated, settings.sample_type.size)
        is_slow = arrival.is_far_below(stated, was_so=self.engine.slowness != 1)
        # A density box judges frames, so their length must not depend on the clock.
        by_clock = (hub.time_is_by_clock or is_slow) and self.watcher.rules.box is None
        slowness = settings.samp_rate / rate if by_clock else 1.0
        if _is_near(slowness, 1):  # The label is the true rate, so times can be exact.
            slowness = 1.0
        if slowness == self.engine.slowness or (
            slowness != 1 and _is_near(slowness, self.engine.slowness)
        ):
            return
        was_at_pace = self.engine.slowness == 1
        self.engine.set_slowness(slowness)
        if by_clock and was_at_pace and not hub.time_is_by_clock:
            said = engineering(stated, "S/s")
            self.remark(f"{_SLOW_STREAM} {said}, so the picture fades and scrolls by the clock")
        elif not by_clock and hub.remark.startswith(_SLOW_STREAM):
            hub.remark = ""

    def failed(self, error: Exception) -> None:
        super().failed(error)
        self.hub.error = str(error)

    def finish(self) -> Iterable[Message]:
        self.engine.end_frame()
        return super().finish()

    def _feed(self, samples: Array) -> None:
        if not self._shedding:
            super()._feed(samples)
            self.hub.processed += len(samples)
            self._unbroken += len(samples)
        elif len(samples):
            self.engine.pass_over(len(samples))
            self.hub.dropped += len(samples)
            self._unbroken = 0

    def _events(self, wait: bool) -> list[Event]:
        return self.hub.gather(wait)
