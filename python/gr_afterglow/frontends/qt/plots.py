"""The plots: a main pane, a zoom pane beside it, their colour bars, and the power pane."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt5 import QtCore

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.live.focus import Sight
from gr_afterglow.live.looking import Looking
from gr_afterglow.live.rows import Rows
from gr_afterglow.live.scale import Scale
from gr_afterglow.live.status import Status
from gr_afterglow.live.time_view import TimeView
from gr_afterglow.live.wishes import Wishes
from gr_afterglow.results import raster, style
from gr_afterglow.results.glance import Glance

from .look import Units
from .markers import Markers
from .pane import ColourBar, Pane
from .power_pane import PowerPane
from .probes import MeasuredBand, Selection
from .traces import TraceChoice
from .view import Notes

LEAST_BINS = 8
# With a lens, the view may be this much narrower than those bins.
_DEEPEST_ZOOM = 256
_POWER_SHARE = 22


class Plots(pg.GraphicsLayoutWidget):
    frequency_picked = QtCore.pyqtSignal(float)

    def __init__(
        self,
        time: TimeView,
        lookings: Sequence[Looking],
        traces: TraceChoice,
        wishes: Wishes,
        scale: Scale,
        units: Units,
    ) -> None:
        """`lookings` are for the main pane and the zoom pane."""
        super().__init__()
        self.setBackground(style.BACKGROUND)
        self.viewport().setAttribute(QtCore.Qt.WA_OpaquePaintEvent)  # Nothing is painted under it.
        self.setFocusPolicy(QtCore.Qt.NoFocus)
        self._wishes, self._scale, self._units = wishes, scale, units
        self.time, self.traces = time, traces
        self.glance: Glance | None = None
        """The stream's latest."""
        self.shown: Glance | None = None
        """What the main pane shows, which may be of a closer look."""
        self.stale = True
        self.equalized = self.shows_power = self.keeps_rbw = False
        self.edges: tuple[float, float] | None = None
        self._events: deque[tuple[float, float]] = deque(maxlen=500)
        self._unmirrored: tuple[float, float] | None = None
        """The shares of the band between which the view opens."""
        self._split = 0.45

        self.main, self.zoom = (Pane(units, looking) for looking in lookings)
        self.power = PowerPane(units)
        self._glow_bar = ColourBar(
            lambda power, _: f"1e{power:.0f}" if power == round(power) else ""
        )
        self._level_bar = ColourBar(lambda db, _: f"{db:.6g}")
        self.ci.setContentsMargins(0, 2, 0, 2)
        self.ci.setSpacing(0)
        self._put(self.main.cells, 0, True)
        for row, bar in ((0, self._glow_bar), (2, self._level_bar)):
            self.ci.addItem(bar.view, row, 5)
            self.ci.addItem(bar.axis, row, 6)
        self.ci.layout.setColumnFixedWidth(4, 8)
        self.ci.layout.setColumnStretchFactor(1, 13)
        for pane in (self.main, self.zoom):
            for view in (pane.spectrum, pane.waterfall):
                view.sigRangeChanged.connect(self.touch)
                view.sigResized.connect(self.touch)
        self.move_split(0)

        self.markers, self.band = Markers(self.main), MeasuredBand(self.main, units, traces.usual)
        self.selection = Selection(self.main, units)
        self.band.region.sigRegionChanged.connect(self.touch)
        outline = pg.LinearRegionItem(movable=False, brush=(255, 255, 255, 22), pen=style.FAINT)
        self._outline = self.main.spectrum.put(outline, 7)
        self._outline.hide()

    @property
    def panes(self) -> list[Pane]:
        return [self.main, self.zoom] if self._outline.isVisible() else [self.main]

    @property
    def is_busy(self) -> bool:
        return self.stale or any(pane.looking.is_busy for pane in self.panes)

    @property
    def row_seconds(self) -> float:
        """Rows stay fine under a long span, so that a shorter one finds detail in the past."""
        height = self.main.waterfall.pixels[0] if self.isVisible() else 400
        return min(self.time.span, self.time.usual_span) / height

    def touch(self, *_: object) -> None:
        self.stale = True

    def add(self, rows: list[Rows], events: list[tuple[float, float]]) -> None:
        self.time.add(rows)
        self._events.extend(events)
        self.stale |= bool(rows or events) and not self.time.is_frozen

    def forget(self) -> None:
        self.time.forget()
        self.glance = self.shown = None
        for pane in (self.main, self.zoom):
            pane.looking.forget()

    def prepare_deletion(self) -> None:
        """Items outside the scene would be left to Python's collector, and so to any thread."""
        if not self._outline.isVisible():
            self.toggle_zoom()
        self.show_power(True)

    def set_paused(self, paused: bool) -> None:
        self.time.set_paused(paused)
        if lens := self.main.closer.lens:
            lens.hold(paused and self.time.freezes)
        self.touch()

    # The layout

    def _put(self, cells: Mapping[tuple[int, int], Any], shift: int, shown: bool) -> None:
        for (row, column), item in cells.items():
            if shown:
                self.ci.addItem(item, row, column + shift)
            else:
                self.ci.removeItem(item)
        self.touch()

    def move_split(self, change: float) -> None:
        self._split = min(max(self._split + change, 0.2), 0.8)
        for row, share in ((0, self._split), (2, 1 - self._split)):
            self.ci.layout.setRowStretchFactor(row, round(100 * share))

    def toggle_zoom(self) -> None:
        opening = not self._outline.isVisible()
        self._outline.setVisible(opening)
        self._put(self.zoom.cells, 2, opening)
        self.ci.layout.setColumnStretchFactor(3, 7 * opening)
        self.zoom.closer.start_again()
        if opening and self.edges and np.ptp(self.zoom.freq_range) > 0.9 * np.ptp(self.edges):
            self.steer_zoom(0, 0.2)

    def show_power(self, shown: bool) -> None:
        if shown != self.shows_power:
            self.shows_power = shown
            self._put(self.power.cells, 0, shown)
            self.ci.layout.setRowStretchFactor(4, _POWER_SHARE * shown)
            self.ci.layout.setRowSpacing(2, 8 * shown)

    def steer_zoom(self, shift: float, factor: float) -> None:
        """Moves the zoom pane by a share of its width, and scales that width."""
        if self._outline.isVisible():
            low, high = self.zoom.freq_range
            middle, half = (low + high) / 2 + shift * (high - low), factor * (high - low) / 2
            self.zoom.spectrum.setXRange(middle - half, middle + half, padding=0)

    # What is shown

    def update_for(self, status: Status) -> None:
        """Sets `stale` if there is anything new to draw."""
        before = self.time.span
        self.time.adopt(self._wishes.looks.waterfall_span, status)
        self.stale |= before != self.time.span
        # A frozen picture keeps its tuning, whatever the radio does meanwhile.
        settings = self.glance.settings if self.glance else status.settings
        self._follow(settings)
        for pane in self.panes if self.glance else ():
            span, power = self._wishes.looks.waterfall_span, self.shows_power and pane is self.main
            self.stale |= pane.looking.update(
                self._sight(pane), span, settings, status.settings, power
            )

    def _follow(self, tuning: Settings) -> None:
        """A new tuning keeps the zoom, relative to its span."""
        axis = tuning.axis
        edges, old = axis.edges_hz, self.edges
        own = tuning.unmirrored.start / axis.bins, tuning.unmirrored.stop / axis.bins
        if (edges, own) == (old, self._unmirrored):
            return
        is_nudge = old and np.abs(np.subtract(edges, old)).max() < axis.bin_hz
        for pane in (self.main, self.zoom):
            shown = pane.freq_range
            if old is None or own != self._unmirrored:  # Real input opens on its positive half.
                shown = edges[0] + own[0] * axis.span_hz, edges[0] + own[1] * axis.span_hz
            elif not (is_nudge and shown[1] - shown[0] < axis.span_hz / 2):
                low, high = np.interp(shown, old, edges)
                shown = low, high
            least = axis.bin_hz * LEAST_BINS / (_DEEPEST_ZOOM if pane.closer.lens else 1)
            for view in (pane.spectrum, pane.waterfall):
                view.setLimits(xMin=edges[0], xMax=edges[1], minXRange=least)
            pane.spectrum.setXRange(*shown, padding=0)
        self.edges, self._unmirrored = edges, own

    def _sight(self, pane: Pane) -> Sight:
        end = self.time.end if self.time.is_still else None
        return Sight(pane.freq_range, self.time.span, end, pane.waterfall.pixels, self.keeps_rbw)

    # Drawing

    def draw(self) -> None:
        looks, time = self._wishes.looks, self.time
        densities = style.density_table(looks.colormap, looks.intensity)
        for pane in self.panes:
            pane.spectrum.show_heights(*self._scale.limits)
            pane.show_ages(time.age_of(time.end - time.span), time.age_of(time.end))
        self.stale = False  # Since an axis may have grown, a resize may yet set it again.
        for pane in self.panes:
            self._draw_spectrum(pane, raster.packed(densities))
        self._draw_waterfalls(densities[0])
        if self.shown:
            self._glow_bar.show(densities, math.log10(self.shown.faintest), 0)
        if self.shows_power and self.shown:
            width = self._units.width(np.ptp(self.main.freq_range))
            caption = f"Power in these {width}, {self.shown.settings.power_unit}"
            self.power.level_axis.setWidth(self.main.time_axis.maximumWidth())
            self.power.draw(self.main.closer, time, caption)
        if self._outline.isVisible():
            self._outline.setRegion(self.zoom.freq_range)

    def _draw_spectrum(self, pane: Pane, table: list[int]) -> None:
        glance, note = pane.looking.spectrum(self._sight(pane), self.glance)
        traces = self.traces.of(glance) if glance else {}
        pane.draw_spectrum(glance, table, self.traces.shown(traces))
        pane.bands.show_bands(self._wishes.bands, pane.spectrum)
        pane.notes.clear()
        if pane is self.main:
            self.shown = glance
            if glance:
                self._scale.note_levels(glance)
                self.band.draw(glance)
                self.markers.draw(glance.settings, traces)
        self._add_note(pane, pane.notes, note)

    def _add_note(self, pane: Pane, notes: Notes, text: str) -> None:
        if closeup := pane.closer.glance:
            text = text.replace("{rbw}", self._units.width(closeup.settings.rbw_hz))
        if text:
            notes.add(text, (0, 0), style.FAINT)

    def _draw_waterfalls(self, background: Array) -> None:
        time, limits = self.time, self._scale.waterfall_limits
        table = style.colour_table(self._wishes.looks.colormap).copy()
        for pane in self.panes:
            shades, end = pane.looking.waterfall(self._sight(pane)), time.end
            if pane is self.main:
                table = table[_equalising_lut(shades)] if self.equalized else table
                table[0] = background
            pane.draw_waterfall(shades, raster.packed(table))
            pane.waterfall_notes.clear()
            self._add_note(pane, pane.waterfall_notes, pane.looking.waterfall_note)
            marks = [(hz, time.age_of(at)) for hz, at in self._events if 0 <= end - at <= time.span]
            if marks or len(pane.event_marks.data):
                pane.event_marks.setData(pos=np.array(marks).reshape(-1, 2))
        self._level_bar.show(table, *limits)
        self.selection.draw(time)


def _equalising_lut(shades: Array) -> Array:
    counts = np.bincount(shades[::2, ::2].ravel(), minlength=256)
    counts[0] = 0
    counts[np.argmax(counts > 0)] = 0
    return np.asarray(np.rint(counts.cumsum() * 255 / max(counts.sum(), 1)).astype(np.intp))
