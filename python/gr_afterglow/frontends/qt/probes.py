"""What reads values off the spectrum: the crosshair, the markers and the measured band."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt5 import QtCore

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.samples import Array
from gr_afterglow.core.tapers import MainLobe
from gr_afterglow.results import measurements, style
from gr_afterglow.results.glance import Glance

from .look import Units
from .pane import Pane

_SNAP_PIXELS = 14


def _note(pane: Pane, anchor: tuple[float, float]) -> Any:
    return pane.spectrum.put(
        pg.TextItem(color=style.TEXT, anchor=anchor, fill=(12, 14, 20, 205)), 20
    )


def _write(note: Any, text: str) -> None:
    if note.textItem.toPlainText() != text:
        note.setText(text)


class Crosshair:
    def __init__(self, pane: Pane) -> None:
        pen = pg.mkPen(255, 255, 255, 90, style=QtCore.Qt.DashLine)
        self._lines = {
            view: [view.put(pg.InfiniteLine(angle=angle, pen=pen), 10) for angle in (90, 0)]
            for view in (pane.spectrum, pane.waterfall)
        }
        self.move(None, None)

    def move(self, view: Any, point: Any) -> None:
        for own_view, (upright, level) in self._lines.items():
            upright.setVisible(view in self._lines)
            level.setVisible(view is own_view)
            if view in self._lines:
                upright.setPos(point.x())
                level.setPos(point.y())


class Markers:
    """A marker, and a second one that reads relative to it. Both sit on one trace."""

    def __init__(self, pane: Pane, units: Units) -> None:
        self._pane, self._units = pane, units
        self._at: dict[str, float] = {}
        self._dots = pane.spectrum.put(
            pg.ScatterPlotItem(symbol="d", size=11, pen="k", brush="w"), 15
        )
        self._notes = {name: _note(pane, (0.5, 1.35)) for name in ("main", "delta")}
        self._lobe: tuple[object, MainLobe] | None = None
        self.readings: dict[str, tuple[float, float]] = {}
        """The frequency and level of each."""
        self.clear()

    def clear(self) -> None:
        self._at, self.readings = {}, {}
        self._dots.clear()
        for note in self._notes.values():
            note.hide()

    def _trace(self, glance: Glance) -> Array:
        shown = (name for name in ("hold", "live", "mean") if self._pane.curves[name].isVisible())
        return np.asarray(getattr(glance.traces, f"{next(shown, 'live')}_db"))

    def place(self, glance: Glance, freq_hz: float, delta: bool) -> None:
        """On the strongest bin near the pointer."""
        freqs, (low, high) = glance.settings.freq_hz, self._pane.freq_range
        reach = max(
            (high - low) * _SNAP_PIXELS / self._pane.spectrum.width(), glance.settings.axis.bin_hz
        )
        near = np.flatnonzero(abs(freqs - freq_hz) <= reach)
        if len(near):
            name = "delta" if delta and "main" in self._at else "main"
            self._at[name] = freqs[near[np.argmax(self._trace(glance)[near])]]

    def to_peak(self, glance: Glance, next_lower: bool) -> None:
        db, freqs, (low, high) = self._trace(glance), glance.settings.freq_hz, self._pane.freq_range
        reach = max(
            1,
            round(
                (high - low)
                / glance.settings.axis.bin_hz
                * _SNAP_PIXELS
                / self._pane.spectrum.width()
            ),
        )
        around = np.lib.stride_tricks.sliding_window_view(np.pad(db, reach, "edge"), 2 * reach + 1)
        wanted = (db >= around.max(axis=1)) & (freqs >= low) & (freqs <= high)
        if next_lower and "main" in self._at:
            wanted &= db < db[np.argmin(abs(freqs - self._at["main"]))]
        if wanted.any():
            self._at["main"] = freqs[np.argmax(np.where(wanted, db, -np.inf))]

    def _read(self, glance: Glance, freq_hz: float) -> tuple[float, float] | None:
        settings, db = glance.settings, self._trace(glance).astype(np.float64)
        at = round(settings.axis.position_of(freq_hz))
        if not 0 <= at < len(db) or not glance.traces.spectra:
            return None
        if not 0 < at < len(db) - 1 or db[at] < max(db[at - 1], db[at + 1]):
            return settings.freq_hz[at], db[at]
        key = (settings.shape_of_taps, settings.points)
        if self._lobe is None or self._lobe[0] != key:
            self._lobe = key, MainLobe(settings.taps, settings.points)
        shift, level = self._lobe[1].place(*db[at - 1 : at + 2, None])
        return settings.axis.hz_at(at + shift[0]), level[0]

    def draw(self, glance: Glance) -> None:
        if not self._at:
            return
        read = {name: self._read(glance, freq_hz) for name, freq_hz in self._at.items()}
        self.readings = {name: reading for name, reading in read.items() if reading}
        step = glance.settings.axis.bin_hz / 10
        (low, high), (bottom, top) = self._pane.spectrum.viewRange()
        for name, note in self._notes.items():
            note.setVisible(name in self.readings)
            if name not in self.readings:
                continue
            freq, db = self.readings[name]
            text = f"{self._units.freq(freq, step)}  {db:.2f} {glance.settings.unit}"
            if name == "delta" and "main" in self.readings:
                apart, above = (
                    a - b for a, b in zip((freq, db), self.readings["main"], strict=True)
                )
                text = f"\u0394 {self._units.freq(apart, step)}  {above:+.2f} dB"
            _write(note, text)
            across = min(max((freq - low) / (high - low), 0), 1)
            note.setAnchor((0 if across < 0.1 else 1 if across > 0.9 else 0.5, 1.35))
            note.setPos(freq, min(db, top - (top - bottom) * 34 / self._pane.spectrum.height()))
        self._dots.setData(pos=np.array(list(self.readings.values())).reshape(-1, 2))


class MeasuredBand:
    """Channel power and occupied bandwidth of the live trace, between two edges."""

    def __init__(self, pane: Pane, units: Units) -> None:
        self._pane, self._units = pane, units
        region = pg.LinearRegionItem(
            brush=(110, 170, 255, 36), hoverBrush=(110, 170, 255, 56), pen="#6eaaff"
        )
        self.region = pane.spectrum.put(region, 8)
        self._note = _note(pane, (0, 0))
        self.clear()

    def clear(self) -> None:
        self.region.hide()
        self._note.hide()
        self.power_db: float | None = None

    def stretch(self, from_hz: float, to_hz: float) -> None:
        self.region.setRegion((from_hz, to_hz))
        self.region.show()

    def draw(self, glance: Glance) -> None:
        if not self.region.isVisible():
            return
        settings, db, (low, high) = glance.settings, glance.traces.live_db, self.region.getRegion()
        try:
            self.power_db = measurements.band_level(settings, db, low, high)
            occupied = measurements.occupied_bandwidth(settings.freq_hz, db, 0.99, low, high)
            text = (
                f"{self.power_db:.2f} {settings.power_unit} in {self._units.width(high - low)}\n"
                f"99% within {self._units.width(occupied.width_hz)}"
            )
        except SettingsError:
            self.power_db, text = None, "outside the span"
        _write(self._note, text)
        left, right = self._pane.freq_range
        self._note.setPos(
            min(max(low, left), right - (right - left) / 5), self._pane.spectrum.viewRange()[1][1]
        )
        self._note.show()
