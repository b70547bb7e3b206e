"""Logs a stream of samples."""

import weakref
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.detector import Detecting, check_detectable
from gr_afterglow.core.settings.effects import Effect
from gr_afterglow.core.settings.logs import Logging
from gr_afterglow.core.settings.trigger import TriggerSettings
from gr_afterglow.engine.trigger.watcher import TriggerWatcher
from gr_afterglow.engine.window_engine import Tap, WindowEngine
from gr_afterglow.log.folder import CAPTURES
from gr_afterglow.log.gathering import Levels
from gr_afterglow.log.lists import Gap
from gr_afterglow.log.rows import Grid
from gr_afterglow.results.events import Event
from gr_afterglow.results.frames import Frames

from .dating import Dater
from .detecting import SideDetector
from .logger import Logger

OUTPUTS = ("max", "mean")
# Reading the histogram at each of a hopping radio's retunes would cost more than all else.
_SHORTEST_DENSITY = 0.5
_LONGEST_BAD_GAP, _OVER_THE_TOP_DB = 60.0, 1.0


class StreamLogger(Logger, Tap):
    """Make an engine with `OUTPUTS` and this one's `trigger`, and `attach` it."""

    def __init__(
        self, wanted: Logging, bins: int, source: str, say: Callable[[str], None], is_file: bool
    ) -> None:
        super().__init__(wanted, bins, source, say, patient=is_file)
        self._wanted, self.dater = wanted, Dater(is_file, self.writer.say)
        self._detector: SideDetector | None = None
        self._is_broken = True
        self._bad: Gap | None = None

    def trigger(self, wanted: TriggerSettings, may_get_mask: bool = False) -> TriggerWatcher:
        if self._wanted.save_captures and (wanted.criteria or may_get_mask):
            folder, self._saves_captures = self.writer.folder / CAPTURES, True
            wanted = replace(wanted, capturing=wanted.capturing.replace(capture_dir=folder))
        return TriggerWatcher(wanted, self.writer.say, self.writer.say, writer=self.captures)

    def attach(self, engine: WindowEngine, rules: Detecting) -> None:
        self._engine: WindowEngine = weakref.proxy(engine)
        if self._wanted.detect:
            self._saves_captures |= self._wanted.save_captures
            captures = self.captures if self._wanted.save_captures else None
            self._detector = SideDetector(engine, rules, captures, self.writer.say)
        engine.tap = self

    def checked_rules(self, changes: dict[str, Any]) -> Callable[[], None]:
        """For the detector. Raises if they are refused, and else returns what makes them."""
        return self._detector.checked(changes) if self._detector and changes else lambda: None

    def check(self, settings: Settings) -> None:
        super().check(settings)
        if self._detector:
            check_detectable(settings)

    def open(self) -> None:
        super().open()
        self.dater.is_resumed = True

    def before_feed(self, count: int) -> None:
        if count:
            self.dater.before_feed(self._engine, count, self._end)

    def on_samples(self, samples: Array, position: int) -> None:
        if not len(samples):
            return
        engine = self._engine
        time = engine.timeline.time_at(position)
        if self._densities.is_due(time):
            self._cut_density()
        self._note_span(time, time + len(samples) / engine.settings.samp_rate, engine.losses)
        if self._detector:
            self._detector.feed(samples, position, time, engine.settings, self._is_broken)
        self._is_broken = False

    def on_break(self, reason: Effect) -> None:
        self._is_broken |= Effect.GAP in reason
        if Effect.STATISTICS in reason:
            if self._densities.seconds >= _SHORTEST_DENSITY:
                self._cut_density()
            self._densities.forget()

    def _cut_density(self) -> None:
        settings, totals = self._engine.settings, self._engine.totals()
        self._densities.cut(settings, totals.counts)
        if totals.spectra and totals.max_db.max() > settings.ref_level + _OVER_THE_TOP_DB:
            self.writer.say("signals are over ref_level, where the log's density ends")

    def add(self, batches: list[Frames[Settings]], events: list[Event]) -> None:
        for frames in batches:
            self._note_bad_spectra(frames)
            if frames.spectra.any():
                self.writer.add_levels(self._levels_of(frames))
        self.writer.add_entries(events)
        if self._detector:
            self.writer.add_entries(self._detector.watcher.signals())
            self._renew(self._detector.watcher.ongoing)

    def _note_bad_spectra(self, frames: Frames[Settings]) -> None:
        """Frames that have no other are a gap."""
        if not (frames.bad_spectra.any() or self._bad):
            return
        self.writer.count("bad_spectra", int(frames.bad_spectra.sum()))
        time_at = self._engine.timeline.time_at
        for start, end, good in zip(frames.start, frames.end, frames.spectra, strict=True):
            if not good:
                began = self._bad.time if self._bad else time_at(int(start))
                self._bad = Gap(began, time_at(int(end) - 1) - began, 0, "bad")
            if self._bad and (good or self._bad.duration > _LONGEST_BAD_GAP):
                self._end_bad_gap()

    def _end_bad_gap(self) -> None:
        self.writer.add_entries(filter(None, [self._bad]))
        self._bad = None

    def _levels_of(self, frames: Frames[Settings]) -> Levels:
        settings, first = frames.settings, int(frames.start[0])
        time, good = self._engine.timeline.time_at(first), np.flatnonzero(frames.spectra)
        begins, ends = (
            time + (edges[good] - first) / settings.samp_rate
            for edges in (frames.start, frames.end)
        )
        seconds = frames.spectra[good] / settings.spectrum_rate
        most, mean = (frames[name][good] for name in OUTPUTS)
        return Levels(Grid.of_spectra(settings), begins, ends, seconds, most, mean)

    def finish(self) -> None:
        """After the engine's last frames and events have been added."""
        self._end_bad_gap()
        if self._detector:
            self._detector.watcher.finish()
            self.add([], [])
        if self._densities.seconds:
            self._cut_density()

    def finish_transfers(self) -> None:
        if self._detector:
            self._detector.finish_transfers()
