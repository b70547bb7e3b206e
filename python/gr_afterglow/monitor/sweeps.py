"""Logs sweeps."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gr_afterglow.core.settings.logs import Logging
from gr_afterglow.engine.sweep.span import SpanEngine
from gr_afterglow.log.gathering import Levels
from gr_afterglow.log.rows import Grid
from gr_afterglow.results.events import Event
from gr_afterglow.results.passes import Pass
from gr_afterglow.results.signals import Signal

from .logger import Logger


class SweepLogger(Logger):
    def __init__(
        self,
        wanted: Logging,
        engine: SpanEngine[Any],
        source: str,
        say: Callable[[str], None],
        patient: bool,
    ) -> None:
        super().__init__(wanted, engine.settings.bins, source, say, patient)
        self._engine = engine
        engine.check = self.check
        engine.listeners.append(self._on_pass)

    def _on_pass(self, whole: Pass | None, events: list[Event], signals: list[Signal]) -> None:
        self.writer.add_entries([*events, *signals])
        if whole:
            self._add_rows(whole)
            self._renew(lambda: self._engine.open_signals)
        if self._densities.is_due(whole.end) if whole else self._densities.seconds:
            self._densities.cut(self._engine.settings, self._engine.panorama.counts())

    def _add_rows(self, whole: Pass) -> None:
        grid, engine = Grid.of_spectra(whole.settings), self._engine
        for (most, begin, end), (mean, *_) in zip(*map(whole.rows, ("max", "mean")), strict=True):
            # The time in which the source went back to the start belongs to the row.
            if self._has_begun and self._end and 0 < begin - self._end < engine.revisit_time:
                begin = self._end
            end = max(end, begin + 1e-6)
            self._note_span(begin, end, engine.losses)
            times, untils = np.array([begin]), np.array([end])
            self.writer.add_levels(
                Levels(grid, times, untils, untils - times, most[None], mean[None])
            )
