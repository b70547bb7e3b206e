"""Tests each sweep against a mask."""

import numpy as np

from gr_afterglow.core.mask import Mask
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.sweep import SweepWatching
from gr_afterglow.results.emissions import floor_of
from gr_afterglow.results.events import Event
from gr_afterglow.results.floor import runs_of
from gr_afterglow.results.passes import Pass, without_holes

# Parts that are no further apart than this are one event. A flat-top window spreads a tone so far.
_APART_BINS = 8
# The max of a few spectra of noise can be low by chance. It seldom is this far over its mean.
_NOISE_CREST_DB = 10
# What stands this far above all that a run has had is another signal.
_STRONGER_DB = 10


class MaskWatch:
    """An event is a run of bins over the mask that is new, or far stronger than before."""

    def __init__(self, watching: SweepWatching, bins: int) -> None:
        self._rules = watching
        self.armed = self.repeat = True
        self.set_mask(None if watching.mask_db is None else Mask.of(watching.mask_db, bins))
        self.learn(watching.learn)

    def set_mask(self, mask: Mask | None) -> None:
        self.mask, self._learns_for, self._seconds_to_learn = mask, 0.0, 0.0
        self._learned: Array | None = None
        self._peaks: Array | None = None
        """In each bin of a run that is over the mask, the highest level that the run has had."""

    def learn(self, seconds: float) -> None:
        if seconds:
            self.set_mask(None)
            self._learns_for = self._seconds_to_learn = seconds

    def start_again(self) -> None:
        """The same signals now give other levels, so a learned mask is learned again."""
        self._peaks = None
        self.learn(self._learns_for)

    @property
    def learning(self) -> bool:
        return self._seconds_to_learn > 0

    def events(self, whole: Pass) -> list[Event]:
        if self.learning:
            if not whole.is_part:
                self._learn_from(whole)
            return []
        if self.mask is None:
            return []
        excess = whole.max_db - self.mask.levels(whole.settings.axis)
        before = np.full(len(excess), -np.inf) if self._peaks is None else self._peaks
        self._peaks, events = np.where(np.isnan(excess), before, -np.inf), []
        for first, end in _joined(runs_of(excess > -self._rules.hysteresis_db)):
            earlier, own = before[first:end].max(), whole.max_db[first:end]
            over = np.flatnonzero((excess[first:end] > 0) & (own > earlier + _STRONGER_DB))
            if len(over) or earlier > -np.inf:
                self._peaks[first:end] = max(earlier, np.nanmax(own))
            if len(over) and self.armed:
                events.append(_event(whole, first + over))
                self.armed = self.repeat
        return events

    def _learn_from(self, whole: Pass) -> None:
        noise = floor_of(without_holes(whole.as_snapshot())) + _NOISE_CREST_DB
        most = np.fmax(whole.max_db, noise)
        self._learned = most if self._learned is None else np.maximum(self._learned, most)
        self._seconds_to_learn -= whole.end - whole.begin
        if not self.learning:
            self.mask = Mask(whole.settings.freq_hz, self._learned + self._rules.margin_db)


def _joined(runs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    joined: list[tuple[int, int]] = []
    for first, end in runs:
        is_near = joined and first - joined[-1][1] <= _APART_BINS
        joined.append((joined.pop()[0] if is_near else first, end))
    return joined


def _event(whole: Pass, over: Array) -> Event:
    axis, peak = whole.settings.axis, int(over[whole.max_db[over].argmax()])
    part = whole.part_of(peak)
    return Event(
        offset=int(whole.offsets[part]),
        time=float(whole.times[part]),
        duration=whole.dwell,
        freq_low=float(axis.hz_at(over[0] - 0.5)),
        freq_high=float(axis.hz_at(over[-1] + 0.5)),
        peak_freq=axis.hz_at(float(peak)),
        peak_db=float(whole.max_db[peak]),
        ongoing=True,
        unit=whole.settings.unit,
    )
