"""The watcher that keeps a finder for each tuning, and collects their signals and bursts."""

import weakref
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from gr_afterglow.core.errors import SettingsConflict, warn
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import declarations
from gr_afterglow.core.settings.detector import Detecting, Extracting, check_detectable
from gr_afterglow.core.settings.effects import Effect
from gr_afterglow.engine.recent import RecentSamples
from gr_afterglow.engine.trigger.capture import MAX_CAPTURE_BYTES
from gr_afterglow.engine.trigger.writer import CaptureWriter
from gr_afterglow.engine.watcher import Watcher
from gr_afterglow.opencl.ops.block_pipeline import block_spectra
from gr_afterglow.opencl.ops.detection import Block
from gr_afterglow.results.signals import Burst, Signal

from .cutting import Cutter, Stretch, as_sigmf, longest_margin
from .engine import DetectorEngine
from .finder import Finder, Reports, Told
from .joining import LONGEST_PATIENCE

BURST_PREFIX = "signal_"
# Floors are kept for so many bins in all. The tuning that was left longest ago goes first.
_MOST_BINS = 2**22
_OF_THE_TUNING = {"center_freq", "samp_rate", "settle"}
_MOST_FORETOLD = 10_000
# Windows. Two reports of one signal may differ by this much in time.
_SAME_WITHIN = 8


def _are_the_same(one: Signal, other: Signal, slack: int) -> bool:
    return (
        abs(one.offset - other.offset) <= slack
        and one.time < other.time + other.duration
        and other.time < one.time + one.duration
        and one.freq_low < other.freq_high
        and other.freq_low < one.freq_high
    )


