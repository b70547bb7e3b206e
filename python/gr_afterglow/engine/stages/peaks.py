"""Peaks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gr_afterglow.core.axis import Axis
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import with_implied_window
from gr_afterglow.core.settings.declaring import effect_of_change
from gr_afterglow.core.settings.peaks import PeakSettings
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.signatures import takes
from gr_afterglow.core.tapers import MainLobe, weights
from gr_afterglow.opencl.device import DeviceSpec
from gr_afterglow.opencl.handles import Buffer
from gr_afterglow.opencl.known_answers import items as known
from gr_afterglow.opencl.ops.minmax import PeaksOp

from .base import ItemStage


@dataclass(frozen=True, eq=False)
class PeakList:
    """The peaks of one vector, strongest first. `bin` is fractional, and 0 is the centre."""

    bin: Array
    freq_hz: Array
    db: Array

    def __len__(self) -> int:
        return len(self.bin)


class Peaks(ItemStage):
    """Finds the strongest local maxima in vectors of dB levels.

    `samp_rate` and `center_freq` give the bins their frequencies. The window places a tone between
    bins.
    """

    @takes(PeakSettings, Placement, without=("qs", "shape"))
    def __init__(self, vlen: int, *, device: DeviceSpec = None, **settings: Any) -> None:
        self._settings = own = PeakSettings.from_keywords(
            vlen=vlen, **with_implied_window(settings)
        )
        self.vlen, self._most = own.vlen, own.max_peaks
        length = (own.window_length or own.vlen) if isinstance(own.window, str) else len(own.window)
        self._lobe = MainLobe(weights(own.window, length, own.kaiser_beta, own.pfb_taps), own.vlen)
        floats = np.dtype(np.float32)
        super().__init__(device, (floats, (self.vlen,)), [(floats, (self._most, 4))])

    @property
    def settings(self) -> PeakSettings:
        return self._settings

    def configure(self, **changes: Any) -> None:
        """Changes within_db, floor_db, spacing, samp_rate or center_freq: all of them, or none."""
        with self._guard.lock:
            settings = self._settings.replace(**changes)
            effect_of_change(self._settings, settings)
            self._settings = settings

    def _build(self) -> object:
        self._op = PeaksOp(self.device, self._queue, self.vlen, self._most)
        return self._most

    def _fault(self) -> str:
        return known.fault_in_peaks(self.device, self._queue, self._op, self.vlen, self._most)

    def _launch(self, items: Buffer, count: int, *outputs: Buffer) -> None:
        now = self._settings
        self._op.run(items, count, now.within_db, now.floor_db, now.spacing, *outputs)

    def __call__(self, vectors: ArrayLike) -> list[PeakList]:
        """One list for each vector, also when there is only one."""
        found = self._map(vectors)[0].reshape(-1, self._most, 4).astype(np.float64)
        index, before, level, after = np.moveaxis(found, 2, 0)
        shift, db = self._lobe.place(before, level, after)
        axis = Axis(self._settings.center_freq, self._settings.samp_rate, self.vlen)
        bins, freq_hz = index + shift - axis.center_bin, axis.hz_at(index + shift)
        # Interpolation can lift a tone between bins above one that read higher.
        order = np.argsort(np.where(index >= 0, -db, np.inf), axis=1, kind="stable")
        columns = [np.take_along_axis(values, order, axis=1) for values in (bins, freq_hz, db)]
        counts = (index >= 0).sum(axis=1)
        return [PeakList(*(c[row, :count] for c in columns)) for row, count in enumerate(counts)]
