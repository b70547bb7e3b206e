"""The front end for spectra that are already in dB."""

import math

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.display import DisplaySettings
from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.handles import Arguments, Event, Queue

from .batch import LONGEST_PIECE, Cut, DeviceSamples, Pieces
from .columns import ASCENDING, ColumnOrder
from .histogram import pitch_for
from .launch import Kernel, Scratch, ceil_div, floats, round_up, upload, zero
from .layout import plane_defines

_BATCH_VALUES = 2**22


def vectors_per_batch(vlen: int) -> int:
    return _BATCH_VALUES // pitch_for(vlen)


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
    order: ColumnOrder = ASCENDING
    extremes_in_db = True

    def __init__(
        self,
        device: Device,
        queue: Queue,
        settings: DisplaySettings,
        lanes: int,
        outputs: tuple[str, ...],
    ) -> None:
        """More than one lane means a CPU's shape."""
        pitch, self.max_spectra = pitch_for(settings.bins), vectors_per_batch(settings.bins)
        self._device, self._queue, self._pitch = device, queue, pitch
        self._run = 256 if device.type == "cpu" else 8
        defines = {"VLEN": settings.bins, "PITCH": pitch, "LEVELS": settings.levels}
        file, name = (
            ("vectors_cpu.cl", "reduce_columns") if lanes > 1 else ("vectors.cl", "reduce_vectors")
        )
        program = device.program(
            file, {**defines, **plane_defines(outputs), "RUN": self._run}, exact=True
        )
        self._find_bad = Kernel(queue, program, "find_bad")
        self._reduce = Kernel(queue, program, name)
        self._columns_each = 16 if lanes > 1 else 1
        widest = min(self._find_bad.width(64), self._reduce.width(64))
        self._group = 1 if lanes > 1 else math.gcd(pitch, widest)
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

    def reduce(self, source: DeviceSamples, cut: Cut, pieces: Pieces, watching: Arguments) -> Event:
        assert not (source.seam_spectra or source.offset or watching)
        vectors = source.samples
        bad = self._bad.at_least(4 * cut.spectra)
        zero(self._queue, bad, 4 * cut.spectra)
        checks = round_up(cut.spectra * ceil_div(self._vlen, self._run), self._group)
        self._find_bad(
            [checks], [self._group], vectors=vectors, count=np.uint32(cut.spectra), bad=bad
        )
        return self._reduce(
            [cut.segments * pieces.per_segment * self._pitch // self._columns_each],
            [self._group],
            vectors=vectors,
            bad=bad,
            edges=self._edges,
            cut=cut.argument(pieces.per_segment),
            scale=self._scale,
            **pieces.outputs,
        )
