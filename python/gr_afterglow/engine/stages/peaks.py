"""Peaks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gr_afterglow.core import checks
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import FLOOR_DB
from gr_afterglow.core.tapers import MainLobe, check_window, window_taps
from gr_afterglow.opencl.device import DeviceSpec
from gr_afterglow.opencl.known_answers import items as known
from gr_afterglow.opencl.ops.minmax import PeaksOp

from .base import ItemStage

MAX_PEAKS = 1024
_MAX_VLEN = 2**22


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

    Args:
        vlen: Bins a vector, ascending in frequency.
        max_peaks: The most to report.
        within_db: How far under the vector's max a peak may be.
        floor_db: The least level of a peak.
        spacing: The least distance in bins; of two peaks closer than this, the stronger stays.
        samp_rate, center_freq: Give the bins their frequencies.
        window, window_length: Those that made the spectra, for placing a tone between bins.
    """

    def __init__(
        self,
        vlen: int,
        *,
        max_peaks: int = 10,
        within_db: float = 60.0,
        floor_db: float = FLOOR_DB,
        spacing: int = 1,
        samp_rate: float = 1.0,
        center_freq: float = 0.0,
        window: Any = "blackman-harris",
        window_length: int | None = None,
        device: DeviceSpec = None,
    ) -> None:
        self.vlen = checks.whole("vlen", vlen, 1, _MAX_VLEN)
        self._most = checks.whole("max_peaks", max_peaks, 1, MAX_PEAKS)
        self._values: dict[str, Any] = {}
        self.configure(
            within_db=within_db,
            floor_db=floor_db,
            spacing=spacing,
            samp_rate=samp_rate,
            center_freq=center_freq,
        )
        length = self.vlen if window_length is None else window_length
        taps = window_taps(
            check_window(window), checks.whole("window_length", length, 1, self.vlen)
        )
        self._lobe = MainLobe(taps, self.vlen)
        floats = np.dtype(np.float32)
        super().__init__(device, (floats, (self.vlen,)), [(floats, (self._most, 4))])

    def configure(self, **changes: Any) -> None:
        """Changes within_db, floor_db, spacing, samp_rate or center_freq."""
        rules: dict[str, Callable[[Any], float]] = {
            "within_db": lambda v: checks.number("within_db", v, 0, 1e6),
            "floor_db": lambda v: checks.number("floor_db", v, -1e6, 1e6),
            "spacing": lambda v: checks.whole("spacing", v, 1, _MAX_VLEN),
            "samp_rate": lambda v: checks.positive("samp_rate", v, 1e-6, 1e15),
            "center_freq": lambda v: checks.number("center_freq", v, -1e18, 1e18),
        }
        checked = {k: rules[checks.choice("a setting", k, rules)](v) for k, v in changes.items()}
        self._values = {**self._values, **checked}

    def _build(self) -> object:
        self._op = PeaksOp(self.device, self._queue, self.vlen, self._most)
        return self._most

    def _fault(self) -> str:
        return known.fault_in_peaks(self.device, self._queue, self._op, self.vlen, self._most)

    def _launch(self, items: Any, count: int, *outputs: Any) -> None:
        now = self._values
        self._op.run(items, count, now["within_db"], now["floor_db"], now["spacing"], *outputs)

    def __call__(self, vectors: ArrayLike) -> list[PeakList]:
        """One list for each vector, also when there is only one."""
        found = self._map(vectors)[0].reshape(-1, self._most, 4).astype(np.float64)
        index, before, level, after = np.moveaxis(found, 2, 0)
        shift, db = self._lobe.place(before, level, after)
        bins = index + shift - self.vlen // 2
        freq_hz = self._values["center_freq"] + bins * (self._values["samp_rate"] / self.vlen)
        # Interpolation can lift a tone between bins above one that read higher.
        order = np.argsort(np.where(index >= 0, -db, np.inf), axis=1, kind="stable")
        columns = [np.take_along_axis(values, order, axis=1) for values in (bins, freq_hz, db)]
        counts = (index >= 0).sum(axis=1)
        return [PeakList(*(c[row, :count] for c in columns)) for row, count in enumerate(counts)]
