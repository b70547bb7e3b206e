"""Histogram: the display stage on spectra from anywhere."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..device import Device, DeviceSpec, on_best_device
from ..engine import Engine
from ..errors import SettingsError
from ..ops.columns import ASCENDING
from ..ops.display import Display
from ..ops.inlet import make_inlet
from ..ops.vectors import VectorFrontEnd
from ..results import FRAME_OUTPUTS, Frames, Totals
from ..samples import Array
from ..settings import TIME_CONSTANTS, VectorSettings
from ..tuning.plan import choose_shape, choose_tile
from .base import as_items

_BATCH_VALUES = 2**22


class Histogram(Engine):
    """Reduces vectors of dB levels to frames and totals, as `Analyzer` does its own spectra.

    Args:
        vlen: Levels a vector.
        spectra_per_frame: Vectors a frame.
        outputs, device, qs, shape: As for `Analyzer`.
        **settings: levels, ref_level, range_db, rise, decay, live_time, hold_decay, and
            vector_rate, the vectors a second. Without that, a frame lasts 1/30 s.
    """

    def __init__(
        self,
        vlen: int,
        spectra_per_frame: int,
        *,
        outputs: Iterable[str] = (),
        device: DeviceSpec = None,
        qs: int = 0,
        shape: str | None = None,
        **settings: Any,
    ) -> None:
        super().__init__()
        self._settings = VectorSettings.from_keywords(
            vlen=vlen, spectra_per_frame=spectra_per_frame, **settings
        )
        self._outputs = checks.outputs(outputs, FRAME_OUTPUTS)
        self._qs, self._shape = qs, shape
        on_best_device(device, self._start_on)

    def _start_on(self, device: Device) -> None:
        self.device, self._queue, self._inlet = device, device.queue(), make_inlet(device)
        settings = self._settings
        tile = choose_tile(device, settings.vlen, self._shape, self._qs)
        lanes = 8 if choose_shape(device, self._shape) == "cpu" else 1
        self._display = Display(
            device, self._queue, settings, self._outputs, tile, lanes=lanes, order=ASCENDING, input_db=True
        )
        self._front = VectorFrontEnd(device, self._queue, settings, self._display.pitch)
        self._position = 0
        self._add(np.zeros((1, settings.vlen), np.float32))  # Compiles, on drivers that wait to.
        self._display.readback.take(wait=True)
        self._display.reset()
        self._position = 0

    @property
    def settings(self) -> VectorSettings:
        return self._settings

    def feed(self, vectors: ArrayLike) -> None:
        """Takes one vector or many."""
        items, _ = as_items(vectors, (np.dtype(np.float32), (self._settings.vlen,)))
        with self._working():
            self._add(items)

    def _add(self, vectors: Array) -> None:
        try:
            while len(vectors):
                cut = self._display.next_cut(
                    min(len(vectors), _BATCH_VALUES // self._display.pitch)
                )
                placed = self._inlet.place(self._queue, [vectors[: cut.spectra]])[0][0]
                pieces = self._display.pieces_for(cut, self._front.pieces_per_segment(cut))
                self._inlet.read_until(self._front.reduce(placed, cut, pieces))
                self._display.add(cut, pieces, self._position, 1)
                self._position += cut.spectra
                vectors = vectors[cut.spectra :]
        finally:
            self._inlet.release()

    def frames(self, wait: bool = True) -> list[Frames[VectorSettings]]:
        """The frames completed since the last call, in batches, oldest first."""
        with self._working():
            return self._display.readback.take(wait)

    def snapshot(self) -> Totals:
        """Statistics of everything since the last reset, the unfinished frame included."""
        with self._working():
            return self._display.totals()

    def reset(self) -> None:
        with self._working():
            self._display.reset()

    def configure(self, **changes: Any) -> None:
        """As `Analyzer.configure`. vlen and levels cannot change."""
        with self._working():
            settings = self._settings.replace(**changes)
            changed = settings.differences(self._settings)
            if changed & {"vlen", "levels"}:
                raise SettingsError("vlen and levels cannot change after construction")
            if not changed <= TIME_CONSTANTS:
                self._display.close_frame()
                self._display.reset(keep_hold=True)
            self._display.adopt(settings)
            self._front.adopt(settings)
            self._settings = settings
