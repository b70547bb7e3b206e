"""An outline around each signal on a waterfall."""

from collections.abc import Iterable
from typing import Any

from PyQt5 import QtCore, QtGui

from gr_afterglow.results import style

from .view import Layer, View

_CLEARANCE = 2.5

Area = tuple[tuple[float, float], tuple[float, float]]
"""Its ages, and its frequencies."""


class SignalBoxes(Layer):
    def __init__(self, view: View) -> None:
        super().__init__(view, 5)
        self._view = view
        self.boxes: list[Any] = []
        self._chosen: list[Any] = []

    def show_areas(self, areas: Iterable[Area], chosen: Iterable[Area] = ()) -> None:
        if self.boxes or areas:
            self.boxes, self._chosen = (list(map(self._box, each)) for each in (areas, chosen))
            self.update()

    def _box(self, area: Area) -> Any:
        """Clear of the signal, which may be a single pixel. Far off the view, Qt would be slow."""
        (oldest, newest), (low, high) = area
        corners = self._view.place_of(low, newest), self._view.place_of(high, oldest)
        box = QtCore.QRectF(*(QtCore.QPointF(*each) for each in corners))
        wider = box.adjusted(-_CLEARANCE, -_CLEARANCE, _CLEARANCE, _CLEARANCE)
        return wider.intersected(self._area.adjusted(-2, -2, 2, 2))

    def paint(self, painter: Any, *_: object) -> None:
        painter.setClipRect(self._area)
        for boxes, colour, width in ((self.boxes, style.TEXT, 1), (self._chosen, style.ACCENT, 2)):
            painter.setPen(QtGui.QPen(QtGui.QColor(colour), width))
            for box in filter(QtCore.QRectF.isValid, boxes):
                painter.drawRect(box)
