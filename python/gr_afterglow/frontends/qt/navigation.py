"""Moving about in frequency and time, by mouse, key or typed number."""

import math
import time
from collections.abc import Callable
from typing import Any

from PyQt5 import QtCore

from gr_afterglow.core.errors import InputError
from gr_afterglow.live.wishes import Wishes

from .look import Units
from .markers import MarkerState
from .pane import Pane
from .plots import Plots
from .probes import Crosshair
from .view import View

_SHORTEST_SPAN, _LONGEST_SPAN = 1e-5, 1e6

Guard = Callable[[Callable[[], object]], None]
"""Runs an action, and shows the error if it raises one."""


def _marks_out(event: Any) -> bool:
    is_shifted = event.modifiers() & QtCore.Qt.ShiftModifier
    return bool(is_shifted or event.button() == QtCore.Qt.RightButton)


class Navigation(QtCore.QObject):
    pointed_at = QtCore.pyqtSignal(str)
    needs_pause = QtCore.pyqtSignal()

    def __init__(self, plots: Plots, wishes: Wishes, units: Units, guard: Guard) -> None:
        super().__init__(plots)
        self._plots, self._time, self._wishes, self._units = plots, plots.time, wishes, units
        self._pointer: Any = None
        self._corner = (0.0, 0.0)
        self._first_span = wishes.looks.waterfall_span
        self.clicked_at = 0.0
        self.tunes = self.picks_in_band = False
        """Whether a picked frequency tunes a radio; and whether it goes anywhere but to a port."""
        self._is_tuning = False
        self._before_click: MarkerState | None = None
        self._crosshairs = [Crosshair(plots.main), Crosshair(plots.zoom)]
        for pane in (plots.main, plots.zoom):
            pane.waterfall.on_drag, pane.waterfall.on_wheel = self._drag_time, self._wheel_time
        plots.main.waterfall.on_drag = self._drag_waterfall
        plots.main.spectrum.on_drag = lambda event: self.drag_band(event) or self.drag_tuning(event)
        plots.scene().sigMouseMoved.connect(self._point)
        plots.scene().sigMouseClicked.connect(lambda event: guard(lambda: self._click(event)))
        plots.installEventFilter(self)

    def eventFilter(self, watched: Any, event: Any) -> bool:
        if event.type() == QtCore.QEvent.Leave:
            self._point(None)
        return False

    # Frequency

    def show_all(self) -> None:
        if self._plots.edges:
            self._plots.main.spectrum.setXRange(*self._plots.edges, padding=0)

    def show_centre(self, hz: float) -> str:
        """A frequency outside the band is published, for the radio. Returns what to tell."""
        (low, high), edges = self._plots.main.freq_range, self._plots.edges
        is_outside = edges is None or not edges[0] < hz < edges[1]
        if self.tunes and (is_outside or self._shows_all):
            self._plots.frequency_picked.emit(hz)
            return ""
        if is_outside and self.picks_in_band:
            raise InputError(f"{self._units.freq(hz, 1)} is outside the sweep")
        if edges is None or is_outside:
            self._plots.frequency_picked.emit(hz)
            return f"{self._units.freq(hz, 1)} is outside the band, so it went to the port freq"
        half = min((high - low) / 2, hz - edges[0], edges[1] - hz)
        self._plots.main.spectrum.setXRange(hz - half, hz + half, padding=0)
        return ""

    @property
    def _shows_all(self) -> bool:
        (low, high), edges = self._plots.main.freq_range, self._plots.edges
        return edges is not None and high - low > 0.999 * (edges[1] - edges[0])

    def _rounded(self, hz: float, view: View) -> float:
        """For a radio: to the digits that a pixel tells."""
        pixel = view.viewRect().width() / view.width()
        return round(hz, -math.floor(math.log10(pixel))) if self.picks_in_band else hz

    def drag_tuning(self, event: Any) -> bool:
        """A view of the whole band cannot pan, so the radio moves instead, when the drag ends."""
        view, glance = self._plots.main.spectrum, self._plots.glance
        if not (self.tunes and self._shows_all and glance):
            return False
        moved = (event.pos() - event.buttonDownPos()).x() * view.viewRect().width() / view.width()
        hz = self._rounded(glance.settings.center_freq - moved, view)
        self._is_tuning = not event.isFinish()
        self.pointed_at.emit(
            f"let go to tune to {self._units.freq(hz, abs(view.viewPixelSize()[0]))}"
        )
        if event.isFinish():
            self._plots.frequency_picked.emit(hz)
        return True

    def _drag_waterfall(self, event: Any) -> bool:
        if self._is_tuning and not event.isStart():
            return self.drag_tuning(event)
        return self._select(event) or self._drag_time(event) or self.drag_tuning(event)

    def show_width(self, hz: float) -> None:
        middle, edges = sum(self._plots.main.freq_range) / 2, self._plots.edges or (0, 0)
        if not 0 < hz <= (edges[1] - edges[0]) * 1.001:
            widest = self._units.width(edges[1] - edges[0])
            raise InputError(f"the span must be above 0, and at most the band's {widest}")
        self._plots.main.spectrum.setXRange(middle - hz / 2, middle + hz / 2, padding=0)

    def drag_band(self, event: Any) -> bool:
        if not _marks_out(event):
            return False
        view = self._plots.main.spectrum
        ends = (view.mapToView(at).x() for at in (event.buttonDownPos(), event.pos()))
        self._plots.band.stretch(*ends)
        return True

    # Time

    def show_seconds(self, span: float) -> None:
        """On the rows' clock."""
        wanted = min(max(span * self._time.slowness, _SHORTEST_SPAN), _LONGEST_SPAN)
        self._wishes.change(waterfall_span=wanted)
        self._time.span = wanted / self._time.slowness

    def show_first_span(self) -> None:
        self._wishes.change(waterfall_span=self._first_span)
        self._time.back = 0.0

    def scale_time(self, factor: float) -> None:
        """A picture that stands still is scaled about the pointer, or else about its middle."""
        time, (pane, view, point) = self._time, self._under(self._pointer)
        about = time.end - time.span / 2 * (time.back > 0)
        if pane and view is pane.waterfall and time.is_still:
            about = time.clock_of(point.y())
        share = (time.end - about) / time.span
        self.show_seconds(time.span * factor)
        self._scroll_to(about + share * time.span)

    def scroll(self, spans: float) -> None:
        """Back in time, or forward for a negative number."""
        self._scroll_to(self._time.end - spans * self._time.span)

    def show_moment(self, clock: float) -> None:
        self.needs_pause.emit()
        self._scroll_to(clock + self._time.span / 2)

    def show_area(self, time: tuple[float, float], freq: tuple[float, float]) -> None:
        self._plots.main.spectrum.setXRange(*freq, padding=0)
        self.show_seconds(time[1] - time[0])
        self._scroll_to(time[1])

    def show_selection(self) -> None:
        if area := self._plots.selection.area:
            self.show_area(*area)
            self._plots.selection.area = None

    def _scroll_to(self, end: float) -> None:
        if end < self._time.now - self._time.span * 1e-6:
            self.needs_pause.emit()
        self._time.scroll_to(end if self._time.is_paused else self._time.now)
        self._plots.touch()

    def _drag_time(self, event: Any) -> bool:
        moved = event.pos() - event.buttonDownPos()
        if abs(moved.y()) <= abs(moved.x()):
            return False
        self.scroll((event.lastPos().y() - event.pos().y()) / self._plots.main.waterfall.height())
        return True

    def _wheel_time(self, event: Any) -> bool:
        if not event.modifiers() & (QtCore.Qt.ControlModifier | QtCore.Qt.ShiftModifier):
            return False
        self.scale_time(2 ** (-event.delta() / 240))
        return True

    def _select(self, event: Any) -> bool:
        if not _marks_out(event):
            return False

        def corner_at(position: Any) -> tuple[float, float]:
            point = self._plots.main.waterfall.mapToView(position)
            return point.x(), min(self._time.clock_of(point.y()), self._time.now)

        if event.isStart():
            self.needs_pause.emit()
            self._corner = corner_at(event.buttonDownPos())
        self._plots.selection.stretch(self._corner, corner_at(event.pos()))
        self._plots.touch()
        return True

    # The pointer

    def _under(self, position: Any) -> tuple[Pane | None, View | None, Any]:
        for pane in self._plots.panes if position is not None else ():
            for view in (pane.spectrum, pane.waterfall):
                if view.sceneBoundingRect().contains(position):
                    return pane, view, view.mapSceneToView(position)
        return None, None, None

    def read_again(self) -> None:
        if self._pointer is not None:
            self._point(self._pointer)

    def _point(self, position: Any) -> None:
        self._pointer = position
        pane, view, point = self._under(position)
        for crosshair in self._crosshairs:
            crosshair.move(view, point)
        parts = []
        if pane and view and self._plots.glance:
            unit, time = self._plots.glance.settings.unit, self._time
            parts = pane.bands.names_at(point.x())[:1]
            parts.append(self._units.freq(point.x(), view.viewRect().width() / view.width()))
            if view is pane.spectrum:
                parts.append(f"{point.y():.1f} {unit}")
            elif found := pane.looking.level_at(point.x(), time.clock_of(point.y())):
                parts.append(f"{found[0]:.1f} {unit}")
                if time.age_of_second == 1:  # Else the stream's own time means nothing.
                    parts.append(self._units.moment(found[1], time.span / view.height()))
        if not self._is_tuning:
            self.pointed_at.emit("   ".join(parts))

    def _click(self, event: Any) -> None:
        plots, (pane, view, point) = self._plots, self._under(event.scenePos())
        if pane is None or view is None or event.button() != QtCore.Qt.LeftButton:
            return
        self.clicked_at = time.monotonic()
        if event.double():
            if self._before_click:  # Its first click was not meant for a marker.
                plots.markers.restore(self._before_click)
            plots.frequency_picked.emit(self._rounded(point.x(), view))
            return
        self._before_click = plots.markers.state()
        if plots.shown and view is pane.spectrum:
            traces = plots.traces.shown(plots.traces.of(plots.shown))
            another = bool(event.modifiers() & QtCore.Qt.ShiftModifier)
            plots.markers.place(plots.shown.settings, traces, (point.x(), point.y()), another)
        plots.touch()
