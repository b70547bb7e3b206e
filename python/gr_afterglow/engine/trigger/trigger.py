"""An analyzer that also watches every spectrum."""

import dataclasses
import math
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gr_afterglow.core import checks
from gr_afterglow.core.errors import AfterglowWarning, SettingsError
from gr_afterglow.core.files import PathLike
from gr_afterglow.core.mask import Mask
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import TIME_CONSTANTS, Settings
from gr_afterglow.engine.analyzer import Analyzer
from gr_afterglow.opencl.ops.watch import Watch

from .capture import Capturer, check_capture_size
from .excursions import Detector, Event, Excursion, Rules

RULE_NAMES = frozenset(field.name for field in dataclasses.fields(Rules))
# Settings that leave the run of spectra, and an event in it, as they are.
_COSMETIC = TIME_CONSTANTS | {"ref_level", "range_db"}


def _warn(text: str) -> None:
    warnings.warn(text, AfterglowWarning, 2)


class Trigger(Analyzer):
    """An `Analyzer` that tests every spectrum against a mask, or a density box.

    Args:
        mask_db: One level, one for each bin, (frequency, level) points, or a CSV file's path.
        learn: Instead, the mask is the max of this many seconds, plus `margin_db`.
        box: Instead, (freq_low, freq_high, level_low, level_high). It fires when more than
            `threshold` of a frame's spectra have a bin inside.
        fire_on, min_duration, max_duration, hysteresis_db, holdoff, repeat: When to fire.
        capture_dir: Each event is saved here as SigMF, from `pre` seconds before it to `post`
            after, until the captures in it take `disk_budget` bytes.
        on_loss: Is told, once for each cause, that captures are being lost. By default it warns.
        **settings: As for `Analyzer`.

    With no mask and no box, nothing fires until one is set.
    """

    _watches = True

    def __init__(
        self,
        samp_rate: float,
        *,
        mask_db: Any = None,
        learn: float = 0.0,
        capture_dir: PathLike | None = None,
        pre: float = 0.01,
        post: float = 0.01,
        disk_budget: float = 10 * 2**30,
        on_loss: Callable[[str], None] = _warn,
        **settings: Any,
    ) -> None:
        self._rules = Rules(**{name: settings.pop(name) for name in RULE_NAMES & set(settings)})
        margins = checks.number("pre", pre, 0), checks.number("post", post, 0)
        self._margins = sum(margins) if capture_dir else None
        learn = checks.number("learn", learn, 0)
        if (mask_db is not None) + bool(learn) + (self._rules.box is not None) > 1:
            raise SettingsError("give only one of mask_db, learn and box")
        super().__init__(samp_rate, **settings)
        self._check_memory(self._rules, self._settings)
        self._mask = None if mask_db is None else Mask.of(mask_db, self._settings.bins)
        self._learn_until: int | None = None
        self._events: list[Event] = []
        self._quiet_until = 0
        self._armed = True
        self._capturer = None
        if capture_dir:
            self._capturer = Capturer(capture_dir, *margins, disk_budget, self.timeline, on_loss)
            self._capturer.mark(self._settings.center_freq, fresh_start=True)
        with self._working():
            self._watch_afresh()
        if learn:
            self.learn(learn)

    @property
    def mask_db(self) -> Array | None:
        """The mask's level at each bin."""
        return self._mask.levels(self._settings) if self._mask else None

    @property
    def mask_points(self) -> Array | None:
        """The mask as (frequency, level) points, which `save_mask` takes."""
        return self._mask.points(self._settings) if self._mask else None

    @property
    def armed(self) -> bool:
        return self._armed

    @property
    def learning(self) -> bool:
        return self._learn_until is not None

    @property
    def shortest_event(self) -> float:
        """Seconds that an event must last to be certain to read at its full level."""
        return self._settings.shortest_event

    @property
    def captures(self) -> list[Path]:
        """The metadata file of each capture saved so far."""
        return list(self._capturer.writer.saved) if self._capturer else []

    @property
    def captures_lost(self) -> int:
        """Captures given up because the disk was slow or full, or the budget spent."""
        return self._capturer.writer.lost if self._capturer else 0

    def set_mask(self, mask_db: Any) -> None:
        """Replaces the mask or the box. None removes it."""
        mask = None if mask_db is None else Mask.of(mask_db, self._settings.bins)
        with self._working():
            self._end_run()
            self._mask, self._learn_until = mask, None
            self._rules = self._rules.replace(box=None)
            self._watch_afresh()

    def learn(self, seconds: float) -> None:
        """Restarts the statistics; their max after `seconds`, plus the margin, is the mask."""
        seconds = checks.positive("learn", seconds, 1e-12, 1e6)
        with self._working():
            self.set_mask(None)
            self.reset()
            samples = max(round(seconds * self._settings.samp_rate), self._settings.length)
            self._learn_until, self._learn_seconds = self.samples + samples, seconds

    def arm(self, armed: bool = True) -> None:
        """With `repeat=False`, each event disarms the trigger until this is called."""
        with self._working():
            self._decide(wait=True)
            self._armed = bool(armed)

    def feed(self, samples: ArrayLike) -> None:
        accepted = self._settings.sample_type.accept(samples)
        with self._working():
            if self._learn_until is not None and self.samples + len(accepted) >= self._learn_until:
                count = self._learn_until - self.samples
                self._feed_and_capture(accepted[:count])
                self.set_mask(self.snapshot().max_db + self._rules.margin_db)
                accepted = accepted[count:]
            self._feed_and_capture(accepted)

    def events(self, wait: bool = True) -> list[Event]:
        """The events since the last call. One is known when it ends, or at `max_duration`."""
        with self._working():
            self._decide(wait)
            self._settle()
            events, self._events = self._events, []
            return events

    def finish(self) -> None:
        """Call at the end of the stream: reports an open event, and saves every capture."""
        with self._working():
            self._end_run()
            if self._capturer:
                self._capturer.flush()
        if self._capturer:
            self._capturer.writer.wait()

    def mark_gap(self) -> None:
        with self._working():
            self._end_run()
            super().mark_gap()
            self._watch_afresh()
            if self._capturer:
                self._capturer.mark(self._settings.center_freq, fresh_start=False)

    def skip(self, count: int) -> None:
        with self._working():
            self._move_to(self.samples + checks.whole("count", count, 0, 2**62))

    def reset(self) -> None:
        """Forgets all statistics. The watch goes on unbroken."""
        with self._working():
            self._process()
            self._restart_statistics()

    def configure(self, **changes: Any) -> None:
        """As `Analyzer.configure`, and also for the rules of firing and `box`."""
        rule_changes = {name: changes.pop(name) for name in RULE_NAMES & set(changes)}
        self._check_memory(self._rules.replace(**rule_changes), self._changed(changes))
        ready = self._prepare(changes)
        with self._working():
            old, rules = self._settings, self._rules.replace(**rule_changes)
            breaks = rules != self._rules or bool(
                self._changed(changes).differences(old) - _COSMETIC
            )
            if breaks:
                self._end_run()
            self._apply(changes, ready)
            self._rules = rules
            if self.learning and not self._settings.differences(old) <= TIME_CONSTANTS:
                self.learn(self._learn_seconds)  # The max so far is gone.
            if rules.box is not None:
                self._mask = self._learn_until = None
            if breaks:
                self._watch_afresh()
            new = self._settings
            if self._capturer and (new.samp_rate, new.center_freq) != (
                old.samp_rate,
                old.center_freq,
            ):
                self._capturer.mark(new.center_freq, fresh_start=new.samp_rate != old.samp_rate)

    def _seek(self, sample: int, time: float | None) -> None:
        """Numbers the next sample as it is in its recording. Call it after `finish`."""
        with self._working():
            self._move_to(sample)
            self._quiet_until = 0
            self.timeline.restart(sample, time)

    def _move_to(self, sample: int) -> None:
        self._clock_jumped()
        if self._learn_until is not None:
            self._learn_until += sample - self.samples
        self._stream.position = self._run_start = sample
        if self._capturer:
            self._capturer.seek(sample, self._settings.center_freq)

    def _check_memory(self, rules: Rules, settings: Settings) -> None:
        if self._margins is not None:
            longest = max(rules.max_duration, rules.min_duration)
            check_capture_size(self._margins + longest, settings)

    @property
    def _watch(self) -> Watch:
        assert self._pipeline.watch
        return self._pipeline.watch

    @property
    def _may_be_in_event(self) -> bool:
        """Whether the stream would leave an event open, if it ended after one more sample."""
        with self._working():
            self._decide(wait=True)
            open_event = self._detector.undecided_from < self._detector.settled
            return open_event or self._stream.held + 1 >= self._settings.length

    def _watch_afresh(self) -> None:
        """Starts a run of spectra with the present mask. No spectra may be in flight."""
        settings, rules = self._settings, self._rules
        seconds = max(rules.max_duration, rules.min_duration)
        spectra = math.ceil((seconds * settings.samp_rate - settings.length) / settings.hop) + 1
        longest = max(spectra, 1) if rules.fire_on == "enter" else None
        frame = settings.frame_spectra if rules.box else 0
        self._detector = Detector(longest, frame, rules.threshold)
        self._run_start = self._stream.position
        if rules.box:
            low, high, bottom, top = rules.box
            half = settings.samp_rate / settings.fft_size / 2
            inside = (settings.freq_hz + half > low) & (settings.freq_hz - half <= high)
            levels = np.where(inside, bottom, np.inf) - settings.level_offset
            self._watch.set_mask(levels, 0, top - settings.level_offset)
        elif self._mask:
            levels = self._mask.levels(settings) - settings.level_offset
            self._watch.set_mask(levels, rules.hysteresis_db)
        else:
            self._watch.set_mask(None)

    def _feed_and_capture(self, samples: Array) -> None:
        if not self._capturer:
            super().feed(samples)
            return
        # Waiting for the verdict on each call means that only the last `pre` seconds are copied.
        self._capturer.lend(samples)
        super().feed(samples)
        self._judge(wait=True)
        self._settle()

    def _settle(self) -> None:
        if self._capturer:
            detector, needed = self._detector, self._stream.position
            if self._mask or self._rules.box:
                enters = self._rules.fire_on == "enter"
                spectrum = detector.undecided_from if enters else detector.settled
                needed = self._run_start + spectrum * self._settings.hop
            self._capturer.settle(needed, self._settings.samp_rate)

    def _decide(self, wait: bool) -> None:
        self._process()
        self._judge(wait)

    def _judge(self, wait: bool) -> None:
        for sightings in self._watch.readback.take(wait):
            for excursion, ongoing in self._detector.add(sightings):
                self._fire(excursion, ongoing)

    def _end_run(self) -> None:
        self._decide(wait=True)
        if self._rules.fire_on == "enter":
            for excursion, ongoing in self._detector.cut_short():
                self._fire(excursion, ongoing)

    def _fire(self, seen: Excursion, ongoing: bool) -> None:
        settings, rules = self._settings, self._rules
        span, enters = settings.samples_for(seen.end - seen.first), rules.fire_on == "enter"
        offset = self._run_start + (seen.first if enters else seen.end) * settings.hop
        duration = span / settings.samp_rate
        if (
            not self._armed
            or offset < self._quiet_until
            or duration < rules.min_duration * (1 - 1e-12)
        ):
            return
        self._armed = rules.repeat
        self._quiet_until = offset + round(rules.holdoff * settings.samp_rate)
        width = settings.samp_rate / settings.fft_size
        bins = seen.low_bin - 0.5, seen.high_bin + 0.5, seen.peak_bin
        low, high, peak = (
            settings.center_freq + (b - settings.fft_size // 2) * width for b in bins
        )
        peak_db = seen.peak_dbfs + settings.level_offset
        event = Event(
            offset, self.timeline.time_at(offset), duration, low, high, peak, peak_db, ongoing
        )
        self._events.append(event)
        if self._capturer:
            self._capturer.want(event, span if enters else settings.length, settings)
