"""What is kept of many sweeps: a waterfall in bounded memory, and what was found in them."""

from dataclasses import replace

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.display import FLOOR_DB
from gr_afterglow.core.settings.sweep import PanoramaSettings
from gr_afterglow.results.events import Event
from gr_afterglow.results.passes import Pass, without_holes
from gr_afterglow.results.signals import Signal
from gr_afterglow.results.snapshot import Snapshot
from gr_afterglow.results.waterfall import Waterfall

from .signals import nearest_bin, strongest_signals


class SweepSummary:
    """A listener of an engine. The waterfall's edges count samples from `began`."""

    def __init__(self, settings: PanoramaSettings, statistic: str, keeps_rows: bool) -> None:
        self._statistic, self._rate = statistic, settings.samp_rate
        self.waterfall = Waterfall(settings.bins, statistic) if keeps_rows else None
        self.events: list[Event] = []
        self.signals: dict[int, Signal] = {}
        self.began: float | None = None
        self._end = 0

    def __call__(self, whole: Pass | None, events: list[Event], signals: list[Signal]) -> None:
        self.events += events
        self.signals.update({signal.number: signal for signal in signals})
        if whole is None:
            return
        self.began = whole.begin if self.began is None else self.began
        if self.waterfall:
            db: Array = np.nan_to_num(getattr(whole, f"{self._statistic}_db"), nan=FLOOR_DB)
            begin, end = (
                round((each - self.began) * self._rate) for each in (whole.begin, whole.end)
            )
            # The time in which the source went back to the start belongs to the row.
            begin, self._end = self._end if begin - self._end <= end - begin else begin, end
            self.waterfall.add(db[None], np.array([begin]), np.array([end]), np.ones(1, int))


def peaks_of_table(snapshot: Snapshot, averages: float, most: int) -> list[dict[str, float]]:
    """A peak's level is the table's own: what its window loses between bins is only a guess."""
    smooth = replace(without_holes(snapshot), spectra=round(snapshot.spectra * averages))
    peaks = strongest_signals(smooth, most)
    return [peak | {"db": float(snapshot.max_db[nearest_bin(snapshot, peak)])} for peak in peaks]
