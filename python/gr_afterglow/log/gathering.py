"""Gathers frames and sweeps into the log's finest rows."""

from dataclasses import dataclass

import numpy as np

from gr_afterglow.core.samples import Array

from .rows import Grid, Row, SpectraSum, scale_for, slot_seconds


@dataclass(frozen=True)
class Levels:
    """Consecutive frames or sweeps, each with its time and the seconds of signal in it."""

    grid: Grid
    times: Array
    untils: Array
    seconds: Array
    max_db: Array
    mean_db: Array


@dataclass
class _Open:
    levels: SpectraSum
    time: float
    until: float = -np.inf
    seconds: float = 0.0


class Gatherer:
    """A frame belongs to the slot in which it begins. A slot has a row for each tuning."""

    def __init__(self) -> None:
        self._place = 0, 0.0
        self._open: dict[Grid, _Open] = {}

    def add(self, levels: Levels, scale: int) -> list[Row]:
        """Returns the rows that are complete."""
        slots, done = np.floor(levels.times / slot_seconds(scale)), []
        edges = [0, *(np.flatnonzero(np.diff(slots)) + 1).tolist(), len(slots)]
        for own in map(slice, edges, edges[1:]):
            if (place := (scale, slots[own.start])) != self._place:
                done += self.close()
                self._place = place
            time = float(levels.times[own.start])
            if levels.grid not in self._open:
                self._open[levels.grid] = _Open(SpectraSum(levels.grid), time)
            row = self._open[levels.grid]
            row.levels.add(levels.max_db[own], levels.mean_db[own], levels.seconds[own])
            row.time = min(row.time, time)
            row.until = max(row.until, float(levels.untils[own.stop - 1]))
            row.seconds += float(levels.seconds[own].sum())
        return done

    def close(self) -> list[Row]:
        rows, self._open = self._open, {}
        return [
            Row(
                grid,
                scale_for(row.until - row.time, self._place[0]),
                row.time,
                row.until,
                row.seconds,
                row.levels.packed(),
            )
            for grid, row in rows.items()
        ]
