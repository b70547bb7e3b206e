"""The plots: a main pane, a zoom pane beside it, and their colour bars."""

import math
import statistics
from collections import deque
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt5 import QtCore

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.viewing import Looks
from gr_afterglow.live.history import History, Rows
from gr_afterglow.results import style
from gr_afterglow.results.glance import Glance

from .look import Units
from .pane import ColourBar, Pane, View
from .probes import Crosshair, Markers, MeasuredBand

_LEAST_BINS = 8


class Plots(pg.GraphicsLayoutWidget):
    frequency_picked = QtCore.pyqtSignal(float)
    pointed_at = QtCore.pyqtSignal(str)
    scrolled_back = QtCore.pyqtSignal()

    def __init__(self, units: Units, looks: Looks) -> None:
        super().__init__()
        self.setBackground(style.BACKGROUND)
        self.setFocusPolicy(QtCore.Qt.NoFocus)
        self._units = units
        self.colour_map, self.equalized = looks.colormap, False
        self.glance: Glance | None = None
        self.stale = True
        self._history = History(looks.waterfall_rows)
        self._frozen: History | None = None
        self._span, self._back = looks.waterfall_span, 0.0
        self._pace: deque[float] = deque([0.0], maxlen=30)
        self._drawn_until = 0.0
        self._events: deque[tuple[float, float]] = deque(maxlen=500)
        self._band: tuple[float, float] | None = None
        self._unmirrored: tuple[float, float] | None = None
        """The shares of the band between which the view opens."""
        self._pointer: Any = None
        self._split = 0.58

        self.main, self.zoom = Pane(units), Pane(units)
        self._glow_bar = ColourBar(
            lambda power, _: f"1e{power:.0f}" if power == round(power) else ""
        )
        self._level_bar = ColourBar(lambda db, _: f"{db:.6g}")
        self.ci.setContentsMargins(0, 8, 0, 6)
        self.ci.setSpacing(0)
        for (row, column), item in self.main.cells.items():
            self.ci.addItem(item, row, column)
        for row, bar in ((0, self._glow_bar), (2, self._level_bar)):
            self.ci.addItem(bar.view, row, 5)
            self.ci.addItem(bar.axis, row, 6)
        self.ci.layout.setColumnFixedWidth(4, 8)
        self.ci.layout.setColumnStretchFactor(1, 13)
        for view in self._views(self.main, self.zoom):
            view.setPreferredSize(0, 0)
            view.sigRangeChanged.connect(self.touch)
            view.sigResized.connect(self.touch)
        for pane in (self.main, self.zoom):
            pane.waterfall.on_drag, pane.waterfall.on_wheel = self._drag_time, self._zoom_time
        self.move_split(0)

        self.markers, self.band = Markers(self.main, units), MeasuredBand(self.main, units)
        self.band.region.sigRegionChanged.connect(self.touch)
        self._crosshairs = [Crosshair(self.main), Crosshair(self.zoom)]
        outline = pg.LinearRegionItem(movable=False, brush=(255, 255, 255, 22), pen=style.FAINT)
        self._outline = self.main.spectrum.put(outline, 7)
        self._outline.hide()
        self.main.spectrum.on_drag = self.drag_band
        self.scene().sigMouseMoved.connect(self._point)
        self.scene().sigMouseClicked.connect(self._click)

    @staticmethod
    def _views(*panes: Pane) -> list[View]:
        return [view for pane in panes for view in (pane.spectrum, pane.waterfall)]

    @property
    def panes(self) -> list[Pane]:
        return [self.main, self.zoom] if self._outline.isVisible() else [self.main]

    @property
    def history(self) -> History:
        return self._frozen or self._history

    def touch(self, *_: object) -> None:
        self.stale = True

    def add(self, rows: list[Rows], events: list[tuple[float, float]]) -> None:
        for each in rows:
            self._history.add(each)
        self._events.extend(events)
        self.stale |= bool(rows or events) and not self._frozen

    def forget(self) -> None:
        self._history, self._frozen, self.glance = History(self._history.most_rows), None, None

    def prepare_deletion(self) -> None:
        """Items outside the scene would be left to Python's collector, and so to any thread."""
        if not self._outline.isVisible():
            self.toggle_zoom()

    def set_paused(self, paused: bool) -> None:
        self._frozen, self._back = self._history.frozen() if paused else None, 0.0
        self.skip_to_now()

    def skip_to_now(self) -> None:
        """Rows that came while nobody was looking say nothing about the window's pace."""
        self._drawn_until, self.stale = self._history.span[1], True

    def follow(self, settings: Settings, tuning: Settings) -> None:
        """Shows the levels of `settings`. A new `tuning` keeps the zoom, relative to its span."""
        axis = tuning.axis
        band, old = axis.edges_hz, self._band
        own = tuning.unmirrored.start / axis.bins, tuning.unmirrored.stop / axis.bins
        ranges = [pane.freq_range for pane in (self.main, self.zoom)]
        for pane, shown in zip((self.main, self.zoom), ranges, strict=True):
            if (band, own) != (old, self._unmirrored):
                shares = [(hz - old[0]) / (old[1] - old[0]) for hz in shown] if old else []
                if own != self._unmirrored:  # Real input opens on its positive half.
                    shares = list(own)
                for view in self._views(pane):
                    view.setLimits(xMin=band[0], xMax=band[1], minXRange=axis.bin_hz * _LEAST_BINS)
                pane.spectrum.setXRange(
                    *(band[0] + share * axis.span_hz for share in shares), padding=0
                )
            if pane.spectrum.viewRange()[1] != [settings.bottom_level, settings.ref_level]:
                pane.spectrum.setYRange(settings.bottom_level, settings.ref_level, padding=0)
        self._band, self._unmirrored = band, own

    def draw(self) -> None:
        now = self.history.span[1]
        if not self._frozen:
            self._pace.append(now - self._drawn_until)
            self._drawn_until = now
        # However fast rows come, each is on the screen for a few drawings.
        pace = 3 * statistics.median(self._pace)
        span = self._span if self._frozen or pace <= self._span else 2 ** math.ceil(math.log2(pace))
        table = style.colour_table(self.colour_map).copy()
        limits = self._waterfall_limits()
        for pane in self.panes:
            if pane.waterfall.viewRange()[1] != [-self._back - span, -self._back]:
                pane.waterfall.setYRange(-self._back - span, -self._back, padding=0)
            shades = pane.waterfall_shades(self.history, now, limits)
            if pane is self.main:
                table = table[_equalising_lut(shades)] if self.equalized else table
                table[0] = style.density_table(self.colour_map)[0]
            pane.draw_waterfall(shades, table)
            shown = [
                (hz, at - now) for hz, at in self._events if 0 <= now - self._back - at <= span
            ]
            if shown or len(pane.event_marks.data):
                pane.event_marks.setData(pos=np.array(shown).reshape(-1, 2))
        self._level_bar.show(table, *limits)
        if self.glance:
            self._draw_glance(self.glance)
        self._outline.setRegion(self.zoom.freq_range)
        self._point(self._pointer)
        self.stale = False

    def _draw_glance(self, glance: Glance) -> None:
        table = style.density_table(self.colour_map)
        for pane in self.panes:
            pane.draw_spectrum(glance, table)
        self._glow_bar.show(table, math.log10(glance.faintest), 0)
        self.markers.draw(glance)
        self.band.draw(glance)

    def _waterfall_limits(self) -> tuple[float, float]:
        """Below the noise there is nothing to see, so colour starts there, in steps of 5 dB."""
        low, high = self.main.spectrum.viewRange()[1]
        if self.glance and self.glance.traces.spectra:
            noise = float(
                np.percentile(
                    self.glance.traces.mean_db[:: self.glance.settings.bins // 64 or 1], 20
                )
            )
            low = min(max(low, 5 * math.floor(noise / 5)), high - (high - low) / 4)
        return low, high

    def move_split(self, change: float) -> None:
        self._split = min(max(self._split + change, 0.2), 0.8)
        for row, share in ((0, self._split), (2, 1 - self._split)):
            self.ci.layout.setRowStretchFactor(row, round(100 * share))

    def toggle_zoom(self) -> None:
        opening = not self._outline.isVisible()
        self._outline.setVisible(opening)
        for (row, column), item in self.zoom.cells.items():
            if opening:
                self.ci.addItem(item, row, column + 2)
            else:
                self.ci.removeItem(item)
        self.ci.layout.setColumnStretchFactor(3, 7 * opening)
        if opening and self._band and np.ptp(self.zoom.freq_range) > 0.9 * np.ptp(self._band):
            self.steer_zoom(0, 0.2)
        self.touch()

    def steer_zoom(self, shift: float, factor: float) -> None:
        """Moves the zoom pane by a share of its width, and scales that width."""
        if self._outline.isVisible():
            low, high = self.zoom.freq_range
            middle, half = (low + high) / 2 + shift * (high - low), factor * (high - low) / 2
            self.zoom.spectrum.setXRange(middle - half, middle + half, padding=0)

    def show_all(self) -> None:
        if self._band:
            self.main.spectrum.setXRange(*self._band, padding=0)

    def scale_time(self, factor: float) -> None:
        self._span, self.stale = min(max(self._span * factor, 1e-5), 1e6), True

    def scroll(self, spans: float) -> None:
        """Back in time, or forward for a negative number. Going back pauses."""
        if spans > 0 and not self._frozen:
            self.scrolled_back.emit()
        oldest, newest = self.history.span
        furthest = max(newest - oldest - self._span / 2, 0)
        self._back, self.stale = min(max(self._back + spans * self._span, 0), furthest), True

    def scroll_to(self, time: float) -> None:
        self.scrolled_back.emit()
        self.scroll((self.history.span[1] - time - self._back) / self._span - 0.5)

    def _drag_time(self, event: Any) -> bool:
        moved = event.pos() - event.buttonDownPos()
        if abs(moved.y()) <= abs(moved.x()):
            return False
        self.scroll((event.lastPos().y() - event.pos().y()) / self.main.waterfall.height())
        return True

    def _zoom_time(self, event: Any) -> bool:
        if not event.modifiers() & (QtCore.Qt.ControlModifier | QtCore.Qt.ShiftModifier):
            return False
        self.scale_time(2 ** (-event.delta() / 240))
        return True

    def drag_band(self, event: Any) -> bool:
        if not (
            event.modifiers() & QtCore.Qt.ShiftModifier or event.button() == QtCore.Qt.RightButton
        ):
            return False
        ends = (self.main.spectrum.mapToView(at).x() for at in (event.buttonDownPos(), event.pos()))
        self.band.stretch(*ends)
        return True

    def _view_at(self, position: Any) -> tuple[View | None, Any]:
        for view in self._views(*self.panes):
            if position is not None and view.sceneBoundingRect().contains(position):
                return view, view.mapSceneToView(position)
        return None, None

    def leaveEvent(self, event: Any) -> None:
        self._point(None)
        super().leaveEvent(event)

    def _point(self, position: Any) -> None:
        if position is None and self._pointer is None:
            return
        self._pointer = position
        view, point = self._view_at(position)
        for crosshair in self._crosshairs:
            crosshair.move(view, point)
        parts = []
        if view is not None and self.glance:
            unit = self.glance.settings.unit
            parts.append(self._units.freq(point.x(), view.viewRect().width() / view.width()))
            if view in (self.main.spectrum, self.zoom.spectrum):
                parts.append(f"{point.y():.1f} {unit}")
            elif found := self.history.at(point.x(), self.history.span[1] + point.y()):
                parts += [f"{found[0]:.1f} {unit}", self._units.moment(found[1])]
        self.pointed_at.emit("   ".join(parts))

    def _click(self, event: Any) -> None:
        view, point = self._view_at(event.scenePos())
        if view is None or event.button() != QtCore.Qt.LeftButton:
            return
        if event.double():
            self.frequency_picked.emit(point.x())
        elif self.glance:
            self.markers.place(
                self.glance, point.x(), bool(event.modifiers() & QtCore.Qt.ShiftModifier)
            )
            self.touch()


def _equalising_lut(shades: Array) -> Array:
    counts = np.bincount(shades[::2, ::2].ravel(), minlength=256)
    counts[0] = 0
    counts[np.argmax(counts > 0)] = 0
    return np.asarray(np.rint(counts.cumsum() * 255 / max(counts.sum(), 1)).astype(np.intp))
