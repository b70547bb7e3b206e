"""The display stage's front end for spectra that are already in dB."""

import math
from typing import Any

import numpy as np

from ..device import Device
from ..samples import Array
from ..settings import DisplaySettings
from .batch import LONGEST_PIECE, Cut, Pieces
from .launch import Kernel, Scratch, ceil_div, floats, round_up, upload, zero


def row_edges(settings: DisplaySettings) -> Array:
    """The least float32 that belongs in each row, and infinity after the last."""
    rows = np.arange(settings.levels + 1)
    low = np.full(len(rows), -1e4, np.float32)
    high = -low
    for _ in range(200):  # Bisection, since the definition itself rounds.
        middle = ((low.astype(np.float64) + high) / 2).astype(np.float32)
        reached = settings.row_of(middle) >= rows
        low, high = np.where(reached, low, middle), np.where(reached, middle, high)
    high[0], high[-1] = -np.inf, np.inf
    return high


class VectorFrontEnd:
    def __init__(self, device: Device, queue: Any, settings: DisplaySettings, pitch: int) -> None:
        self._device, self._queue, self._pitch = device, queue, pitch
        self._run = 256 if device.type == "cpu" else 8
        self._group = math.gcd(pitch, 64, device.max_work_group)
        defines = {"VLEN": settings.bins, "PITCH": pitch, "LEVELS": settings.levels}
        program = device.program("vectors.cl", {**defines, "RUN": self._run}, exact=True)
        self._find_bad = Kernel(queue, program, "find_bad")
        self._reduce = Kernel(queue, program, "reduce_vectors")
        self._bad = Scratch(device)
        self.adopt(settings)

    def adopt(self, settings: DisplaySettings) -> None:
        self._vlen = settings.bins
        self._edges = upload(self._device, row_edges(settings))
        rows_per_db = settings.levels / settings.range_db
        self._scale = floats(rows_per_db, settings.bottom_level, settings.floor_row, 0)

    def pieces_per_segment(self, cut: Cut) -> int:
        wanted = ceil_div(self._device.compute_units * 2048, self._pitch)
        # A CPU walks down each column in turn, so a piece's vectors must fit its cache.
        return cut.parts(wanted, 8, 16 if self._device.type == "cpu" else LONGEST_PIECE)

    def reduce(self, vectors: Any, cut: Cut, pieces: Pieces) -> Any:
        """Fills `pieces`. The event ends when the vectors have been read."""
        bad = self._bad.at_least(4 * cut.spectra)
        zero(self._queue, bad, 4 * cut.spectra)
        checks = round_up(cut.spectra * ceil_div(self._vlen, self._run), self._group)
        self._find_bad([checks], [self._group], vectors, np.uint32(cut.spectra), bad)
        return self._reduce(
            *([cut.segments * pieces.per_segment * self._pitch], [self._group]),
            *(vectors, bad, self._edges, cut.argument(pieces.per_segment), self._scale),
            *(pieces.rows, pieces.traces, pieces.good),
        )
