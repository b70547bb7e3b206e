"""Cuts a histogram that counts on and on into the densities of short periods."""

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.log.rows import Grid, Row, pack_density, scale_for, slot_of
from gr_afterglow.log.writer import LogWriter

_SCALE = 3
_FEWEST_COLUMNS, _MOST_COLUMNS = 64, 1024
_BUDGET_FOR_A_CELL = 512


class Densities:
    def __init__(self, log: LogWriter) -> None:
        self._log = log
        self._counted: Array | None = None
        self._time = self._until = self.seconds = 0.0

    def is_due(self, time: float) -> bool:
        """Before what begins then is counted."""
        return bool(self.seconds) and slot_of(time, _SCALE) != slot_of(self._time, _SCALE)

    def note(self, time: float, until: float) -> None:
        if not self.seconds:
            self._time = time
        self._until, self.seconds = until, self.seconds + until - time

    def forget(self) -> None:
        """The histogram starts again."""
        self._counted, self.seconds = None, 0.0

    def cut(self, settings: Settings, counts: Array) -> None:
        before, self._counted = self._counted, counts
        seconds, self.seconds = self.seconds, 0.0
        if before is not None and before.shape == counts.shape and (counts >= before).all():
            counts = counts - before
        if not (spectra := counts.sum(axis=0)).any():
            return
        affordable = self._log.budget // _BUDGET_FOR_A_CELL // settings.levels
        grid = Grid.of_density(settings, min(max(affordable, _FEWEST_COLUMNS), _MOST_COLUMNS))
        share = counts.astype(np.float32) / np.maximum(spectra, 1).astype(np.float32)
        share = np.maximum.reduceat(share, np.arange(0, settings.bins, grid.bins_per_column), 1)
        until = max(self._until, self._time + 1e-6)
        scale = scale_for(until - self._time, _SCALE)
        self._log.add_density(Row(grid, scale, self._time, until, seconds, pack_density(share)))
