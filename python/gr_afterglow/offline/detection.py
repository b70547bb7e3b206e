"""Runs a recording through a detector, and cuts its signals out."""

import bisect
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

from gr_afterglow.core.errors import InputError, SettingsError
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.detector import Detecting, Extracting
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.units import engineering
from gr_afterglow.engine.detector.cutting import Cutter, Stretch, as_sigmf
from gr_afterglow.engine.detector.engine import DetectorEngine
from gr_afterglow.engine.detector.watcher import BURST_PREFIX, DetectorWatcher
from gr_afterglow.engine.trigger.writer import CaptureWriter
from gr_afterglow.results.signals import Signal
from gr_afterglow.sources.recordings.health import Health
from gr_afterglow.sources.recordings.recording import Recording, warn
from gr_afterglow.sources.source import (
    Stretches,
    no_good_spectrum,
    source_of,
    too_short,
    tuning_of,
    usable_stretches,
)

from .analysis import follow_clock, read_buffer

# The detector's own times are in seconds, so a recording with no rate is taken to have this one.
_STAND_IN_RATE = 1e6
_LONGEST_BURST = 2**24
_IN_SECONDS = ("merge_time", "max_duration")
_IN_HZ = ("freq_low", "freq_high", "center_freq", "bandwidth_hz")


class Detection:
    """With no rate, times are in samples and frequencies in cycles a sample."""

    def __init__(
        self,
        recording: Recording,
        stretches: Stretches,
        settings: Settings,
        placement: Placement,
        rules: Detecting,
        extracting: Extracting,
    ) -> None:
        self._recording, self._extracting = recording, extracting
        self._stretches = usable_stretches(recording, stretches, settings)
        self.samples, self._is_file = None, recording.samples is not None
        """How many there are to read, if that is known."""
        if self._is_file:
            lengths = [(end or 0) - capture.start for capture, end in self._stretches]
            if max(lengths, default=0) < settings.length:
                raise too_short(recording, max(lengths, default=0), settings)
            self.samples = sum(lengths)
        if recording.samp_rate is None:
            if extracting.capture_dir or rules.merge_hz or rules.ignore:
                raise SettingsError(
                    "--extract, --merge-hz and --ignore need the sample rate; give --rate"
                )
            settings = settings.replace(samp_rate=_STAND_IN_RATE, settle=0)
            given = (n for n in _IN_SECONDS if getattr(rules, n) != getattr(Detecting(), n))
            rules = rules.replace(**{name: getattr(rules, name) / _STAND_IN_RATE for name in given})
        self._warn_of_needless_bands(rules, settings)
        for capture, _ in self._stretches:
            extracting.check_rate(capture.samp_rate or math.inf)
        # A file's signals are cut out afterwards, and so can be of any length.
        self._watcher = DetectorWatcher(rules, Extracting() if self._is_file else extracting)
        self.engine = DetectorEngine(settings, placement, self._watcher)
        self._writer = None
        if self._is_file and extracting.capture_dir:
            folder, budget = extracting.capture_dir, extracting.disk_budget
            self._writer = CaptureWriter(
                folder, budget, partial(warn, recording.name), True, BURST_PREFIX
            )
        self.samples_read = 0

    def _warn_of_needless_bands(self, rules: Detecting, settings: Settings) -> None:
        """Hertz from the centre are an easy mistake."""
        tunings = {tuple(tuning_of(capture).items()) for capture, _ in self._stretches}
        for low, high in rules.ignore:
            spans = (settings.replace(**dict(each)).axis.edges_hz for each in tunings)
            if not any(low < top and bottom < high for bottom, top in spans):
                band = f"{engineering(low, 'Hz', 10)} to {engineering(high, 'Hz', 10)}"
                warn(self._recording.name, f"the ignored band {band} is outside its span")

    @property
    def bad_spectra(self) -> int:
        return self._watcher.bad_spectra

    @property
    def captures(self) -> tuple[int, int]:
        """How many were saved, and how many lost."""
        if self._writer:
            return self._writer.saved_count, self._writer.lost
        return len(self._watcher.captures), self._watcher.captures_lost

    def signals(self, progress: Callable[[int], object]) -> Iterator[Signal]:
        """As they are reported, so a long one comes twice."""
        recording, engine, health = self._recording, self.engine, Health()
        buffer = read_buffer(engine, self.samples)
        for chunk in source_of(recording, self._stretches).chunks(buffer):
            if chunk.begins:
                engine.configure(**tuning_of(chunk.begins))
                engine.begin_stretch(chunk.begins)
            health.add(chunk.samples)
            follow_clock(engine, recording, chunk)
            engine.feed(chunk.samples)
            self.samples_read += len(chunk.samples)
            progress(len(chunk.samples))
            yield from map(self._in_true_units, self._watcher.signals())
        self._watcher.finish()
        yield from map(self._in_true_units, self._watcher.signals())
        if not self._watcher.spectra and engine.losses.settling_samples:
            raise InputError(f"{recording.name}: --settle leaves less than one window")
        if not self._watcher.spectra:
            raise too_short(recording, self.samples_read, engine.settings)
        if self._watcher.spectra == self.bad_spectra:
            raise no_good_spectrum(recording.name)
        health.report(recording)

    def _in_true_units(self, signal: Signal) -> Signal:
        if self._recording.samp_rate:
            return signal
        band = {name: getattr(signal, name) / _STAND_IN_RATE for name in _IN_HZ}
        return replace(
            signal, time=signal.offset, duration=signal.duration * _STAND_IN_RATE, **band
        )

    def cut_out(self, signals: Iterable[Signal]) -> None:
        """From a file. Those of a pipe have been saved as they came."""
        if not self._writer:
            return
        engine, writer, recording = self.engine, self._writer, self._recording
        rate, starts = self._extracting.extract_rate, [each.start for each, _ in self._stretches]
        shape, tell = engine.placement.shape, partial(warn, recording.name)
        cutter, shortened = Cutter(engine.device, engine.settings, shape, rate, tell), 0
        for signal in (each for each in signals if not each.dc):
            if not writer.has_room(0):
                continue
            capture, end = self._stretches[bisect.bisect_right(starts, signal.offset) - 1]
            settings = engine.settings.replace(**tuning_of(capture))
            longest = _LONGEST_BURST / cutter.rate_for(signal, settings.samp_rate)
            shortened += signal.duration > longest
            stretch = Stretch(settings, capture.start, end or 0, recording.blocks)
            burst = cutter.cut(signal, stretch, longest)
            if writer.has_room(burst.samples.nbytes):
                name, metadata = as_sigmf(burst, capture.time is not None)
                writer.submit(name, burst.samples, metadata, signal)
        writer.wait()
        if shortened:
            warn(recording.name, f"of {shortened} signals, only {_LONGEST_BURST} samples are saved")
