"""The engine behind a window. It gives a waterfall's rows, and keeps the picture if it can."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import effect_of_change
from gr_afterglow.core.settings.effects import Effect
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.opencl.ops.pipeline import Pipeline
from gr_afterglow.results.frames import Traces
from gr_afterglow.results.glance import Glance, faintest_shown, joined
from gr_afterglow.results.pixels import fit

from .analyzer_engine import AnalyzerEngine
from .watcher import Watcher

_SCALE = {"ref_level", "range_db"}
_NUDGE = Effect.NUDGE | Effect.EVENT


class Tap:
    """Follows an engine beside its watcher, and changes no result. This one does nothing."""

    def check(self, settings: Settings) -> None:
        """Raises `SettingsError` if it could not follow a change to these."""

    def before_feed(self, count: int) -> None:
        """May set the engine's clock, or mark a gap."""

    def on_samples(self, samples: Array, position: int) -> None:
        """Those that are analysed."""

    def on_break(self, reason: Effect) -> None:
        """Nothing has ended or changed yet."""


class WindowEngine(AnalyzerEngine[Settings]):
    """Its outputs are among "max" and "mean"."""

    def __init__(
        self,
        settings: Settings,
        placement: Placement,
        outputs: Iterable[str],
        watcher: Watcher | None = None,
    ) -> None:
        self.row_seconds: float | None = None
        """The longest that a row should be. With None, rows are frames."""
        self.on_samples: Callable[[Array, int], None] = lambda samples, position: None
        self.tap = Tap()
        self._slowness, self._misplaced_db = 1.0, 0.0
        self._before_rescale: Traces | None = None
        self._wider: tuple[Array, Settings, int] | None = None
        """The persistence of a wider scale, with its settings and when it was left."""
        super().__init__(settings, placement, outputs, watcher)

    @property
    def slowness(self) -> float:
        """How long a second of signal takes to arrive, if the picture is to allow for that."""
        return self._slowness

    def set_slowness(self, slowness: float) -> None:
        with self.interrupted(Effect.FRAME):
            self._slowness = self.pipeline.accumulator.slowness = slowness
            self.pipeline.accumulator.adopt(self.settings)

    def _build(self, settings: Settings) -> Pipeline[Settings]:
        pipeline = super()._build(settings)
        pipeline.accumulator.slowness = self._slowness
        return pipeline

    def feed(self, samples: ArrayLike) -> None:
        accepted = self.settings.sample_type.accept(samples)
        with self.working():
            self.tap.before_feed(len(accepted))
            super().feed(accepted)

    def _feed(self, samples: Array) -> None:
        self.on_samples(samples, self.samples)
        self.tap.on_samples(samples, self.samples)
        super()._feed(samples)

    def _launch(self, samples: Array | None) -> None:
        self._finish_visits()
        accumulator, seconds = self.pipeline.accumulator, self.row_seconds
        accumulator.row_spectra = 0 if seconds is None else self._spectra_in(seconds)
        super()._launch(samples)

    def _spectra_in(self, seconds: float) -> int:
        return max(1, int(seconds * self.settings.spectrum_rate))

    def _finish_visits(self) -> None:
        if self._visits:
            self.pipeline.accumulator.row_spectra = 0  # Each must give one frame.
        super()._finish_visits()

    def _spare_launch(self) -> None:
        """A visit becomes one row, so it must be no longer than a row may be."""
        spectra, seconds = self.settings.spectra_in(self.stream.held), self.row_seconds
        if seconds is None or spectra <= 2 * self._spectra_in(seconds):
            super()._spare_launch()

    def check(self, changes: Mapping[str, Any]) -> tuple[Settings, Any, Effect]:
        settings, rules, reason = super().check(changes)
        self.tap.check(settings)
        before = self.settings
        is_slight = abs(settings.center_freq - before.center_freq) < before.axis.bin_hz
        if is_slight and settings.differences(before) == {"center_freq"}:
            reason = _NUDGE | effect_of_change(self._watcher.rules, rules)
        return settings, rules, reason

    def _end_work(self, reason: Effect) -> None:
        self.tap.on_break(reason)
        super()._end_work(reason)
        if Effect.STATISTICS in reason:
            self._before_rescale = self._wider = None

    def _adopt(
        self, settings: Settings, rules: Any, reason: Effect, ready: Pipeline[Settings] | None
    ) -> None:
        before = self.settings
        if Effect.STATISTICS not in reason or not settings.differences(before) <= _SCALE:
            super()._adopt(settings, rules, reason, ready)
            return
        self.end_frame()
        accumulator = self.pipeline.accumulator
        traces = joined(self._before_rescale, accumulator.traces())
        own, wider = accumulator.persistence_by_level(), self._wider
        persistence = _rescaled(own, before, settings, self._misplaced_db)
        # Rows move by whole steps. Over a slider's many small ones, the rest must not add up.
        moved = before.bottom_level - settings.bottom_level + self._misplaced_db
        is_shift = before.range_db == settings.range_db
        self._misplaced_db = math.remainder(moved, before.range_db / before.levels) * is_shift
        if wider:  # What lay outside the narrower scale comes back, as faded as it would be by now.
            seconds = (self.samples - wider[2]) / before.samp_rate * self._slowness
            faded = _rescaled(wider[0], wider[1], settings) * math.exp(-seconds / before.decay)
            first, last = settings.row_of([before.bottom_level, before.ref_level])
            faded[:, first + 1 : last] = 0
            np.maximum(persistence, faded, out=persistence)
        if not (wider and wider[1].range_db > before.range_db):
            wider = own, before, self.samples
        super()._adopt(settings, rules, reason, ready)
        accumulator.restore_persistence(persistence)
        self._before_rescale, self._wider = traces, wider

    def glance(self) -> Glance:
        with self.working():
            self.launch_held()
            faintest = faintest_shown(self.settings, self._slowness)
            traces, shades = self.pipeline.accumulator.glance(faintest)
            return Glance(self.settings, joined(self._before_rescale, traces), shades, faintest)


def _rescaled(persistence: Array, old: Settings, new: Settings, shift_db: float = 0.0) -> Array:
    """Each new row takes the most of the old rows whose middles it holds, or else the nearest.

    Levels are on axis 1.
    """
    bottom, top = (
        (level - shift_db - old.bottom_level) * old.levels / old.range_db
        for level in (new.bottom_level, new.ref_level)
    )
    # The rows at the ends also hold all that was beyond them, so they tell no level.
    inner = persistence.copy()
    inner[:, [0, -1]] = 0
    return fit(inner, 1, bottom, top, new.levels, 0)
