"""Markers. Each reads one trace, and says which."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.tapers import MainLobe

from .pane import Pane
from .traces import COLOURS

MOST_MARKERS = 8
_SNAP_PIXELS = 14

Levels = Mapping[str, Array]
"""Traces by name."""


@dataclass(eq=False)
class Marker:
    number: int
    freq_hz: float
    trace: str
    reading: tuple[float, float] | None = None
    """The frequency and level. None where its trace has none."""
    bin_hz: float = 0.0
    """Of the trace that it read last."""


MarkerState = tuple[list[Marker], int | None]
"""Copies of the markers, and the number of the active one."""


class Markers:
    """Clicks and keys move the one that was placed or chosen last."""

    def __init__(self, pane: Pane) -> None:
        self._pane = pane
        self.all: list[Marker] = []
        self.active: Marker | None = None
        self.knows_window = True
        """Without the window's shape, a peak cannot be placed between bins."""
        dots = pg.ScatterPlotItem(symbol="d", size=11, pen="k", brush="w")
        self._dots = pane.spectrum.put(dots, 15)
        self._lobe: tuple[object, MainLobe] | None = None

    def clear(self) -> None:
        self.all, self.active = [], None

    def state(self) -> MarkerState:
        return [copy.copy(each) for each in self.all], self.active.number if self.active else None

    def restore(self, state: MarkerState) -> None:
        self.all = state[0]
        self.active = next((each for each in self.all if each.number == state[1]), None)

    def remove(self, marker: Marker) -> None:
        self.all = [each for each in self.all if each is not marker]
        if self.active is marker:
            self.active = self.all[-1] if self.all else None

    def _put(self, freq_hz: float, trace: str, another: bool) -> None:
        if self.active and not another:
            self.active.freq_hz, self.active.trace, self.active.bin_hz = freq_hz, trace, 0.0
            return
        free = set(range(1, MOST_MARKERS + 1)) - {each.number for each in self.all}
        if not free:
            raise InputError(f"there are {MOST_MARKERS} markers already; remove one first")
        self.active = Marker(min(free), freq_hz, trace)
        self.all = sorted([*self.all, self.active], key=lambda each: each.number)

    def _reach_hz(self, settings: Settings) -> float:
        low, high = self._pane.freq_range
        return float(
            max((high - low) * _SNAP_PIXELS / self._pane.spectrum.width(), settings.axis.bin_hz)
        )

    def place(
        self, settings: Settings, shown: Levels, at: tuple[float, float], another: bool
    ) -> None:
        """On the strongest bin near that frequency, of the trace that is nearest to that level."""
        near = np.flatnonzero(abs(settings.freq_hz - at[0]) <= self._reach_hz(settings))
        peaks = {
            name: near[np.nanargmax(db[near])]
            for name, db in shown.items()
            if np.isfinite(db[near]).any()
        }
        if peaks:
            # Where traces lie on each other, the uppermost is the one that is seen.
            name = min(peaks, key=lambda name: round(abs(shown[name][peaks[name]] - at[1])))
            self._put(settings.freq_hz[peaks[name]], name, another)

    def to_peak(self, settings: Settings, shown: Levels, next_lower: bool, another: bool) -> None:
        name = (
            self.active.trace if self.active and self.active.trace in shown else next(iter(shown))
        )
        db, freqs = np.nan_to_num(shown[name], nan=-np.inf), settings.freq_hz
        reach = round(self._reach_hz(settings) / settings.axis.bin_hz)
        around = np.lib.stride_tricks.sliding_window_view(np.pad(db, reach, "edge"), 2 * reach + 1)
        low, high = self._pane.freq_range
        wanted = (db >= around.max(axis=1)) & (freqs >= low) & (freqs <= high) & np.isfinite(db)
        if next_lower and self.active:
            at = np.argmin(abs(freqs - self.active.freq_hz))
            wanted &= db < around[at].max()
        if wanted.any():
            self._put(freqs[np.argmax(np.where(wanted, db, -np.inf))], name, another)

    def _read(self, settings: Settings, db: Array, freq_hz: float) -> tuple[float, float] | None:
        at = round(settings.axis.position_of(freq_hz))
        if not 0 <= at < len(db) or not np.isfinite(db[at]):
            return None
        # A tone between two bins is now higher in one, and now in the other.
        for beside in (at - 1, at + 1):
            is_inside = 0 < beside < len(db) - 1
            if is_inside and db[at] < db[beside] == db[beside - 1 : beside + 2].max() < db[at] + 1:
                at = beside
                break
        if not (self.knows_window and 0 < at < len(db) - 1 and db[at - 1] <= db[at] >= db[at + 1]):
            return settings.freq_hz[at], float(db[at])
        key = (settings.shape_of_taps, settings.points)
        if self._lobe is None or self._lobe[0] != key:
            self._lobe = key, MainLobe(settings.taps, settings.points)
        shift, level = self._lobe[1].place(*db[at - 1 : at + 2, None].astype(np.float64))
        return settings.axis.hz_at(at + shift[0]), level[0]

    def draw(self, settings: Settings, traces: Levels) -> None:
        view, (low, high), dots = self._pane.spectrum, self._pane.freq_range, []
        for marker in self.all:
            db = traces.get(marker.trace)
            if db is not None:
                _follow_bins(marker, settings, db)
            marker.reading = None if db is None else self._read(settings, db, marker.freq_hz)
            if marker.reading and low <= marker.reading[0] <= high:
                x, y = view.place_of(*marker.reading)
                text = f"M{marker.number} {marker.trace}"
                self._pane.notes.add(text, (x, y - 9), COLOURS[marker.trace], (x, y))
                dots.append(marker.reading)
        if dots or len(self._dots.data):
            self._dots.setData(pos=np.array(dots).reshape(-1, 2))


def _follow_bins(marker: Marker, settings: Settings, db: Array) -> None:
    """With finer bins, its peak may lie anywhere in the old one. With coarser, in the next."""
    before, now = marker.bin_hz or settings.axis.bin_hz, settings.axis.bin_hz
    low, high = settings.shown_hz
    if not low <= marker.freq_hz <= high:
        return
    marker.bin_hz = now
    if before != now:
        near = np.flatnonzero(abs(settings.freq_hz - marker.freq_hz) <= max(before, now))
        if np.isfinite(db[near]).any():
            marker.freq_hz = settings.freq_hz[near[np.nanargmax(db[near])]]
