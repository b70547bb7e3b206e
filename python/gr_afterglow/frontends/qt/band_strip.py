"""A band plan, along the foot of the spectrum."""

from typing import Any

from PyQt5 import QtCore, QtGui

from gr_afterglow.core.band_plan import Band
from gr_afterglow.results import style

from .look import small_font
from .view import Layer, View

_HEIGHT = 16
_MOST_LANES = 3


class BandStrip(Layer):
    def __init__(self, view: View) -> None:
        super().__init__(view, -5)
        self._shown: object = None
        self.boxes: list[tuple[Any, Band]] = []

    def show_bands(self, bands: list[Band], view: View) -> None:
        """Bands that overlap lie above each other."""
        low, high = view.viewRange()[0]
        if self._shown == (key := (bands, low, high, view.rect())):
            return
        self._shown, self.boxes = key, []
        lanes = [-float("inf")] * _MOST_LANES
        in_view = (band for band in bands if band.high_hz >= low and band.low_hz <= high)
        for band in sorted(in_view, key=lambda band: (band.low_hz, -band.high_hz)):
            lane = next((n for n, end in enumerate(lanes) if end <= band.low_hz), _MOST_LANES - 1)
            lanes[lane] = max(lanes[lane], band.high_hz)
            left, right = (
                view.place_of(hz, 0)[0] for hz in (max(band.low_hz, low), min(band.high_hz, high))
            )
            top = view.height() - (lane + 1) * _HEIGHT
            self.boxes.append((QtCore.QRectF(left, top, max(right - left, 2), _HEIGHT - 1), band))
        self.update()

    def names_at(self, hz: float) -> list[str]:
        return [band.name for _, band in self.boxes if band.low_hz <= hz <= band.high_hz]

    def paint(self, painter: Any, *_: object) -> None:
        for box, band in self.boxes:
            colour = QtGui.QColor(band.colour)
            colour = colour if colour.isValid() else QtGui.QColor(style.FAINT)
            colour.setAlpha(235)
            painter.fillRect(box.adjusted(0, 0, -1, 0), colour)
            painter.setFont(small_font())
            painter.setPen(QtGui.QColor("black" if QtGui.qGray(colour.rgb()) > 140 else "white"))
            name = painter.fontMetrics().elidedText(
                band.name, QtCore.Qt.ElideRight, int(box.width()) - 4
            )
            painter.drawText(box, QtCore.Qt.AlignCenter, name)
