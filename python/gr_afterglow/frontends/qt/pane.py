"""One spectrum above one waterfall, on the same frequency axis."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt5 import QtCore, QtGui

from gr_afterglow.core.samples import Array
from gr_afterglow.live.history import NOTHING, History
from gr_afterglow.results import style
from gr_afterglow.results.glance import Glance
from gr_afterglow.results.pixels import fit

from .look import FONT_PIXELS, Units

_LEFT_AXIS = 58
_BOTTOM_AXIS = 26


class Axis(pg.AxisItem):
    """Ticks at 1, 2 or 5 times a power of ten, written by `write(value, spacing)`."""

    def __init__(self, side: str, write: Callable[[float, float], str], apart: int) -> None:
        super().__init__(side, pen=style.GRID, maxTickLength=4)
        self.setTextPen(style.FAINT)  # pyqtgraph 0.12's constructor takes `pen` for its `textPen`.
        self._write, self._apart = write, apart
        font = QtGui.QFont()
        font.setPixelSize(FONT_PIXELS)  # The style sheet does not reach an axis.
        self.setStyle(tickTextOffset=3, tickFont=font)
        self.style["hideOverlappingLabels"] = False  # pyqtgraph 0.12's setStyle refuses this key.

    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        least = abs(high - low) * self._apart / max(size, 1)
        if not least > 0:
            return []
        decade = 10.0 ** np.floor(np.log10(least))
        return [(next(decade * n for n in (1, 2, 5, 10) if decade * n >= least), 0)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [self._write(value, spacing) for value in values]

    def generateDrawSpecs(self, painter: Any) -> Any:
        """Drops a label that would be cut off at the end, which pyqtgraph 0.12 draws."""
        specs = super().generateDrawSpecs(painter)
        if specs is None:
            return None
        line, ticks, labels = specs
        return line, ticks, [each for each in labels if self.boundingRect().contains(each[0])]

    def positions(self, low: float, high: float, size: float) -> list[float]:
        return [value for _, values in self.tickValues(low, high, size) for value in values]


class View(pg.ViewBox):
    """Offers each drag and wheel turn to a handler before it pans or zooms in frequency."""

    def __init__(self) -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self.setMouseEnabled(x=True, y=False)
        self.disableAutoRange()
        self.on_drag: Callable[[Any], bool] = lambda event: False
        self.on_wheel: Callable[[Any], bool] = lambda event: False

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if self.on_drag(event):
            event.accept()
        else:
            super().mouseDragEvent(event, axis)

    def wheelEvent(self, event: Any, axis: int | None = None) -> None:
        if self.on_wheel(event):
            event.accept()
        else:
            super().wheelEvent(event, axis)

    @property
    def pixels(self) -> tuple[int, int]:
        """(height, width) on the screen."""
        views = self.scene().views() if self.scene() else []
        ratio = views[0].devicePixelRatioF() if views else 1
        return max(1, round(self.height() * ratio)), max(1, round(self.width() * ratio))

    def put(self, item: Any, z: int) -> Any:
        item.setZValue(z)
        self.addItem(item, ignoreBounds=True)
        return item


class _Image(pg.ImageItem):
    def show_shades(self, shades: Array, table: Array, view: View) -> None:
        """The image has the view's own pixels, so Qt never has to drop any."""
        self.setImage(shades, autoLevels=False, levels=None, lut=table)
        self.setRect(view.viewRect())


