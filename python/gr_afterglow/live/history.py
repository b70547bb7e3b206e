"""The live waterfall's rows, each at its own time and frequency."""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.results.pixels import fit, fit_rows

_MOST_VALUES = 2**26
_BLOCK_ROWS = 128
NOTHING = -1e30


@dataclass(frozen=True)
class Rows:
    """`begins` and `ends` are on the window's clock, which never goes back.

    Adding `to_true_time` gives the signal's own time.
    """

    settings: Settings
    db: Array
    begins: Array
    ends: Array
    to_true_time: float

    def continues(self, other: "Rows") -> bool:
        same = self.settings is other.settings or self.settings == other.settings
        return same and self.to_true_time == other.to_true_time

    def joined(self, *later: "Rows") -> "Rows":
        parts = (self, *later)
        db, begins, ends = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("db", "begins", "ends")
        )
        return Rows(self.settings, db, begins, ends, self.to_true_time)

    def halved(self) -> "Rows":
        """Neighbours merged by max."""
        firsts = np.arange(0, len(self.db), 2)
        seconds = np.minimum(firsts + 1, len(self.db) - 1)
        db = np.maximum(self.db[firsts], self.db[seconds])
        return Rows(self.settings, db, self.begins[firsts], self.ends[seconds], self.to_true_time)


class _Block:
    """Rows that share their settings, and those rows as last fitted to each pane's width."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.fitted: dict[object, tuple[tuple[float, float, int], Array]] = {}

    def across(self, pane: object, view: tuple[float, float, int]) -> Array:
        known_view, known = self.fitted.get(pane, (None, None))
        if known is None or known_view != view:
            known = np.empty((0, view[2]), np.float32)
        if len(known) < len(self.rows.db):
            low, high = self.rows.settings.axis.cells(*view[:2])
            known = np.concatenate(
                [known, fit(self.rows.db[len(known) :], 1, low, high, view[2], NOTHING)]
            )
            self.fitted[pane] = view, known
        return known


class History:
    def __init__(self, most_rows: int, kept: Iterable[Rows] = ()) -> None:
        self.most_rows = most_rows
        self._blocks = deque(_Block(rows) for rows in kept)
        self._rows = sum(len(block.rows.db) for block in self._blocks)
        self._values = sum(block.rows.db.size for block in self._blocks)
        self._growing: dict[tuple[Settings, float], _Block] = {}
        """The newest block of each tuning, which a hopping radio may come back to."""
        self._rows_in_growing = 0
        self._end = max((float(block.rows.ends[-1]) for block in self._blocks), default=0.0)

    def frozen(self) -> "History":
        """A copy that later rows do not reach."""
        return History(self.most_rows, (block.rows for block in self._blocks))

    @property
    def span(self) -> tuple[float, float]:
        """From the oldest row's beginning to the newest's end."""
        if not self._blocks:
            return 0.0, 0.0
        return float(self._blocks[0].rows.begins[0]), self._end

    def add(self, rows: Rows) -> None:
        if self._rows_in_growing > self.most_rows // 8:  # Blocks go whole, so none may span long.
            self._growing, self._rows_in_growing = {}, 0
        key = rows.settings, rows.to_true_time
        last = self._growing.get(key)
        # A block is copied as it grows, so it stays small.
        has_room = last and len(last.rows.db) < _BLOCK_ROWS and last.rows.db.size < 2**19
        if last and has_room and rows.begins[0] >= last.rows.begins[-1]:
            last.rows = last.rows.joined(rows)
        else:
            self._blocks.append(_Block(rows))
            self._growing[key] = self._blocks[-1]
        self._rows_in_growing += len(rows.db)
        self._end = max(self._end, float(rows.ends[-1]))
        self._rows += len(rows.db)
        self._values += rows.db.size
        while len(self._blocks) > 1:
            oldest = self._blocks[0].rows.db
            if self._rows - len(oldest) < self.most_rows and self._values <= _MOST_VALUES:
                break
            gone = self._blocks.popleft()
            if self._growing.get(key := (gone.rows.settings, gone.rows.to_true_time)) is gone:
                del self._growing[key]
            self._rows -= len(oldest)
            self._values -= oldest.size

    def render(
        self,
        pane: object,
        freq: tuple[float, float],
        time: tuple[float, float],
        size: tuple[int, int],
    ) -> Array:
        """Levels for (height, width) pixels, the earliest row first. NOTHING is where none is."""
        height, width = size
        image = np.full(size, NOTHING, np.float32)
        step = (time[1] - time[0]) / height
        for block in self._blocks:
            rows = block.rows
            low, high = rows.settings.axis.cells(*freq)
            is_beside = high <= 0 or low >= rows.db.shape[1]
            if is_beside or rows.ends[-1] <= time[0] or rows.begins[0] >= time[1]:
                block.fitted.pop(pane, None)
                continue
            first = max(0, math.floor((rows.begins[0] - time[0]) / step))
            end = min(height, math.floor((rows.ends[-1] - time[0]) / step) + 1)
            part, limits = image[first:end], (time[0] + first * step, time[0] + end * step)
            if len(part):
                across = block.across(pane, (*freq, width))
                np.maximum(
                    part,
                    fit_rows(across, rows.begins, rows.ends, *limits, len(part), NOTHING),
                    out=part,
                )
        return image

    def at(self, freq_hz: float, time: float) -> tuple[float, float] | None:
        """The level there, and the true time."""
        for block in self._blocks:
            rows = block.rows
            row = int(np.searchsorted(rows.ends, time))
            column = math.floor(rows.settings.axis.cells(freq_hz, freq_hz)[0])
            if row < len(rows.db) and rows.begins[row] <= time and 0 <= column < rows.db.shape[1]:
                return float(rows.db[row, column]), time + rows.to_true_time
        return None
