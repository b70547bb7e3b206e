"""The waterfall of a whole recording, in bounded memory."""

import numpy as np

from gr_afterglow.core.samples import Array


def most_rows(bins: int) -> int:
    return min(1024, 2**23 // bins)


class Waterfall:
    """When it has too many rows, neighbours merge: by max, or by the mean of power."""

    def __init__(self, bins: int, statistic: str) -> None:
        self._statistic, self._most = statistic, 2 * most_rows(bins)
        self.db: Array = np.empty((0, bins), np.float32)
        self.begins: Array = np.empty(0, np.int64)
        """The sample at which each row begins."""
        self.ends: Array = np.empty(0, np.int64)
        self._weights: Array = np.empty(0, np.int64)
        self._waiting: list[tuple[Array, ...]] = []
        self._waiting_rows = 0
        self._frames_per_row = 1
        self._frames = 0
        self._numbers: Array = np.empty(0, np.int64)

    def add(self, db: Array, begins: Array, ends: Array, spectra: Array) -> None:
        numbers = self._frames + np.arange(len(db))
        self._waiting.append((db, begins, ends, spectra, numbers))
        self._frames += len(db)
        self._waiting_rows += len(db)
        if self._waiting_rows > self._most // 2:
            self.settle()

    def settle(self) -> None:
        """Brings the arrays up to date."""
        own = (self.db, self.begins, self.ends, self._weights, self._numbers)
        db, begins, ends, weights, numbers = map(
            np.concatenate, zip(own, *self._waiting, strict=True)
        )
        self._waiting, self._waiting_rows = [], 0
        while self._frames > self._most * self._frames_per_row:
            self._frames_per_row *= 2
        if self._frames_per_row > 1:
            firsts = np.flatnonzero(np.diff(numbers // self._frames_per_row, prepend=-1))
            merged_weights = np.add.reduceat(weights, firsts)
            if self._statistic == "max":
                db = np.maximum.reduceat(db, firsts)
            else:
                share = np.maximum(weights, 1e-30)[:, None]
                power = np.add.reduceat(10 ** (db.astype(np.float64) / 10) * share, firsts)
                db = (10 * np.log10(power / np.add.reduceat(share, firsts))).astype(np.float32)
            ends, weights = np.maximum.reduceat(ends, firsts), merged_weights
            begins, numbers = begins[firsts], numbers[firsts]
        self.db, self.begins, self.ends = db, begins, ends
        self._weights, self._numbers = weights, numbers
