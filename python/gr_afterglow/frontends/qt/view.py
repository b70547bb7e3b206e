"""A plot's area, and the layers that are painted on it in pixels."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt5 import QtCore, QtGui

from gr_afterglow.core.samples import Array
from gr_afterglow.results import style

from .look import small_font

_NOTE_BACKGROUND = QtGui.QColor(12, 14, 20, 215)
# Where a note may go, in its own widths and heights. Below, it would hide what it points to.
_SHIFTS = sorted(
    ((across, down) for across in range(-3, 4) for down in range(-8, 9)),
    key=lambda shift: 2 * abs(shift[0]) + abs(shift[1]) * (3 if shift[1] > 0 else 1),
)


class View(pg.ViewBox):
    """Offers each drag and wheel turn to a handler before it pans or zooms in frequency."""

    def __init__(self) -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self.setMouseEnabled(x=True, y=False)
        self.disableAutoRange()
        self.setPreferredSize(0, 0)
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
    def pixel_ratio(self) -> float:
        views = self.scene().views() if self.scene() else []
        return float(views[0].devicePixelRatioF()) if views else 1.0

    @property
    def pixels(self) -> tuple[int, int]:
        """(height, width) on the screen."""
        ratio = self.pixel_ratio
        return max(1, round(self.height() * ratio)), max(1, round(self.width() * ratio))

    def show_heights(self, low: float, high: float) -> None:
        if self.viewRange()[1] != [low, high]:
            self.setYRange(low, high, padding=0)

    def place_of(self, x: float, y: float) -> tuple[float, float]:
        """In the terms of a layer."""
        (left, right), (bottom, top) = self.viewRange()
        return (x - left) / (right - left) * self.width(), (top - y) / (
            top - bottom
        ) * self.height()

    def put(self, item: Any, z: int) -> Any:
        item.setZValue(z)
        self.addItem(item, ignoreBounds=True)
        return item


class Layer(pg.GraphicsObject):
    """With a negative `z` it lies under the view's items, and else over them."""

    def __init__(self, view: View, z: int) -> None:
        super().__init__()
        self._area = view.rect()
        self.setParentItem(view)
        self.setZValue(z)
        view.sigResized.connect(self._resized)

    def _resized(self, view: View) -> None:
        self.prepareGeometryChange()
        self._area = view.rect()

    def boundingRect(self) -> Any:
        return self._area


class Picture(Layer):
    """It has the view's own pixels, so Qt never has to drop any."""

    def __init__(self, view: View) -> None:
        super().__init__(view, -10)
        self._image = QtGui.QImage()

    def show_shades(self, shades: Array, table: list[int], ratio: float) -> Array:
        """The top row is first. Returns the pixels, 0xffRRGGBB each, which may be drawn on."""
        height, width = shades.shape
        shades = np.ascontiguousarray(shades)
        indexed = QtGui.QImage(shades.data, width, height, width, QtGui.QImage.Format_Indexed8)
        indexed.setColorTable(table)
        self._image = indexed.convertToFormat(QtGui.QImage.Format_RGB32)
        self._image.setDevicePixelRatio(ratio)
        self.update()
        return np.frombuffer(self._image.bits().asarray(4 * shades.size), np.uint32).reshape(
            shades.shape
        )

    def paint(self, painter: Any, *_: object) -> None:
        painter.drawImage(0, 0, self._image)


class Notes(Layer):
    """Boxes of plain text. One that would cover another gives way."""

    def __init__(self, view: View) -> None:
        super().__init__(view, 10)
        self._metrics = QtGui.QFontMetricsF(small_font())
        self.boxes: list[tuple[Any, str, str]] = []
        """The rectangle, text and colour of each."""

    def clear(self) -> None:
        if self.boxes:
            self.boxes = []
            self.update()

    def add(
        self,
        text: str,
        at: tuple[float, float],
        colour: str = style.TEXT,
        clear_of: tuple[float, float] = (-9, -9),
    ) -> None:
        """`at` is the middle of its lower edge. It is moved as need be to lie inside the view."""
        whole = self._area
        room = QtCore.QRectF(0, 0, whole.width() - 8, whole.height())
        box = self._metrics.boundingRect(room, QtCore.Qt.TextWordWrap, text).adjusted(0, 0, 8, 2)
        x = min(max(at[0] - box.width() / 2, 0), whole.width() - box.width())
        y = min(max(at[1] - box.height(), 0), whole.height() - box.height())
        for across, down in _SHIFTS:
            place = box.translated(-box.topLeft()).translated(
                x + across * (box.width() + 1), y + down * (box.height() + 1)
            )
            is_inside = whole.adjusted(-1, -1, 1, 1).contains(place)
            is_clear = not place.adjusted(-5, -5, 5, 5).contains(*clear_of)
            if (
                is_inside
                and is_clear
                and not any(place.intersects(other) for other, _, _ in self.boxes)
            ):
                self.boxes.append((place, text, colour))
                self.update()
                return

    def paint(self, painter: Any, *_: object) -> None:
        for box, text, colour in self.boxes:
            painter.fillRect(box, _NOTE_BACKGROUND)
            painter.setFont(small_font())
            painter.setPen(QtGui.QColor(colour))
            painter.drawText(box.adjusted(4, 1, 0, 0), QtCore.Qt.TextWordWrap, text)
