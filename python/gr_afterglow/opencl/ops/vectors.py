"""The display stage's front end for spectra that are already in dB."""

import math
from typing import Any

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import DisplaySettings, VectorSettings
from gr_afterglow.opencl.device import Device

from .accumulator import Display
from .batch import LONGEST_PIECE, Cut, Pieces
from .columns import ASCENDING
from .histogram import STRIP
from .inlet import make_inlet
from .launch import Kernel, Scratch, ceil_div, floats, round_up, upload, zero
from .parameters import HistogramTile

_BATCH_VALUES = 2**22


def vectors_per_batch(vlen: int) -> int:
    return _BATCH_VALUES // round_up(vlen, STRIP)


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
        defines = {"VLEN": settings.bins, "PITCH": pitch, "LEVELS": settings.levels}
        program = device.program("vectors.cl", {**defines, "RUN": self._run}, exact=True)
        self._find_bad = Kernel(queue, program, "find_bad")
        self._reduce = Kernel(queue, program, "reduce_vectors")
        self._group = math.gcd(pitch, self._find_bad.width(64), self._reduce.width(64))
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


class VectorPipeline:
    """Everything between vectors on the host and frames on the host."""

    def __init__(
        self,
        device: Device,
        settings: VectorSettings,
        tile: HistogramTile | None,
        lanes: int,
        outputs: tuple[str, ...],
    ) -> None:
        self._queue, self._inlet = device.queue(timed=True), make_inlet(device)
        self.display = Display(
            device,
            self._queue,
            settings,
            outputs,
            tile,
            lanes=lanes,
            order=ASCENDING,
            input_db=True,
        )
        self._front = VectorFrontEnd(device, self._queue, settings, self.display.pitch)
        self._position = 0
        self.add(np.zeros((1, settings.vlen), np.float32))  # Compiles, on drivers that wait to.
        self.display.readback.take(wait=True)
        self.display.reset()
        self._position = 0

    def adopt(self, settings: VectorSettings) -> None:
        self.display.adopt(settings)
        self._front.adopt(settings)

    def add(self, vectors: Array) -> None:
        most = vectors_per_batch(vectors.shape[1])
        with self._inlet.lending(self._queue):
            while len(vectors):
                cut = self.display.next_cut(min(len(vectors), most))
                (placed,) = self._inlet.place(self._queue, [vectors[: cut.spectra]])
                pieces = self.display.pieces_for(cut, self._front.pieces_per_segment(cut))
                vectors_read = self._front.reduce(placed, cut, pieces)
                self._inlet.read_until(vectors_read)
                self.display.add(cut, pieces, self._position, 1, vectors_read)
                self._position += cut.spectra
                vectors = vectors[cut.spectra :]
