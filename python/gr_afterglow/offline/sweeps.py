"""What is kept of many sweeps: a waterfall in bounded memory, and what was found in them."""

from dataclasses import replace

import numpy as np

from gr_afterglow.core.axis import Axis
from gr_afterglow.core.settings.display import FLOOR_DB
from gr_afterglow.results.events import Event
from gr_afterglow.results.passes import Pass, without_holes
from gr_afterglow.results.signals import Signal
from gr_afterglow.results.snapshot import Snapshot
from gr_afterglow.results.waterfall import Waterfall

from .signals import nearest_bin, strongest_signals


class SweepSummary:
    """A listener of an engine. It keeps only what is wanted, since a sweep may run for weeks.

    The waterfall's edges count samples from `began`. It starts again if the bins change.
    """

    def __init__(
        self, statistic: str, keeps_rows: bool, keeps_events: bool, keeps_signals: bool
    ) -> None:
        self._statistic, self._keeps_rows = statistic, keeps_rows
        self._keeps_events, self._keeps_signals = keeps_events, keeps_signals
        self.waterfall: Waterfall | None = None
        self.events: list[Event] = []
        self.signals: dict[int, Signal] = {}
        self.axis: Axis | None = None
        self.began, self.event_count, self._end = 0.0, 0, 0

    def __call__(self, whole: Pass | None, events: list[Event], signals: list[Signal]) -> None:
        self.event_count += len(events)
        if self._keeps_events:
            self.events += events
        if self._keeps_signals:
            self.signals.update({signal.number: signal for signal in signals})
        if whole and whole.settings.axis != self.axis:
            self.axis, self.began, self._end = whole.settings.axis, whole.begin, 0
            if self._keeps_rows:
                self.waterfall = Waterfall(self.axis.bins, self._statistic)
        if whole and self.waterfall:
            self._add_row(whole, self.waterfall)

    def _add_row(self, whole: Pass, waterfall: Waterfall) -> None:
        for db, *times in whole.rows(self._statistic):
            begin, end = (round((each - self.began) * whole.settings.samp_rate) for each in times)
            # The time in which the source went back to the start belongs to the row.
            begin = self._end if begin - self._end <= end - begin else begin
            self._end = end = max(end, begin)  # A clock that has run ahead is set back.
            row = np.nan_to_num(db, nan=FLOOR_DB)[None]
            waterfall.add(row, np.array([begin]), np.array([end]), np.ones(1, int))


def peaks_of_table(snapshot: Snapshot, averages: float, most: int) -> list[dict[str, float]]:
    """A peak's level is the table's own: what its window loses between bins is only a guess."""
    smooth = replace(without_holes(snapshot), spectra=round(snapshot.spectra * averages))
    peaks = strongest_signals(smooth, most)
    return [peak | {"db": float(snapshot.max_db[nearest_bin(snapshot, peak)])} for peak in peaks]
