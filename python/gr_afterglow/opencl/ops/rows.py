"""A waterfall's rows, which are finer than frames: the pieces of a batch, read back as they are."""

import math
import time
from typing import TypeVar

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.display import FLOOR_DB, DisplaySettings
from gr_afterglow.results.frames import Frames

from .batch import Cut

# However fast a stream comes, its rows hold no more levels than this.
_LEVELS_A_SECOND = 2**23
# With more bins, that pays for no more rows than there are frames.
MOST_BINS = _LEVELS_A_SECOND // 64
_LEVELS_AT_ONCE = 2**22

_S = TypeVar("_S", bound=DisplaySettings)


class RowBudget:
    def __init__(self, bins: int) -> None:
        self._rate, self._most = _LEVELS_A_SECOND / bins, _LEVELS_AT_ONCE / bins
        self._left, self._when = self._most, time.monotonic()

    def rows_per_segment(self, cut: Cut, row_spectra: int) -> int:
        """For rows of at most `row_spectra`, or as near to that as can be afforded."""
        now = time.monotonic()
        self._left = min(self._left + (now - self._when) * self._rate, self._most)
        wanted = math.ceil(max(cut.first, cut.later) / row_spectra)
        rows = max(1, min(wanted, int(self._left) // cut.segments))
        self._left, self._when = max(self._left - rows * cut.segments, 0), now
        return rows


def _row_edges(cut: Cut, pieces: int, rows: int) -> tuple[Array, Array]:
    """Each row's first spectrum, and their number, as kernels/batch.cl divides a batch."""
    ends = np.minimum(cut.first + np.arange(cut.segments) * cut.later, cut.spectra)
    lengths = np.diff(ends, prepend=0)[:, None]
    piece = np.arange(0, pieces + 1, pieces // rows)
    edges = piece * (lengths // pieces) + np.minimum(piece, lengths % pieces)
    return (ends[:, None] - lengths + edges[:, :-1]).ravel(), np.diff(edges).ravel()


def rows_as_frames(
    settings: _S,
    outputs: tuple[str, ...],
    planes: tuple[str, ...],
    column_of_bin: Array,
    batch: tuple[Cut, int, int, int],
    raw: Array,
) -> Frames[_S]:
    """`batch` is its cut, its first sample, and the pieces and the rows of each segment.

    `raw` has each row's planes, and then each row's number of good spectra.
    """
    cut, start, pieces, rows = batch
    firsts, counts = _row_edges(cut, pieces, rows)
    used = np.flatnonzero(counts)  # A short segment leaves some rows empty.
    words = raw.view(np.float32)
    values = words[: -len(counts)].reshape(len(counts), len(planes), -1)
    good = words[-len(counts) :].view(np.uint32)[used].astype(np.int64)
    levels = {}
    for name in outputs:
        plane = values[used, planes.index("sum" if name == "mean" else name)]
        power = plane.take(column_of_bin[: settings.bins], axis=1)
        if name == "mean":
            power /= np.maximum(good, 1).astype(np.float32)[:, None]
        power[good == 0] = 0
        db = np.log10(np.maximum(power, np.float32(10 ** (FLOOR_DB / 10)), out=power), out=power)
        levels[name] = db * np.float32(10) + np.float32(settings.level_offset)
    begins, counts = start + firsts[used] * settings.hop, counts[used]
    return Frames(settings, begins, begins + counts * settings.hop, good, counts - good, levels)
