"""The window of `afterglow view`: the widget, with the controls of a player under it."""

from typing import Any

from PyQt5 import QtCore, QtWidgets

from gr_afterglow.live.player import Player

from .look import Units, button, label, row
from .widget import SpectrumWidget

_SPEEDS = (0.1, 0.25, 1.0, 2.0, 4.0, 10.0, 100.0, 0.0)
_STEPS = 10_000
_LONGEST_LEAD = 2**27


class Transport(QtWidgets.QWidget):
    def __init__(self, widget: SpectrumWidget, player: Player, units: Units) -> None:
        super().__init__()
        self._widget, self._player, self._units = widget, player, units
        widget.plots.time.freezes = False
        self._length = max((player.end or 0) - player.first, 1)
        self.slider = _Slider(QtCore.Qt.Horizontal, maximum=_STEPS, focusPolicy=QtCore.Qt.NoFocus)
        self.slider.picked.connect(self._seek)
        self._speeds = _SPEEDS if player.speed in _SPEEDS else (player.speed, *_SPEEDS)
        speed = QtWidgets.QComboBox(focusPolicy=QtCore.Qt.NoFocus, toolTip="Speed")
        speed.addItems([f"{each:g}\u00d7" if each else "max" for each in self._speeds])
        speed.setCurrentIndex(self._speeds.index(player.speed))
        speed.activated.connect(lambda index: setattr(player, "speed", self._speeds[index]))
        loop = button("Loop", "Start again at the end", self._set_loop, True)
        loop.setChecked(player.loop)
        self._time = label(faint=True)
        self._time.setMinimumWidth(130)
        self.setLayout(row(speed, loop, self.slider, self._time))
        widget.pause_button.toggled.connect(lambda paused: setattr(player, "paused", paused))
        widget.layout().addWidget(self)
        self._timer = QtCore.QTimer(self, interval=100, timeout=self._refresh)
        self._timer.start()

    def _seek(self, step: int) -> None:
        """While paused, it fills the waterfall with what leads up to there."""
        player, settings = self._player, self._player.settings
        lead = round(self._widget.plots.time.span * settings.samp_rate) + settings.length
        sample = player.first + max(step * self._length // _STEPS, settings.length * player.paused)
        player.seek(sample, min(lead, _LONGEST_LEAD) if player.paused else 0)

    def _set_loop(self, loop: bool) -> None:
        self._player.loop = loop

    def _refresh(self) -> None:
        player = self._player
        self.slider.setValue(min((player.position - player.first) * _STEPS // self._length, _STEPS))
        now, end = (
            self._units.duration(float(f"{player.seconds_at(n):.3g}"))
            for n in (player.position, player.end or 0)
        )
        self._time.setText(f"{now} of {end}")


class _Slider(QtWidgets.QSlider):
    """Goes straight to where it is clicked."""

    picked = QtCore.pyqtSignal(int)

    def mousePressEvent(self, event: Any) -> None:
        self.picked.emit(
            QtWidgets.QStyle.sliderValueFromPosition(0, _STEPS, event.x(), self.width())
        )

    mouseMoveEvent = mousePressEvent
