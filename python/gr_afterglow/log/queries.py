"""Reads a log, also while it is written. Each call sees it at one moment, and then lets go."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.samples import Array

from . import database, lists
from .ladder import Head, Ladder
from .rows import DENSITY, SPECTRA, Grid, Row, SpectraSum, Tuning, axis_of, levels_of, mean_density

_MOST_DENSITIES, _PAGE, _BYTES_AT_ONCE = 16, 5000, 2**20


@dataclass(frozen=True, eq=False)
class Spectra:
    """Rows of levels. NaN is a bin that a sweep has missed."""

    time: Array
    duration: Array
    freq_hz: Array
    max_db: Array
    mean_db: Array
    tuning: Tuning | None
    """None if there is no row."""

    def __repr__(self) -> str:
        return f"<Spectra: {len(self.time)} rows of {len(self.freq_hz)} bins>"


@dataclass(frozen=True, eq=False)
class Density:
    """The share of the spectra in each cell, from `time` for `duration`. Row 0 is lowest."""

    time: float
    duration: float
    freq_hz: Array
    level_db: Array
    density: Array
    tuning: Tuning

    def __repr__(self) -> str:
        return f"<Density of {self.duration:g} s: {len(self.level_db)} x {len(self.freq_hz)}>"


@contextmanager
def reading(folder: Path) -> Iterator["Queries"]:
    try:
        with closing(database.connect(folder)) as connection:
            connection.executescript("PRAGMA query_only = 1; BEGIN")
            yield Queries(connection, folder)
    except (sqlite3.Error, zlib.error) as error:
        raise InputError(f"cannot read the log {folder}: {error}") from error


def entries(folder: Path, search: lists.Search) -> Iterator[Any]:
    """A page at a time, so that a slow caller does not hold up the writer's journal."""
    after = None
    while True:
        with reading(folder) as log:
            page, after = log.entries(search, _PAGE, after)
        yield from page
        if not after:
            return


class Queries:
    def __init__(self, connection: sqlite3.Connection, folder: Path) -> None:
        self._database, self._folder = connection, folder
        self._spectra, self._density = Ladder(connection, SPECTRA), Ladder(connection, DENSITY)

    def extent(self) -> tuple[float, float] | None:
        return self._spectra.extent()

    def facts(self) -> dict[str, Any]:
        return dict(self._database.execute("SELECT name, value FROM facts"))

    def losses(self) -> dict[str, int]:
        kinds = "lost_", "expired_", "coarse_", "bad_"
        return {name: count for name, count in self.facts().items() if name.startswith(kinds)}

    def entries(
        self, search: lists.Search, size: int, after: lists.Place | None, backwards: bool = False
    ) -> tuple[list[Any], lists.Place | None]:
        """Also gives where the next page begins, if there is one."""
        page = search.page(self._database, size + 1, after, backwards)
        found = [lists.entry_of(search.table, each, self._folder) for each in page[:size]]
        return found, lists.place_of(page[size - 1]) if len(page) > size else None

    def tunings(self, start: float, end: float) -> dict[Tuning, set[int]]:
        """The latest first, each with its grids."""
        found: dict[Tuning, set[int]] = {}
        for number in self._spectra.grids_in(start, end):
            found.setdefault(self._spectra.grid(number).tuning, set()).add(number)
        return found

    def spectra(self, start: float, end: float, rows: int, grids: set[int]) -> Spectra:
        slots = self._spectra.select(start, end, rows, grids)
        if not slots:
            none, no_rows = np.empty(0), np.empty((0, 0), np.float32)
            return Spectra(none, none, none, no_rows, no_rows, None)
        grid = self._spectra.grid(slots[0][0].grid)
        most, mean = np.empty((2, len(slots), grid.tuning.bins), np.float32)
        for own, firsts in self.in_parts([heads[0] for heads in slots]):
            most[own], mean[own] = levels_of(firsts, 0), levels_of(firsts, 1)
        for at, heads in enumerate(slots):
            if len(heads) > 1:
                whole = SpectraSum(grid).add_rows([self._spectra.row(head) for head in heads])
                most[at], mean[at] = whole.max_db, whole.mean_db
        time = np.array([min(head.time for head in heads) for heads in slots])
        until = np.array([max(head.until for head in heads) for heads in slots])
        return Spectra(time, until - time, grid.tuning.freq_hz, most, mean, grid.tuning)

    def densities(self, start: float, end: float) -> dict[int, Grid]:
        """Their grids, the latest first."""
        return {number: self._density.grid(number) for number in self._density.grids_in(start, end)}

    def density(self, start: float, end: float, number: int) -> Density:
        """On one of those grids."""
        slots = self._density.select(start, end, _MOST_DENSITIES, {number})
        rows = [self._density.row(head) for heads in slots for head in heads]
        grid, share = rows[0].grid, mean_density(rows)
        each, axis = grid.bins_per_column, axis_of(grid.tuning)
        time, until = min(row.time for row in rows), max(row.until for row in rows)
        freq_hz = axis.hz_at(np.arange(share.shape[1]) * each + (each - 1) / 2)
        level_db = grid.base_db + (np.arange(grid.levels) + 0.5) * grid.range_db / grid.levels
        return Density(time, until - time, freq_hz, level_db, share, grid.tuning)

    def heads_by_grid(
        self, start: float, end: float, most: int, grids: set[int], most_rows: int
    ) -> dict[Grid, list[Head]]:
        """In order of time, and all at one scale, which has no more slots and rows than this."""
        by_grid: dict[int, list[Head]] = {}
        slots = self._spectra.select(start, end, most, grids, most_rows)
        for head in sorted((head for heads in slots for head in heads), key=lambda h: h.time):
            by_grid.setdefault(head.grid, []).append(head)
        return {self._spectra.grid(number): heads for number, heads in by_grid.items()}

    def in_parts(self, heads: list[Head]) -> Iterator[tuple[slice, list[Row]]]:
        """Small arrays are used again and again. Large new ones can cost more than all the rest."""
        each = max(_BYTES_AT_ONCE // heads[0].size, 1)
        for own in (slice(at, at + each) for at in range(0, len(heads), each)):
            yield own, [self._spectra.row(head) for head in heads[own]]
