"""The watcher that tests every spectrum against a mask or a box, and fires events."""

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

from .capture import Capturer, check_capture_size
from .excursions import Excursion, ExcursionFinder
from .learning import Learned, Learning
from .writer import CaptureWriter

Report = Callable[[str], None]


class TriggerWatcher(Watcher):
    """Give it to an `AnalyzerEngine`, and keep that engine for as long as this is used.

    `on_loss` is told that captures are being lost, and `on_notice` that a mask is learned again.
    A `patient` one waits for a slow disk, where nothing is lost by holding up the stream.
    """

    rules: Rules
    fixed = (*declarations(FirstMask), *declarations(Capturing))

    def __init__(
        self,
        wanted: TriggerSettings,
        on_loss: Report = warn,
        on_notice: Report = warn,
        patient: bool = False,
    ) -> None:
        self.rules, self._wanted = wanted.rules, wanted
        self._on_loss, self._on_notice, self._patient = on_loss, on_notice, patient
        self.mask: Mask | None = None
        self.armed = True
        self._learning: Learning | None = None
        self._learned: Learned | None = None
        self._capturer: Capturer | None = None
        self._earlier_writers: list[CaptureWriter] = []
        self._events: list[Event] = []
        self._quiet_until = 0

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
        return sum(len(writer.saved) for writer in self._writers) if self._writers else None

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
            self._learning = Learning(seconds, self._engine.settings)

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
        engine = self._engine
        return Capturer(capturing, engine.settings, engine.timeline, self._on_loss, self._patient)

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
            is_open = self._finder.undecided_from < self._finder.settled
            return is_open or self._engine.stream.held + 1 >= self._engine.settings.length

    def report_open_event(self) -> None:
        """For a stream that may have ended. If it goes on, that event is not reported again."""
        with self._engine.working():
            self._catch_up(wait=True)
            if self.rules.fire_on == "enter":
                for excursion, ongoing in self._finder.cut_short():
                    self._fire(excursion, ongoing)

    def finish(self) -> None:
        with self._engine.working():
            self.report_open_event()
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
            self._learning = Learning(first.learn, engine.settings)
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
            self.report_open_event()
        if Effect.SKIP in reason and self._capturer:
            self._capturer.flush()
        if Effect.STATISTICS in reason and self._learning:
            self._learning.keep(self._engine.traces(), self._engine.settings)

    def on_resume(self, reason: Effect) -> None:
        engine, learned = self._engine, self._learned
        stale = (
            learned
            if learned and Effect.LEARNED in reason and not learned.fits(engine.settings)
            else None
        )
        if self.rules.box:
            self._forget_mask()
        elif stale:
            self._forget_mask()
            self._learning = Learning(stale.seconds, engine.settings)
        elif self._learning and RESTART in reason:
            # The spectra so far are of another band, or of another kind.
            self._learning = Learning(self._learning.seconds, engine.settings)
        if Effect.SEEK in reason:
            self._quiet_until = 0
        if Effect.EVENT in reason:
            self._start_run()
        if self._capturer and reason & (Effect.GAP | Effect.NUDGE):
            self._capturer.note_break(
                engine.samples, engine.settings, engine.losses, skips=Effect.SKIP in reason
            )
        if stale and self._learning:
            self._on_notice(
                f"the learned mask does not fit the new settings: "
                f"learning again for {stale.seconds:g} s"
            )

    def _forget_mask(self) -> None:
        self.mask = self._learning = self._learned = None

    def _end_learning(self, learning: Learning) -> None:
        if learned := learning.result(self._engine.traces(), self._engine.settings):
            with self._engine.interrupted(REARM):
                self._learning, self._learned = None, learned

    def _start_run(self) -> None:
        """Starts an unbroken run of spectra with the present mask. None may be in flight."""
        settings, rules, watch = self._engine.settings, self.rules, self._engine.pipeline.watch
        assert watch
        if self._learned:
            self.mask = self._learned.mask(settings, rules.margin_db)
        after_first = rules.longest_event * settings.samp_rate - settings.length
        spectra = max(math.ceil(after_first / settings.hop) + 1, 1)
        self._finder = ExcursionFinder(
            longest=spectra if rules.fire_on == "enter" else None,
            frame=settings.frame_spectra if rules.box else 0,
            threshold=rules.threshold,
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

    def _fire(self, seen: Excursion, ongoing: bool) -> None:
        settings, rules = self._engine.settings, self.rules
        span, enters = settings.samples_for(seen.end - seen.first), rules.fire_on == "enter"
        offset = self._run_start + (seen.first if enters else seen.end) * settings.hop
        duration = span / settings.samp_rate
        too_short = duration < rules.min_duration * (1 - 1e-12)
        if not self.armed or offset < self._quiet_until or too_short:
            return
        self.armed = rules.repeat
        self._quiet_until = offset + round(rules.holdoff * settings.samp_rate)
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
