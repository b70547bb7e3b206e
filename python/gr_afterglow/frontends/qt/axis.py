"""An axis whose labels neither overprint nor vanish."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import pyqtgraph as pg
from PyQt5 import QtCore, QtGui

from gr_afterglow.results import style

from .look import round_steps, small_font

_GAP = 10
_TICK = 4
_FROM_LINE = 6
# How far a label may reach past the end of a level axis.
_OVERHANG = 24
_LEAST_APART = 24

Write = Callable[[float, float], str]
"""Takes a tick's value, and the distance to the next."""
Steps = Callable[[float], Iterator[float]]
"""Takes the least distance between ticks, and gives those that may be used, ascending."""


class Axis(pg.AxisItem):
    """Ticks are at the multiples of a step, and at least `apart` pixels apart."""

    def __init__(self, side: str, write: Write, apart: int, steps: Steps = round_steps) -> None:
        super().__init__(side, pen=style.GRID, maxTickLength=_TICK, showValues=False)
        self.setTextPen(style.FAINT)  # pyqtgraph 0.12's constructor takes `pen` for its `textPen`.
        self._write, self._apart, self._is_level = write, apart, side == "bottom"
        self._steps = steps
        self.setStyle(tickFont=small_font())  # The style sheet does not reach an axis.
        self.setCacheMode(self.DeviceCoordinateCache)  # Else each drawing writes the labels again.
        self._metrics = QtGui.QFontMetricsF(small_font())
        self.labels: list[tuple[Any, str]] = []
        """The rectangle and text of each, as last drawn."""

    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        per_pixel = abs(high - low) / max(size, 1)
        if not 0 < per_pixel < math.inf:
            return []
        for step in self._steps(per_pixel * min(self._apart, max(size / 2.5, _LEAST_APART))):
            widest = self._widest(low, high, step) if self._is_level else 0
            moved_in = max(widest / 2 - _OVERHANG, 0)
            if widest + moved_in + _GAP <= step / per_pixel:
                break
        return [(step, 0)]

    def _widest(self, low: float, high: float, step: float) -> float:
        near_ends = (step * (round(end / step) + n) for end in (low, high) for n in (-1, 0, 1))
        return float(max(self._metrics.width(self._write(each, step)) for each in near_ends))

    def _ticks(self, low: float, high: float, size: float) -> tuple[list[float], float]:
        for step, _ in self.tickSpacing(low, high, size):
            first, last = math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6)
            return [step * n for n in range(first, last + 1)], step
        return [], 1.0

    def positions(self, low: float, high: float, size: float) -> list[float]:
        return self._ticks(low, high, size)[0]

    def width_needed(self) -> int:
        """For an upright axis."""
        low, high = self.range
        values, step = self._ticks(low, high, self.size().height())
        widths = (self._metrics.width(self._write(value, step)) for value in values)
        return math.ceil(max(widths, default=0)) + _FROM_LINE + 2

    def boundingRect(self) -> Any:
        reach = _OVERHANG * (self.orientation == "bottom")
        return super().boundingRect().adjusted(-reach, 0, reach, 0)

    def generateDrawSpecs(self, painter: Any) -> Any:
        specs = super().generateDrawSpecs(painter)
        if specs is None:
            return None
        self.labels = []
        for area, text in self._placed():
            if not (self.labels and self.labels[-1][0].adjusted(-3, 0, 3, 0).intersects(area)):
                self.labels.append((area, text))
        flags = QtCore.Qt.AlignCenter | QtCore.Qt.TextDontClip
        return specs[0], specs[1], [(area, flags, text) for area, text in self.labels]

    def _placed(self) -> Iterator[tuple[Any, str]]:
        """A label at an end is moved inwards, so that all of it shows."""
        (low, high), width, height = self.range, self.size().width(), self.size().height()
        values, step = self._ticks(low, high, width if self._is_level else height)
        for value in values:
            text, share = self._write(value, step), (value - low) / (high - low)
            wide, tall = self._metrics.width(text), self._metrics.height()
            if self._is_level:
                x = min(max(share * width - wide / 2, -_OVERHANG), width + _OVERHANG - wide)
                y = _FROM_LINE
            else:
                x = width - _FROM_LINE - wide if self.orientation == "left" else _FROM_LINE
                y = min(max((1 - share) * height - tall / 2, 0), height - tall)
            yield QtCore.QRectF(x, y, wide, tall), text
