"""How the window looks, and how it writes numbers."""

import math
from datetime import datetime, timezone
from typing import Any

from PyQt5 import QtCore, QtWidgets

from gr_afterglow.core.units import engineering, prefix_for
from gr_afterglow.results import style

FONT_PIXELS = 12
_FIELD = "#1a1e2a"
STYLE_SHEET = f"""
* {{ background: {style.BACKGROUND}; color: {style.TEXT}; font-size: {FONT_PIXELS}px; }}
QLabel[faint="true"] {{ color: {style.FAINT}; }}
QComboBox, QDoubleSpinBox, QToolButton, QListWidget, QMenu {{
    background: {_FIELD}; border: 1px solid {style.GRID}; border-radius: 3px; padding: 2px 5px; }}
QToolButton:hover, QComboBox:hover {{ border-color: {style.FAINT}; }}
QToolButton:checked {{ background: #3a3220; border-color: {style.ACCENT}; }}
QToolButton::menu-indicator {{ image: none; }}
QListWidget::item {{ padding: 2px 0; border-bottom: 1px solid {style.GRID}; }}
QMenu::item:selected, QListWidget::item:selected {{ background: {style.GRID}; }}
QSlider::groove {{ height: 4px; background: {style.GRID}; }}
QSlider::handle {{ width: 10px; margin: -5px 0; background: {style.ACCENT}; border-radius: 3px; }}
"""


def label(text: str = "", faint: bool = False, elastic: bool = False) -> Any:
    """Plain text always: a file's name must not be taken for markup."""
    made = QtWidgets.QLabel()
    made.setTextFormat(QtCore.Qt.PlainText)
    made.setText(text)
    made.setProperty("faint", faint)
    if elastic:  # Its text then never moves the layout.
        made.setSizePolicy(QtWidgets.QSizePolicy.Ignored, QtWidgets.QSizePolicy.Fixed)
    return made


def button(text: str, tip: str, action: Any, checkable: bool = False) -> Any:
    made = QtWidgets.QToolButton(text=text, toolTip=tip, checkable=checkable)
    made.setFocusPolicy(QtCore.Qt.NoFocus)
    if checkable:
        made.toggled.connect(action)
    else:
        made.clicked.connect(lambda: action())
    return made


def row(*widgets: Any) -> Any:
    """None stretches."""
    layout = QtWidgets.QHBoxLayout()
    layout.setSpacing(5)
    layout.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        if widget is None:
            layout.addStretch()
        else:
            layout.addWidget(widget)
    return layout


def _decimals(step: float) -> int:
    return min(12, max(0, math.ceil(-math.log10(max(step, 1e-12)) - 1e-9)))


class Units:
    """With `stand_in_rate`, the true rate is unknown: frequency is per sample, time in samples."""

    def __init__(self, stand_in_rate: float | None = None) -> None:
        self._rate = stand_in_rate

    def freq(self, hz: float, step: float, largest: float | None = None) -> str:
        """With as many decimals as it takes to tell apart values `step` apart."""
        if self._rate:
            return f"{hz / self._rate:.{_decimals(step / self._rate)}f}"
        scale, prefix = prefix_for(max(abs(hz) if largest is None else largest, step))
        if scale == 1e9 and step < 1e8:
            scale, prefix = 1e6, "M"
        return f"{round(hz / scale, 12) + 0.0:.{_decimals(step / scale)}f} {prefix}Hz"

    def width(self, hz: float) -> str:
        return f"{hz / self._rate:.4g}" if self._rate else engineering(hz, "Hz")

    def duration(self, seconds: float) -> str:
        if self._rate:
            return engineering(seconds * self._rate, "S")
        return f"{seconds:.6g} s" if abs(seconds) >= 1 or not seconds else engineering(seconds, "s")

    def moment(self, seconds: float) -> str:
        """The time of day for a clock that is set, and else the time since the start."""
        if self._rate:
            return f"sample {seconds * self._rate:.0f}"
        if seconds < 1e8:
            return f"{seconds:.4f} s"
        return f"{datetime.fromtimestamp(seconds, timezone.utc):%H:%M:%S.%f}"[:-3] + " UTC"