class DetectorWatcher(Watcher):
    """Give it to a `DetectorEngine`, and keep that engine for as long as this is used."""

    rules: Detecting
    fixed = tuple(declarations(Extracting))

    def __init__(
        self,
        rules: Detecting,
        extracting: Extracting,
        on_loss: Callable[[str], None] = warn,
        patient: bool = False,
        writer: CaptureWriter | None = None,
    ) -> None:
        self.rules, self._extracting, self._on_loss = rules, extracting, on_loss
        self._cutter: Cutter | None = None
        self._writer = writer
        if extracting.capture_dir and not writer:
            budget = extracting.disk_budget
            self._writer = CaptureWriter(
                extracting.capture_dir, budget, on_loss, patient, BURST_PREFIX
            )
        self._finders: dict[tuple[float, float], Finder] = {}
        self._finder: Finder
        self._may_go_on = True
        self._decided_at = 0
        """The end of the last block, which does not depend on the calls."""
        self._recent = RecentSamples()
        self._signals: list[Signal] = []
        self._bursts: list[Burst] = []
        self._foretold: list[Signal] = []
        """What `foretell` has reported, and the finder is yet to."""
        self._foretold_at = self.spectra = self.bad_spectra = 0

    @property
    def _cuts(self) -> bool:
        return self._extracting.extract or bool(self._writer)

    def set_extract(self, extract: bool) -> None:
        """Between two runs of the stream."""
        with self._engine.working():
            self._extracting = self._extracting.replace(extract=extract)
            self.check(self.rules, self._engine.settings)
            self._prepare_cutting()

    def _prepare_cutting(self) -> None:
        engine, rate = self._engine, self._extracting.extract_rate
        self._recent.restart(engine.samples)
        if self._cuts and not self._cutter:
            self._cutter = Cutter(
                engine.device, engine.settings, engine.placement.shape, rate, self._on_loss
            )

    @property
    def captures(self) -> list[Path]:
        return self._writer.saved if self._writer else []

    @property
    def captures_lost(self) -> int:
        return self._writer.lost if self._writer else 0

    @property
    def floor_db(self) -> Array | None:
        floor, settings = self._finder.floor, self._engine.settings
        return None if floor is None else 10 * np.log10(floor) + settings.level_offset

    def signals(self) -> list[Signal]:
        with self._engine.working():
            self._engine.launch_held()
            signals, self._signals = self._signals, []
            return signals

    def ongoing(self) -> list[Signal]:
        with self._engine.working():
            return self._finder.ongoing()

    def bursts(self) -> list[Burst]:
        with self._engine.working():
            bursts, self._bursts = self._bursts, []
            return bursts

    @property
    def has_news(self) -> bool:
        """Whether `foretell` has anything to look at."""
        return self._engine.samples != self._foretold_at

    def foretell(self) -> None:
        """For a stream that may have ended: reports as `finish` would, but can go on unbroken."""
        engine = self._engine
        with engine.working():
            if not self.has_news:
                return
            engine.launch_held()
            self._foretold_at, trial = engine.samples, self._finder.copy()
            unfinished = engine.pipeline.unfinished
            told = trial.add(engine.pipeline.ring, *unfinished)[0] if unfinished else []
            told += trial.end_run(engine.pipeline.ring, may_return=False)
            self._foretold = self._foretold[-_MOST_FORETOLD:] + self._deliver(told)

    def finish(self) -> None:
        with self._engine.working():
            self._may_go_on = False
            self._engine.interrupt(Effect.GAP | Effect.EVENT)
            self._may_go_on = True
            for finder in self._finders.values():
                self._deliver(finder.give_up())
        if self._writer:
            self._writer.wait()

    def _kept_samples(self, rules: Detecting, settings: Settings) -> int:
        """From a signal's beginning to when it is reported, at most."""
        spectra = 3 * block_spectra(settings) + LONGEST_PATIENCE
        seconds = rules.max_duration + 2 * rules.merge_time
        return (
            round(seconds * settings.samp_rate)
            + settings.samples_for(spectra)
            + longest_margin(settings)
        )

    def check(self, rules: Detecting, settings: Settings) -> None:
        check_detectable(settings)
        if not self._cuts:
            return
        self._extracting.check_rate(settings.samp_rate)
        size = self._kept_samples(rules, settings) * settings.sample_type.size
        if size > MAX_CAPTURE_BYTES:
            raise SettingsConflict(
                f"cutting out signals needs {size / 2**30:.1f} GiB of memory at this rate, "
                f"max_duration and merge_time; the limit is {MAX_CAPTURE_BYTES >> 30} GiB"
            )

    def on_start(self, engine: DetectorEngine) -> None:
        self._engine, self._reports = engine, Reports(engine.timeline)
        self._made_with = engine.settings, self.rules
        self._prepare_cutting()
        self.on_resume(Effect.EVENT)

    def on_samples(self, samples: Array, feed: Callable[[Array], None]) -> None:
        if not self._cuts:
            feed(samples)
            return
        self._recent.lend(samples)
        feed(samples)
        engine = self._engine
        unfinished = engine.pipeline.unfinished
        needed = unfinished[1] if unfinished else engine.stream.position
        needed = min(needed, self._finder.undecided_from) - longest_margin(engine.settings)
        oldest = self._decided_at - self._kept_samples(self.rules, engine.settings)
        self._recent.keep_from(max(needed, oldest))

    def on_break(self, reason: Effect) -> None:
        if reason & (Effect.EVENT | Effect.GAP):
            pipeline = self._engine.pipeline
            pipeline.end_block()
            self._deliver(
                self._finder.end_run(
                    pipeline.ring, may_return=self._may_go_on and Effect.GAP in reason
                )
            )
            self._foretold = [
                told
                for finder in self._finders.values()
                if self._foretold
                for signal in finder.ongoing()
                for told in self._told_of(signal)
            ]

    def on_resume(self, reason: Effect) -> None:
        if not reason & (Effect.EVENT | Effect.GAP):
            return
        engine, (before, old_rules) = self._engine, self._made_with
        settings, self._made_with = engine.settings, (engine.settings, self.rules)
        is_other_kind = bool(settings.differences(before) - _OF_THE_TUNING)
        if is_other_kind or self.rules != old_rules:
            for finder in self._finders.values():
                self._deliver(finder.give_up())
                finder.adopt(self.rules)
        if is_other_kind:
            self._finders.clear()
        tuning = settings.center_freq, settings.samp_rate
        known = self._finders.pop(tuning, None)
        last = before.center_freq, settings.samp_rate
        is_slight = abs(settings.center_freq - before.center_freq) < settings.axis.bin_hz
        if not known and last in self._finders:
            if self._finders[last].follows(settings):
                known = self._finders.pop(last)
            elif is_slight:
                self._deliver(self._finders.pop(last).give_up())
        self._finder = known or Finder(settings, self.rules, self._reports)
        self._finders[tuning] = self._finder
        if len(self._finders) * settings.bins > _MOST_BINS:
            self._deliver(self._finders.pop(next(iter(self._finders))).give_up())
        owner = weakref.proxy(self)
        engine.pipeline.on_block = lambda block, start: owner.on_block(block, start)
        if Effect.GAP in reason:
            self._recent.restart(engine.samples)

    def on_block(self, block: Block, start: int) -> None:
        self._decided_at = start + self._engine.settings.samples_for(block.spectra)
        told, bad = self._finder.add(self._engine.pipeline.ring, block, start)
        self.spectra, self.bad_spectra = self.spectra + block.spectra, self.bad_spectra + bad
        self._deliver(told)

    def _told_of(self, signal: Signal) -> list[Signal]:
        slack = _SAME_WITHIN * self._engine.settings.length
        return [each for each in self._foretold if _are_the_same(each, signal, slack)]

    def _deliver(self, told: Told) -> list[Signal]:
        """Returns those that are news."""
        news, settings = [], self._engine.settings
        for signal, is_first in told:
            if known := self._told_of(signal):
                last = known[-1]
                growth = (signal.duration - last.duration) * settings.samp_rate
                has_ended = last.ongoing and not signal.ongoing
                if not has_ended and growth <= _SAME_WITHIN * settings.length:
                    continue
                signal = replace(signal, number=last.number, offset=last.offset, time=last.time)
            news.append(signal)
            if is_first and self._cuts and not signal.dc:
                self._cut(signal)
        self._signals += news
        return news

    def _cut(self, signal: Signal) -> None:
        recent, engine = self._recent, self._engine
        assert self._cutter
        if not self._extracting.extract and self._writer and not self._writer.has_room(0):
            return
        oldest = self._decided_at - self._kept_samples(self.rules, engine.settings)
        stretch = Stretch(engine.settings, max(recent.begin, oldest), recent.end, recent.parts)
        burst = self._cutter.cut(signal, stretch, self.rules.max_duration)
        if self._extracting.extract:
            self._bursts.append(burst)
        if self._writer and self._writer.has_room(burst.samples.nbytes):
            name, metadata = as_sigmf(burst, engine.timeline.absolute)
            self._writer.submit(name, burst.samples, metadata, signal)
