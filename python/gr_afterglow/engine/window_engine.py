"""The engine behind a window. It gives a waterfall's rows, and keeps the picture if it can."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import effect_of_change
from gr_afterglow.core.settings.effects import Effect
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.opencl.ops.pipeline import Pipeline
from gr_afterglow.results.frames import Traces
from gr_afterglow.results.glance import Glance, faintest_shown, joined

from .analyzer_engine import AnalyzerEngine
from .watcher import Watcher

_SCALE = {"ref_level", "range_db"}
_NUDGE = Effect.NUDGE | Effect.EVENT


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
        self._slowness = 1.0
        self._before_rescale: Traces | None = None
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

    def _feed(self, samples: Array) -> None:
        self.on_samples(samples, self.samples)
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
        before = self.settings
        is_slight = abs(settings.center_freq - before.center_freq) < before.axis.bin_hz
        if is_slight and settings.differences(before) == {"center_freq"}:
            reason = _NUDGE | effect_of_change(self._watcher.rules, rules)
        return settings, rules, reason

    def _end_work(self, reason: Effect) -> None:
        super()._end_work(reason)
        if Effect.STATISTICS in reason:
            self._before_rescale = None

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
        persistence = _rescaled(accumulator.persistence_by_level(), before, settings)
        super()._adopt(settings, rules, reason, ready)
        accumulator.restore_persistence(persistence)
        self._before_rescale = traces

    def glance(self) -> Glance:
        with self.working():
            self.launch_held()
            faintest = faintest_shown(self.settings, self._slowness)
            traces, shades = self.pipeline.accumulator.glance(faintest)
            return Glance(self.settings, joined(self._before_rescale, traces), shades, faintest)


def _rescaled(persistence: Array, old: Settings, new: Settings) -> Array:
    """Each new row takes the most of the old rows that it overlaps. Levels are on axis 1."""
    edges = new.bottom_level + np.arange(new.levels + 1) * new.range_db / new.levels
    edges = (edges - old.bottom_level) * old.levels / old.range_db
    rescaled = np.zeros_like(persistence)
    for row in range(new.levels):
        first = max(int(np.floor(edges[row] + 1e-6)), 0)
        end = min(int(np.ceil(edges[row + 1] - 1e-6)), old.levels)
        if first < end:
            rescaled[:, row] = persistence[:, first:end].max(axis=1)
    return rescaled
