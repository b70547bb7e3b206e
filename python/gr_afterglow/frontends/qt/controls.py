"""The row of settings above the plots."""

import math
from collections.abc import Callable
from typing import Any

from PyQt5 import QtCore, QtWidgets

from gr_afterglow.core.settings.analysis import FFT_SIZES, Settings
from gr_afterglow.core.tapers import WINDOWS

from .look import label, row

_OVERLAPS = (0, 0.25, 0.5, 0.75, 0.875, 0.9375)
_TIMES = (0.01, 0.03, 0.1, 0.3, 1, 3, 10)


def _seconds(value: float) -> str:
    return "\u221e" if value == math.inf else f"{value:g} s"


# Each setting's caption, the values offered, and how one is written.
_CHOICES: dict[str, tuple[str, tuple[Any, ...], Callable[[Any], str]]] = {
    "fft_size": ("FFT", FFT_SIZES, str),
    "window": ("", WINDOWS, lambda window: window if isinstance(window, str) else "own taps"),
    "overlap": ("Overlap", _OVERLAPS, lambda share: f"{100 * share:g}%"),
    "ref_level": ("Ref", tuple(range(20, -101, -10)), lambda db: f"{db:g} dB"),
    "range_db": ("Range", (10, 20, 40, 60, 80, 100, 120, 150, 200), lambda db: f"{db:g} dB"),
    "rise": ("Rise", _TIMES, _seconds),
    "decay": ("Decay", (*_TIMES, math.inf), _seconds),
}


class SettingsRow(QtWidgets.QWidget):
    """Shows the settings in force, whoever changed them, and asks for others."""

    def __init__(self, configure: Callable[..., object]) -> None:
        super().__init__()
        self._configure = configure
        self.boxes: dict[str, Any] = {}
        self._values: dict[str, list[Any]] = {}
        widgets = []
        for name, (caption, _, _) in _CHOICES.items():
            box = self.boxes[name] = QtWidgets.QComboBox(toolTip=name, objectName=name)
            box.setFocusPolicy(QtCore.Qt.NoFocus)
            box.setSizeAdjustPolicy(QtWidgets.QComboBox.AdjustToContents)
            box.setMaxVisibleItems(16)
            box.activated.connect(lambda index, name=name: self._chosen(name, index))
            widgets += [label(caption, faint=True), box] if caption else [box]
        self.setLayout(row(*widgets))

    def _chosen(self, name: str, index: int) -> None:
        self._configure(**{name: self._values[name][index]})

    def show_settings(self, settings: Settings) -> None:
        for name, (_, offered, write) in _CHOICES.items():
            box, value = self.boxes[name], getattr(settings, name)
            values = list(offered) if value in offered else [value, *offered]
            if values != self._values.get(name):
                self._values[name] = values
                box.clear()
                box.addItems([write(each) for each in values])
            box.setCurrentIndex(values.index(value))
