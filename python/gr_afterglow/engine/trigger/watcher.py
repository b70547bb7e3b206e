"""The watcher that tests every spectrum against a mask or a box, and fires events."""

import bisect
import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gr_afterglow.core import checks
from gr_afterglow.core.errors import warn
from gr_afterglow.core.mask import Mask
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import declarations
from gr_afterglow.core.settings.effects import REARM, RESTART, Effect
from gr_afterglow.core.settings.trigger import LONGEST, Capturing, FirstMask, Rules, TriggerSettings
from gr_afterglow.engine.analyzer_engine import AnalyzerEngine
from gr_afterglow.engine.watcher import Watcher
from gr_afterglow.opencl.ops.watch import Sightings
from gr_afterglow.results.events import Event

from .boxes import BoxFinder
from .capture import Capturer, check_capture_size
from .excursions import Excursion
from .learning import Learned, Learning, Lessons
from .masks import MaskFinder
from .writer import CaptureWriter

Report = Callable[[str], None]


class TriggerWatcher(Watcher):
    """Give it to an `AnalyzerEngine`, and keep that engine for as long as this is used.

    `on_loss` is told that captures are being lost, and `on_notice` that a mask is learned again.
    A `patient` one waits for a slow disk, where nothing is lost by holding up the stream.
    With a `writer`, captures go to that.
    """

    rules: Rules
    fixed = (*declarations(FirstMask), *declarations(Capturing))

    def __init__(
        self,
        wanted: TriggerSettings,
        on_loss: Report = warn,
        on_notice: Report = warn,
        patient: bool = False,
        writer: CaptureWriter | None = None,
    ) -> None:
        self._given_writer = writer
        self.rules, self._wanted = wanted.rules, wanted
        self._on_loss, self._on_notice, self._patient = on_loss, on_notice, patient
        self.mask: Mask | None = None
        self.armed = True
        self._lessons: Lessons | None = None
        self._capturer: Capturer | None = None
        self._earlier_writers: list[CaptureWriter] = []
        self._events: list[Event] = []
        self._fired_at: list[int] = []
        """In order: the offsets that may still hold off an event."""

    @property
    def _learning(self) -> Learning | None:
        present = self._lessons and self._lessons.present
        return present if isinstance(present, Learning) else None

    @property
    def learning(self) -> bool:
        return self._learning is not None

    @property
    def is_idle(self) -> bool:
        return not (self.mask or self.rules.box or self._learning)

    @property
    def mask_db(self) -> Array | None:
        mask = self.mask
        return mask.levels(self._engine.settings.axis) if mask else None

    @property
    def mask_points(self) -> Array | None:
        mask = self.mask
        return mask.points(self._engine.settings.axis) if mask else None

    @property
    def _writers(self) -> list[CaptureWriter]:
        capturer = self._capturer
        return self._earlier_writers + ([capturer.writer] if capturer else [])

    @property
    def captures(self) -> list[Path]:
        return [path for writer in self._writers for path in writer.saved]

    @property
    def captures_saved(self) -> int | None:
        """None if it saves none."""
        return sum(writer.saved_count for writer in self._writers) if self._writers else None

    @property
    def captures_lost(self) -> int:
        return sum(writer.lost for writer in self._writers)

    def set_mask(self, mask_db: Any) -> None:
        mask = None if mask_db is None else Mask.of(mask_db, self._engine.settings.bins)
        with self._engine.interrupted(REARM):
            self._forget_mask()
            self.mask, self.rules = mask, self.rules.replace(box=None)

    def learn(self, seconds: float) -> None:
        seconds = checks.positive("learn", seconds, 1e-12, LONGEST)
        with self._engine.working():
            self.set_mask(None)
            self._engine.reset()
            self._lessons = Lessons(seconds, self._engine.settings)

    @property
    def capturing(self) -> Capturing:
        return self._wanted.capturing

    def set_capturing(self, capturing: Capturing) -> None:
        """Captures that are waiting for their samples are saved as far as those go."""
        engine = self._engine
        with engine.working():
            if capturing.capture_dir:
                seconds = capturing.pre + self.rules.longest_event + capturing.post
                check_capture_size(seconds, engine.settings)
            new = self._new_capturer(capturing)
            with engine.interrupted(REARM):
                old, self._capturer = self._capturer, new
                self._wanted = replace(self._wanted, capturing=capturing)
                if old:
                    old.flush()
                    self._earlier_writers.append(old.writer)
                if new:
                    new.note_break(engine.samples, engine.settings, engine.losses, skips=True)

    def _new_capturer(self, capturing: Capturing) -> Capturer | None:
        if not capturing.capture_dir:
            return None
        writer = self._given_writer or CaptureWriter(
            capturing.capture_dir, capturing.disk_budget, self._on_loss, self._patient
        )
        return Capturer(capturing, self._engine.settings, self._engine.timeline, writer)

    def arm(self, armed: bool) -> None:
        with self._engine.working():
            self._catch_up(wait=True)
            self.armed = bool(armed)

    def events(self, wait: bool) -> list[Event]:
        with self._engine.working():
            self._catch_up(wait)
            self._settle_captures()
            events, self._events = self._events, []
            return events

    def may_be_in_event(self) -> bool:
        """Whether the stream would leave an event open, if it ended after one more sample."""
        with self._engine.working():
            self._catch_up(wait=True)
            is_at_window = self._engine.stream.held + 1 >= self._engine.settings.length
            return self._finder.has_open or is_at_window

    def report_open_event(self, is_over: bool = False) -> None:
        """For a stream that may have ended. If it goes on, those events are not reported again.

        One that is still too short stays open, since it may yet last long enough.
        """
        with self._engine.working():
            self._catch_up(wait=True)
            if self.rules.fire_on == "enter":
                shortest = self._spectra_for(self.rules.min_duration * (1 - 1e-12))
                for excursion, ongoing in self._finder.cut_short(shortest, is_over):
                    self._fire(excursion, ongoing)

    def finish(self) -> None:
        with self._engine.working():
            self.report_open_event(is_over=True)
            if self._capturer:
                self._capturer.flush()
        for writer in self._writers:
            writer.wait()

    def check(self, rules: Rules, settings: Settings) -> None:
        capturing = self._wanted.capturing
        if capturing.capture_dir:
            check_capture_size(capturing.pre + rules.longest_event + capturing.post, settings)

    def on_start(self, engine: AnalyzerEngine[Settings]) -> None:
        self._engine, first = engine, self._wanted.first_mask
        if first.mask_db is not None:
            self.mask = Mask.of(first.mask_db, engine.settings.bins)
        self._capturer = self._new_capturer(self._wanted.capturing)
        if first.learn:
            self._lessons = Lessons(first.learn, engine.settings)
        self._start_run()

    def on_samples(self, samples: Array, feed: Callable[[Array], None]) -> None:
        while self._learning and len(samples) >= self._learning.samples_left:
            part, samples = np.split(samples, [self._learning.samples_left])
            self._pass_on(part, feed)
            self._end_learning(self._learning)
        if self._learning:
            self._learning.samples_left -= len(samples)
        self._pass_on(samples, feed)

    def on_sightings(self, sightings: Sightings) -> None:
        for excursion, ongoing in self._finder.add(sightings):
            self._fire(excursion, ongoing)

    def on_break(self, reason: Effect) -> None:
        if Effect.EVENT in reason:
            self.report_open_event(is_over=Effect.GAP in reason)
        if Effect.SKIP in reason and self._capturer:
            self._capturer.flush()
        if Effect.STATISTICS in reason and self._learning:
            self._learning.keep(self._engine.traces(), self._engine.settings)

    def on_resume(self, reason: Effect) -> None:
        engine, lessons = self._engine, self._lessons
        is_stale = lessons and Effect.LEARNED in reason and not lessons.fit(engine.settings)
        if self.rules.box:
            self._forget_mask()
        elif lessons and is_stale:
            self._lessons = Lessons(lessons.seconds, engine.settings)
        elif lessons:
            lessons.follow(engine.settings, RESTART in reason)
        if Effect.SEEK in reason:
            self._fired_at = []
        if Effect.EVENT in reason:
            self._start_run()
        if self._capturer and reason & (Effect.GAP | Effect.NUDGE):
            self._capturer.note_break(
                engine.samples, engine.settings, engine.losses, skips=Effect.SKIP in reason
            )
        if is_stale and self._lessons:
            self._on_notice(
                f"the learned mask does not fit the new settings: "
                f"learning again for {self._lessons.seconds:g} s"
            )

    def _forget_mask(self) -> None:
        self.mask = self._lessons = None

    def _end_learning(self, learning: Learning) -> None:
        if learned := learning.result(self._engine.traces(), self._engine.settings):
            with self._engine.interrupted(REARM):
                assert self._lessons
                self._lessons.finish(learned)

    def _spectra_for(self, seconds: float) -> int:
        """The fewest that span this long."""
        settings = self._engine.settings
        after_first = seconds * settings.samp_rate - settings.length
        return max(math.ceil(after_first / settings.hop) + 1, 1)

    def _start_run(self) -> None:
        """Starts an unbroken run of spectra with the present mask. None may be in flight."""
        settings, rules, watch = self._engine.settings, self.rules, self._engine.pipeline.watch
        assert watch
        if self._lessons:
            lesson = self._lessons.present
            self.mask = (
                lesson.mask(settings, rules.margin_db) if isinstance(lesson, Learned) else None
            )
        longest = self._spectra_for(rules.longest_event) if rules.fire_on == "enter" else None
        self._finder: BoxFinder | MaskFinder = (
            BoxFinder(longest, settings.frame_spectra, rules.threshold)
            if rules.box
            else MaskFinder(longest, settings.bins, math.ceil(settings.length / settings.hop))
        )
        self._run_start = self._engine.stream.position
        if rules.box:
            low, high, bottom, top = rules.box
            levels = np.where(settings.axis.touching(low, high), bottom, np.inf)
            watch.set_mask(levels - settings.level_offset, 0, top - settings.level_offset)
        elif self.mask:
            levels = self.mask.levels(settings.axis)
            watch.set_mask(levels - settings.level_offset, rules.hysteresis_db)
        else:
            watch.set_mask(None)

    def _pass_on(self, samples: Array, feed: Callable[[Array], None]) -> None:
        if not self._capturer:
            feed(samples)
            return
        # Waiting for the verdict on each call means that only the last `pre` seconds are copied.
        self._capturer.recent.lend(samples)
        feed(samples)
        self._engine.pass_on_sightings(wait=True)
        self._settle_captures()

    def _settle_captures(self) -> None:
        if self._capturer:
            finder, needed = self._finder, self._engine.stream.position
            if self.mask or self.rules.box:
                spectrum = (
                    finder.undecided_from if self.rules.fire_on == "enter" else finder.settled
                )
                needed = self._run_start + spectrum * self._engine.settings.hop
            self._capturer.settle(needed)

    def _catch_up(self, wait: bool) -> None:
        self._engine.launch_held()
        self._engine.pass_on_sightings(wait)

    def _is_held_off(self, offset: int) -> bool:
        """If not, it is noted. A long event is known only after short ones that began later."""
        rate, fired = self._engine.settings.samp_rate, self._fired_at
        holdoff = round(self.rules.holdoff * rate)
        if bisect.bisect_right(fired, offset - holdoff) < bisect.bisect_left(
            fired, offset + holdoff
        ):
            return True
        bisect.insort(fired, offset)
        oldest = offset - holdoff - (2 * self.rules.longest_event * rate if holdoff else 0)
        del fired[: bisect.bisect_left(fired, oldest)]
        return False

    def _fire(self, seen: Excursion, ongoing: bool) -> None:
        settings, rules = self._engine.settings, self.rules
        span, enters = settings.samples_for(seen.end - seen.first), rules.fire_on == "enter"
        offset = self._run_start + (seen.first if enters else seen.end) * settings.hop
        duration = span / settings.samp_rate
        too_short = duration < rules.min_duration * (1 - 1e-12)
        if not self.armed or too_short or self._is_held_off(offset):
            return
        self.armed = rules.repeat
        event = Event(
            offset=offset,
            time=self._engine.timeline.time_at(offset),
            duration=duration,
            freq_low=settings.axis.hz_at(seen.low_bin - 0.5),
            freq_high=settings.axis.hz_at(seen.high_bin + 0.5),
            peak_freq=settings.axis.hz_at(float(seen.peak_bin)),
            peak_db=seen.peak_dbfs + settings.level_offset,
            ongoing=ongoing,
            unit=settings.unit,
        )
        self._events.append(event)
        if self._capturer:
            self._capturer.want(event, span if enters else settings.length, settings)
