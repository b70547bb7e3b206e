"""The live waterfall's past: the newest rows as they came, and older ones ever coarser."""

import copy
import math
from collections import deque
from collections.abc import Iterator

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.results.pixels import fit, fit_rows

from .rows import Rows, by_tuning, joined

NOTHING = -1e30
# Half of the memory is for the newest rows, and half for the four tiers of merged ones.
_NEWEST_VALUES = 2**25
_TIER_ROWS, _TIER_BINS = 2048, 4096
_TIER_SECONDS = (1 / 64, 1 / 8, 1.0, 8.0)
_KEPT_SECONDS = 3600
_BLOCK_ROWS = 128


class _Tier:
    """Blocks of rows, the oldest first."""

    def __init__(self, most_rows: int, most_values: float = math.inf) -> None:
        self._most_rows, self._most_values = most_rows, most_values
        self.blocks: deque[Rows] = deque()
        self._rows = self._values = 0

    def add(self, rows: Rows) -> None:
        self.blocks.append(rows)
        self._rows += len(rows)
        self._values += rows.db.size

    def take(self, share: float) -> list[Rows]:
        """The oldest blocks, until it is no more than that share full."""
        taken = []
        while self.blocks and self.fullness > share:
            taken.append(self.blocks.popleft())
            self._rows -= len(taken[-1])
            self._values -= taken[-1].db.size
        return taken

    def take_newest(self) -> Rows:
        newest = self.blocks.pop()
        self._rows -= len(newest)
        self._values -= newest.db.size
        return newest

    @property
    def fullness(self) -> float:
        return max(self._rows / self._most_rows, self._values / self._most_values)


class History:
    def __init__(self, most_rows: int) -> None:
        self.most_rows = most_rows
        self.second = 1.0
        """How far the rows' clock goes in a second."""
        self._tiers = [
            _Tier(most_rows, _NEWEST_VALUES),
            *(_Tier(_TIER_ROWS) for _ in _TIER_SECONDS),
        ]
        self._loose: list[Rows] = []
        """The very newest. They are joined into blocks, since each block costs time to draw."""
        self._last_tier_seconds = _TIER_SECONDS[-1]
        self._loose_rows, self._end = 0, 0.0
        self._changes: deque[float] = deque(maxlen=4096)
        self.version = 0
        """Counts the calls of `add`."""

    def frozen(self) -> "History":
        """A copy that later rows do not reach."""
        frozen = copy.copy(self)
        vars(frozen).update(_tiers=[], _loose=list(self._blocks()), _changes=deque())
        return frozen

    def _blocks(self) -> Iterator[Rows]:
        for tier in reversed(self._tiers):
            yield from tier.blocks
        yield from self._loose

    @property
    def bytes(self) -> int:
        return sum(rows.db.nbytes for rows in self._blocks())

    @property
    def span(self) -> tuple[float, float]:
        """From the oldest row's beginning to the newest's end."""
        oldest = next(self._blocks(), None)
        return (0.0 if oldest is None else float(oldest.begins[0])), self._end

    def changed_from(self, version: int) -> float:
        """The earliest time at which rows have been added since that version."""
        count = self.version - version
        if count > len(self._changes):
            return -math.inf
        return min((self._changes[-1 - n] for n in range(count)), default=math.inf)

    def add(self, rows: Rows) -> None:
        self.version += 1
        self._changes.append(float(rows.begins[0]))
        self._end = max(self._end, float(rows.ends[-1]))
        self._loose.append(rows)
        count = self._loose_rows = self._loose_rows + len(rows)
        if count < _BLOCK_ROWS and count * rows.axis.bins < _NEWEST_VALUES // 64:
            return
        alike: dict[object, list[Rows]] = {}
        for each in self._loose:
            alike.setdefault(each.axis, []).append(each)
        self._loose, self._loose_rows = [], 0
        for group in alike.values():
            self._tiers[0].add(by_tuning(group)[0] if len(group) > 1 else group[0])
        self._age()

    def _age(self) -> None:
        steps = (*_TIER_SECONDS[:-1], self._last_tier_seconds)
        for tier, older, seconds in zip(self._tiers, self._tiers[1:], steps, strict=False):
            if tier.fullness > 1:
                self._merge_into(older, tier.take(7 / 8), seconds)
        last = self._tiers[-1]
        # A radio that hops has rows for each tuning, so they must be longer to last the hour.
        is_short = self._end - self.span[0] < _KEPT_SECONDS * 8 / 7 * self.second
        if last.fullness > 1 and is_short and self._last_tier_seconds < _KEPT_SECONDS:
            self._last_tier_seconds *= 2
            self._merge_into(last, last.take(0), self._last_tier_seconds)
        if last.fullness > 1:
            self._drop_oldest(last)

    def _merge_into(self, tier: _Tier, blocks: list[Rows], seconds: float) -> None:
        for rows in by_tuning(each.narrowed(_TIER_BINS) for each in blocks):
            # The rows of one step may have arrived in several rounds.
            last = tier.blocks[-1] if tier.blocks else None
            is_open = last and last.tuning == rows.tuning and len(last) < _BLOCK_ROWS
            if last and is_open and last.begins[-1] <= rows.begins[0]:
                rows = joined([tier.take_newest(), rows])
            tier.add(rows.merged_every(seconds * self.second))

    @staticmethod
    def _drop_oldest(tier: _Tier) -> None:
        """Of every tuning alike."""
        blocks = tier.take(0)
        begins = np.sort(np.concatenate([rows.begins for rows in blocks]))
        for rows in by_tuning(blocks):
            if (kept := rows.begins > begins[-_TIER_ROWS * 7 // 8]).any():
                tier.add(rows[kept])

    def _within(self, time: tuple[float, float]) -> Iterator[Rows]:
        for rows in self._blocks():
            if rows.ends[-1] > time[0] and rows.begins[0] < time[1]:
                first = rows.ends.searchsorted(time[0], "right")
                if (end := rows.begins.searchsorted(time[1])) > first:
                    yield rows[first:end]

    def render(
        self, freq: tuple[float, float], time: tuple[float, float], size: tuple[int, int]
    ) -> Array:
        """Levels for (height, width) pixels, the earliest row first. NOTHING is where none is."""
        height, width = size
        image = np.full(size, NOTHING, np.float32)
        step = (time[1] - time[0]) / height
        for rows in self._within(time):
            low, high = rows.axis.cells(*freq)
            first = max(0, math.floor((rows.begins[0] - time[0]) / step))
            end = min(height, math.floor((rows.ends[-1] - time[0]) / step) + 1)
            if high <= 0 or low >= rows.axis.bins or end <= first:
                continue
            left = max(math.floor(low), 0)
            db, low, high = rows.db[:, left : math.ceil(high) + 1], low - left, high - left
            limits = time[0] + first * step, time[0] + end * step
            # Whichever way leaves less for the second step.
            if is_tall := len(rows) > end - first:
                db = fit_rows(db, rows.begins, rows.ends, *limits, end - first, NOTHING)
            db = fit(db, 1, low, high, width, NOTHING)
            if not is_tall:
                db = fit_rows(db, rows.begins, rows.ends, *limits, end - first, NOTHING)
            np.maximum(image[first:end], db, out=image[first:end])
        return image

    def at(self, freq_hz: float, time: float) -> tuple[float, float] | None:
        """The level there, and the true time."""
        for rows in self._within((time, math.nextafter(time, math.inf))):
            column = math.floor(rows.axis.cells(freq_hz, freq_hz)[0])
            if 0 <= column < rows.axis.bins:
                return float(rows.db[0, column]), time + float(rows.to_true_time[0])
        return None
