"""The work of one plan: dwells go in, tuning by tuning, and whole sweeps come out."""

import time

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.sweep import SweepSettings
from gr_afterglow.core.sweep_plan import SweepPlan
from gr_afterglow.opencl.device import Device
from gr_afterglow.results.passes import Pass

from .dwells import Dwells
from .panorama import Panorama

# Dwells wait this long at most for others to share their launch.
_LONGEST_WAIT = 0.03
_FEWEST_SIDES_FOR_DROOP = 16


class Scan:
    def __init__(self, device: Device, settings: SweepSettings, shape: str | None) -> None:
        self.settings, self.plan = settings, SweepPlan(settings)
        self.panorama = Panorama(device, settings)
        self.dwells = Dwells(device, self.panorama.queue, settings, shape)
        self._launched_at = 0.0
        self._waiting: list[tuple[int, int]] = []
        """The tuning of each whole dwell, and by how many bins the source was off it."""
        self._times = np.full(len(self.plan), np.nan)
        self.revisit_time: float | None = None
        """The longest that any tuning has waited between its last two dwells."""
        self.longest_wait = 0.0
        """The same, of all sweeps."""
        self.begin_pass()

    def begin_pass(self) -> None:
        bins, cuts = self.settings.bins, self.plan.cuts
        self.tuning = self.added = 0
        """The tuning that is being dwelt on, and the first whose dwell is not yet in the pass."""
        self._earlier_times, self._times = self._times, np.full(len(self.plan), np.nan)
        self._offsets = np.zeros(len(self.plan), np.int64)
        most, mean = np.full((2, bins), np.nan, np.float32)
        self.present = Pass(
            self.settings,
            most,
            mean,
            begin=np.nan,
            end=np.nan,
            firsts=cuts.low,
            times=self._times[cuts.source],
            offsets=self._offsets[cuts.source],
            dwell=self.settings.dwell_time,
            averages=self.settings.dwell_spectra,
        )

    def forget_times(self) -> None:
        """After a pause, which is no part of the revisit time."""
        self._earlier_times[:] = np.nan
        if not np.isnan(self.present.end):
            self.present.pauses.append(self.present.end - self.present.dwell / 2)

    def end_dwell(self, offset: int, began: float, off_by_hz: float) -> None:
        self._times[self.tuning], self._offsets[self.tuning] = began, offset
        if np.isnan(self.present.begin):
            self.present.begin = began
        self.present.end = began + self.present.dwell
        self._waiting.append((self.tuning, round(off_by_hz / self.settings.axis.bin_hz)))
        self.dwells.close()
        self.tuning += 1

    def skip_tuning(self) -> None:
        self.dwells.filled = 0
        self.tuning += 1

    @property
    def is_due(self) -> bool:
        return self.dwells.is_full or time.monotonic() - self._launched_at > _LONGEST_WAIT

    def launch(self) -> None:
        waiting, self._waiting, self.added = self._waiting, [], self.tuning
        if not waiting:
            return
        (tunings, shifts), cuts, size = (
            np.transpose(waiting),
            self.plan.cuts,
            self.settings.fft_size,
        )
        first = self.plan.cuts_before(tunings[0])
        near = np.arange(first, min(first + 2 * (tunings[-1] - tunings[0]) + 4, len(cuts)))
        own = near[np.isin(cuts.source[near], tunings)]
        dwell, widths = tunings.searchsorted(cuts.source[own]), cuts.high[own] - cuts.low[own]
        columns = np.clip(self.plan.columns[own] - shifts[dwell], 0, size - widths)
        starts = dwell * self.dwells.spectra_apart * size + columns
        db = self.dwells.launch()
        good = np.zeros(len(tunings))
        good[dwell] = self.panorama.add(db, size, starts, cuts.low[own], widths, self.present)
        self.panorama.bad_spectra += int((self.settings.dwell_spectra - good).sum())
        self._launched_at = time.monotonic()

    def end_pass(self) -> Pass:
        """Also of one that is unfinished."""
        self.launch()
        whole, tunings = self.present, self.plan.cuts.source
        whole.times, whole.offsets = self._times[tunings], self._offsets[tunings]
        if (waits := self._times - self._earlier_times)[~np.isnan(waits)].size:
            self.revisit_time = float(np.nanmax(waits))
            self.longest_wait = max(self.longest_wait, self.revisit_time)
        whole.is_part = self.tuning < len(self.plan)
        if whole.pauses:
            self._times[self._times < max(whole.pauses)] = np.nan
        self.begin_pass()
        return whole

    def droop_db(self, mean_db: Array) -> float:
        """How much lower the noise is at the outer edge of a tuning's side than at the inner."""
        cuts, side = self.plan.cuts, self.plan.side
        is_whole = cuts.high - cuts.low == side
        levels = mean_db[cuts.low[is_whole, None] + np.arange(side)]
        is_upper = self.plan.columns[is_whole] > self.settings.fft_size // 2
        rises = np.median(levels[:, -side // 8 :], axis=1) - np.median(
            levels[:, : -(-side // 8)], axis=1
        )
        droops = np.where(is_upper, -rises, rises)[~np.isnan(rises)]
        if len(droops) < _FEWEST_SIDES_FOR_DROOP or np.mean(droops > 0) < 0.85:
            return 0.0
        return float(np.median(droops))