class Pane:
    def __init__(self, units: Units) -> None:
        self.spectrum, self.waterfall = View(), View()
        self.waterfall.setXLink(self.spectrum)
        self.freq_axis = Axis(
            "bottom", lambda hz, step: units.freq(hz, step, max(map(abs, self.freq_range))), 95
        )
        self.level_axis = Axis("left", lambda db, _: f"{db:.6g}", 34)
        time_axis = Axis("left", lambda age, _: units.duration(round(age, 12) + 0.0), 30)
        self.freq_axis.setHeight(_BOTTOM_AXIS)
        self.freq_axis.setPreferredWidth(0)
        self.freq_axis.linkToView(self.spectrum)
        for axis, view in ((self.level_axis, self.spectrum), (time_axis, self.waterfall)):
            axis.setWidth(_LEFT_AXIS)
            axis.setPreferredHeight(0)
            axis.linkToView(view)
        self.cells = {
            (0, 0): self.level_axis,
            (0, 1): self.spectrum,
            (1, 1): self.freq_axis,
            (2, 0): time_axis,
            (2, 1): self.waterfall,
        }
        self._glow = self.spectrum.put(_Image(axisOrder="row-major"), 0)
        self._rows = self.waterfall.put(_Image(axisOrder="row-major"), 0)
        faint = pg.mkPen(QtGui.QColor(255, 255, 255, 26))
        self._grid = self.spectrum.put(pg.PlotCurveItem(pen=faint, connect="pairs"), 1)
        self._grid_for: object = None
        self.curves = {
            name: self.spectrum.put(pg.PlotCurveItem(pen=pg.mkPen(colour), antialias=True), 5 - z)
            for z, (name, colour) in enumerate(style.TRACES.items())
        }
        marks = pg.ScatterPlotItem(symbol="o", size=13, pen=pg.mkPen("#7fe9ff"), brush=None)
        self.event_marks = self.waterfall.put(marks, 2)

    @property
    def freq_range(self) -> tuple[float, float]:
        low, high = self.spectrum.viewRange()[0]
        return low, high

    def draw_spectrum(self, glance: Glance, table: Array) -> None:
        settings, (height, width) = glance.settings, self.spectrum.pixels
        low, high = settings.axis.cells(*self.freq_range)
        rows_per_db = settings.levels / settings.range_db
        bottom, top = (
            (db - settings.bottom_level) * rows_per_db for db in self.spectrum.viewRange()[1]
        )
        shades = fit(glance.shades, 1, low, high, width, 0)
        # The lowest row also holds everything under the range, which would draw as a bright rule.
        if len(shades) > 2:
            shades[0] = np.minimum(shades[0], shades[1:3].max(axis=0))
        self._glow.show_shades(fit(shades, 0, bottom, top, height, 0), table, self.spectrum)
        self._draw_grid()

        first, end = max(int(low) - 1, 0), min(max(int(high) + 2, 0), settings.bins)
        for name, curve in self.curves.items():
            db = getattr(glance.traces, f"{name}_db")
            if not glance.traces.spectra or first >= end:
                curve.clear()
            elif not curve.isVisible():
                continue
            elif high - low <= width:
                curve.setData(settings.freq_hz[first:end], db[first:end])
            else:
                sign = -1 if name == "min" else 1
                centres = np.linspace(*self.freq_range, 2 * width + 1)[1::2]
                curve.setData(
                    centres, sign * fit(sign * db, 0, low, high, width, np.nan), connect="finite"
                )

    def _draw_grid(self) -> None:
        (left, right), (bottom, top) = self.spectrum.viewRange()
        key = (left, right, bottom, top, self.spectrum.pixels)
        if key != self._grid_for:
            self._grid_for = key
            across = self.freq_axis.positions(left, right, self.spectrum.width())
            up = self.level_axis.positions(bottom, top, self.spectrum.height())
            # The two ends of each upright line, and then those of each level one.
            x = np.concatenate([np.repeat(across, 2), np.tile([left, right], len(up))])
            y = np.concatenate([np.tile([bottom, top], len(across)), np.repeat(up, 2)])
            self._grid.setData(x, y, connect="pairs")

    def waterfall_shades(self, history: History, now: float, limits: tuple[float, float]) -> Array:
        """0 where there is no row."""
        oldest, newest = self.waterfall.viewRange()[1]
        db = history.render(
            self, self.freq_range, (now + oldest, now + newest), self.waterfall.pixels
        )
        return np.asarray(np.maximum(style.level_bytes(db, *limits), (db > NOTHING).view(np.uint8)))

    def draw_waterfall(self, shades: Array, table: Array) -> None:
        self._rows.show_shades(shades, table, self.waterfall)


class ColourBar:
    def __init__(self, write: Callable[[float, float], str]) -> None:
        self.view, self.axis = View(), Axis("right", write, 30)
        self.view.setMouseEnabled(x=False, y=False)
        self.view.setFixedWidth(10)
        self.axis.setWidth(48)
        for item in (self.view, self.axis):
            item.setPreferredHeight(0)
        self.axis.linkToView(self.view)
        self._image = self.view.put(pg.ImageItem(axisOrder="row-major"), 0)
        self._shown: object = None

    def show(self, table: Array, low: float, high: float) -> None:
        if self._shown != (table.tobytes(), low, high):
            self._shown = table.tobytes(), low, high
            self._image.setImage(table[1:, None], autoLevels=False, levels=None)
            self._image.setRect(QtCore.QRectF(0, low, 1, high - low))
            self.view.setRange(xRange=(0, 1), yRange=(low, high), padding=0)
