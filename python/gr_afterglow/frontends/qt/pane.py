"""One spectrum above one waterfall, on the same frequency axis."""

from collections.abc import Mapping

import numpy as np
import pyqtgraph as pg
from PyQt5 import QtCore

from gr_afterglow.core.axis import Axis as BinAxis
from gr_afterglow.core.samples import Array
from gr_afterglow.live.looking import Looking
from gr_afterglow.results import raster
from gr_afterglow.results.glance import Glance
from gr_afterglow.results.pixels import connect_tops, fit

from .axis import Axis, Write
from .band_strip import BandStrip
from .look import Units
from .traces import COLOURS
from .view import Notes, Picture, View

LEFT_AXIS = 52
BOTTOM_AXIS = 24
# The tops of noise differ by less than this from bin to bin, and are better left as dots.
_CONNECTED_FROM_DB = 2.5
_GRID_WEIGHT = 26


class Pane:
    def __init__(self, units: Units, looking: Looking) -> None:
        self.looking, self.closer = looking, looking.closer
        self.spectrum, self.waterfall = View(), View()
        self.waterfall.setXLink(self.spectrum)
        self.freq_axis = Axis(
            "bottom", lambda hz, step: units.freq(hz, step, max(map(abs, self.freq_range))), 80
        )
        self.level_axis = Axis("left", lambda db, _: f"{db:.6g}", 30)
        self.time_axis = Axis(
            "left",
            lambda age, step: units.age(age, step, self.waterfall.viewRange()[1][0]),
            30,
            units.age_steps,
        )
        self.freq_axis.setHeight(BOTTOM_AXIS)
        self.freq_axis.setPreferredWidth(0)
        self.freq_axis.linkToView(self.spectrum)
        for axis, view in ((self.level_axis, self.spectrum), (self.time_axis, self.waterfall)):
            axis.setWidth(LEFT_AXIS)
            axis.setPreferredHeight(0)
            axis.linkToView(view)
        self.cells = {
            (0, 0): self.level_axis,
            (0, 1): self.spectrum,
            (1, 1): self.freq_axis,
            (2, 0): self.time_axis,
            (2, 1): self.waterfall,
        }
        self._glow, self._rows = Picture(self.spectrum), Picture(self.waterfall)
        self.bands = BandStrip(self.spectrum)
        self.notes, self.waterfall_notes = Notes(self.spectrum), Notes(self.waterfall)
        self._grid: tuple[object, list[int], list[int]] = (None, [], [])
        self._axis_fits: object = None
        marks = pg.ScatterPlotItem(symbol="o", size=13, pen=pg.mkPen("#ffffff"), brush=None)
        self.event_marks = self.waterfall.put(marks, 2)

    @property
    def freq_range(self) -> tuple[float, float]:
        low, high = self.spectrum.viewRange()[0]
        return low, high

    def show_ages(self, oldest: float, newest: float) -> None:
        self.waterfall.show_heights(oldest, newest)
        if self._axis_fits != (key := (oldest, newest, self.waterfall.height())):
            self._axis_fits = key
            for axis in (self.level_axis, self.time_axis):
                axis.setWidth(max(LEFT_AXIS, self.time_axis.width_needed()))

    def draw_spectrum(
        self, glance: Glance | None, table: list[int], traces: Mapping[str, Array]
    ) -> None:
        """`traces` are on the glance's bins, the uppermost first."""
        height, ratio = self.spectrum.pixels[0], self.spectrum.pixel_ratio
        bottom, top = self.spectrum.viewRange()[1]
        shades = self._persistence(glance) if glance else np.zeros(self.spectrum.pixels, np.uint8)
        pixels = self._glow.show_shades(shades, table, ratio)
        columns, rows = self._grid_lines()
        pixels[:, columns] = raster.blended(pixels[:, columns], 0xFFFFFF, _GRID_WEIGHT)
        pixels[rows] = raster.blended(pixels[rows], 0xFFFFFF, _GRID_WEIGHT)
        for name in reversed(list(traces)) if glance else ():
            assert glance
            db = self._for_columns(glance.settings.axis, traces[name], -1 if name == "min" else 1)
            colour = int(COLOURS[name][1:], 16)
            raster.draw_trace(pixels, (top - db) * (height / (top - bottom)), colour, 1.1 * ratio)

    def _persistence(self, glance: Glance) -> Array:
        settings, (height, width) = glance.settings, self.spectrum.pixels
        rows_per_db = settings.levels / settings.range_db
        bottom, top = (
            (db - settings.bottom_level) * rows_per_db for db in self.spectrum.viewRange()[1]
        )
        shades = fit(glance.shades, 1, *settings.axis.cells(*self.freq_range), width, 0)
        # The lowest row also holds everything under the range, which would draw as a bright rule.
        if len(shades) > 2:
            shades[0] = np.minimum(shades[0], shades[1:3].max(axis=0))
        connect_tops(shades, max(1, round(_CONNECTED_FROM_DB * rows_per_db)))
        return fit(shades[::-1], 0, settings.levels - top, settings.levels - bottom, height, 0)

    def _for_columns(self, axis: BinAxis, db: Array, sign: int) -> Array:
        """Every bin's own level is in some column, so no peak is drawn lower than it is."""
        (low, high), width = axis.cells(*self.freq_range), self.spectrum.pixels[1]
        if high - low > width:
            most = fit(np.fmax(sign * db, -np.inf), 0, low, high, width, -np.inf)
            return np.where(most > -np.inf, sign * most, np.nan)
        bins = np.arange(max(int(low) - 1, 0), min(max(int(high) + 2, 0), axis.bins))
        if not len(bins):
            return np.full(width, np.nan)
        columns = np.floor((bins + 0.5 - low) * (width / (high - low)))
        return np.asarray(np.interp(np.arange(width), columns, db[bins], np.nan, np.nan))

    def _grid_lines(self) -> tuple[list[int], list[int]]:
        view = self.spectrum
        ((left, right), (bottom, top)), (height, width) = view.viewRange(), view.pixels
        if self._grid[0] != (key := (left, right, bottom, top, height, width)):
            across = self.freq_axis.positions(left, right, view.width())
            up = self.level_axis.positions(bottom, top, view.height())
            columns = [min(int((hz - left) / (right - left) * width), width - 1) for hz in across]
            rows = [min(int((top - db) / (top - bottom) * height), height - 1) for db in up]
            self._grid = key, columns, rows
        return self._grid[1:]

    def draw_waterfall(self, shades: Array, table: list[int]) -> None:
        self._rows.show_shades(shades, table, self.waterfall.pixel_ratio)


class ColourBar:
    def __init__(self, write: Write) -> None:
        self.view, self.axis = View(), Axis("right", write, 30)
        self.view.setMouseEnabled(x=False, y=False)
        self.view.setFixedWidth(10)
        self.axis.setWidth(40)
        self.axis.setPreferredHeight(0)
        self.axis.linkToView(self.view)
        self._image = self.view.put(pg.ImageItem(axisOrder="row-major"), 0)
        self._shown: object = None

    def show(self, table: Array, low: float, high: float) -> None:
        if self._shown != (table.tobytes(), low, high):
            self._shown = table.tobytes(), low, high
            self._image.setImage(table[1:, None], autoLevels=False, levels=None)
            self._image.setRect(QtCore.QRectF(0, low, 1, high - low))
            self.view.setRange(xRange=(0, 1), yRange=(low, high), padding=0)
