"""What reads values off the plots: the crosshair, the measured band and the selection."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt5 import QtCore

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.live.time_view import TimeView
from gr_afterglow.results import measurements, style
from gr_afterglow.results.glance import Glance

from .look import Units
from .pane import Pane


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


class MeasuredBand:
    """Channel power and occupied bandwidth of one trace, between two edges."""

    def __init__(self, pane: Pane, units: Units, trace: str) -> None:
        self._pane, self._units, self._trace = pane, units, trace
        self.lack = ""
        """Why the trace's bins cannot be summed, if they cannot."""
        region = pg.LinearRegionItem(
            brush=(110, 170, 255, 36), hoverBrush=(110, 170, 255, 56), pen="#6eaaff"
        )
        self.region = pane.spectrum.put(region, 8)
        self.clear()

    def clear(self) -> None:
        self.region.hide()
        self.power_db: float | None = None

    def stretch(self, from_hz: float, to_hz: float) -> None:
        self.region.setRegion((from_hz, to_hz))
        self.region.show()

    def draw(self, glance: Glance) -> None:
        if not self.region.isVisible():
            return
        settings, (low, high) = glance.settings, self.region.getRegion()
        db = getattr(glance.traces, f"{self._trace}_db")
        x = self._pane.spectrum.place_of((low + high) / 2, 0)[0]
        if self.lack or not np.isfinite(db[0]):
            self.power_db = None
            self._pane.notes.add(self.lack or "no power without the samples", (x, 0))
            return
        try:
            self.power_db = measurements.band_level(settings, db, low, high)
            occupied = measurements.occupied_bandwidth(settings.freq_hz, db, 0.99, low, high)
            text = (
                f"{self.power_db:.2f} {settings.power_unit} in {self._units.width(high - low)}\n"
                f"99% within {self._units.width(occupied.width_hz)}"
            )
        except SettingsError:
            self.power_db, text = None, "outside the span"
        self._pane.notes.add(text, (x, 0))


class Selection:
    """A rectangle of the waterfall. Its times are on the rows' clock."""

    def __init__(self, pane: Pane, units: Units) -> None:
        self._pane, self._units = pane, units
        self._outline = pane.waterfall.put(pg.PlotCurveItem(pen=pg.mkPen(style.ACCENT)), 8)
        self.area: tuple[tuple[float, float], tuple[float, float]] | None = None
        """Its times, and its frequencies."""

    def stretch(self, corner: tuple[float, float], other: tuple[float, float]) -> None:
        """Each is a frequency and a time."""
        (low, high), (begin, end) = map(sorted, zip(corner, other, strict=True))
        self.area = ((begin, end), (low, high)) if low < high and begin < end else None

    def draw(self, time: TimeView) -> None:
        self._outline.setVisible(self.area is not None)
        if self.area is None:
            return
        (begin, end), (low, high) = self.area
        oldest, newest = time.age_of(begin), time.age_of(end)
        self._outline.setData(
            np.array([low, high, high, low, low]),
            np.array([oldest, oldest, newest, newest, oldest]),
        )
        if begin < time.end and end > time.end - time.span:
            size = f"{self._units.duration(newest - oldest)}, {self._units.width(high - low)}"
            x, y = self._pane.waterfall.place_of((low + high) / 2, newest)
            self._pane.waterfall_notes.add(size, (x, y - 2), style.ACCENT)
