"""How the window looks, and how it writes numbers."""

import math
from collections.abc import Iterator
from datetime import datetime, timezone
from typing import Any

from PyQt5 import QtCore, QtGui, QtWidgets

from gr_afterglow.core.units import engineering, prefix_for
from gr_afterglow.results import style

FONT_PIXELS = 12
_FIELD = "#1a1e2a"
STYLE_SHEET = f"""
* {{ background: {style.BACKGROUND}; color: {style.TEXT}; font-size: {FONT_PIXELS}px; }}
QLabel[faint="true"] {{ color: {style.FAINT}; }}
QComboBox, QLineEdit, QToolButton, QListWidget, QMenu {{
    background: {_FIELD}; border: 1px solid {style.GRID}; border-radius: 3px; padding: 2px 5px; }}
QComboBox QLineEdit {{ border: none; padding: 0; }}
QComboBox QAbstractItemView {{ selection-background-color: {style.GRID}; }}
QLineEdit:focus {{ border-color: {style.ACCENT}; }}
*:disabled {{ color: #596078; }}
QFrame#popup {{ border: 1px solid {style.FAINT}; }}
QToolButton:hover, QComboBox:hover {{ border-color: {style.FAINT}; }}
QToolButton:checked {{ background: #3a3220; border-color: {style.ACCENT}; }}
QToolButton::menu-indicator {{ image: none; }}
QListWidget::item {{ padding: 2px 0; border-bottom: 1px solid {style.GRID}; }}
QMenu::item:selected, QListWidget::item:selected {{ background: {style.GRID}; }}
QScrollBar:vertical {{ width: 8px; margin: 0; border: none; background: {style.BACKGROUND}; }}
QScrollBar::handle:vertical {{ background: {style.FAINT}; border-radius: 3px; min-height: 16px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ height: 0; border: none; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: {style.BACKGROUND}; }}
QSlider::groove {{ height: 4px; background: {style.GRID}; }}
QSlider::handle {{ width: 10px; margin: -5px 0; background: {style.ACCENT}; border-radius: 3px; }}
"""


def small_font() -> Any:
    font = QtGui.QFont()
    font.setPixelSize(FONT_PIXELS)
    return font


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


def side_list() -> Any:
    made = QtWidgets.QListWidget(focusPolicy=QtCore.Qt.NoFocus, uniformItemSizes=True)
    made.setHorizontalScrollBarPolicy(QtCore.Qt.ScrollBarAlwaysOff)
    made.setSizePolicy(QtWidgets.QSizePolicy.Preferred, QtWidgets.QSizePolicy.Ignored)
    made.setMinimumHeight(70)
    return made


def side_column(panels: list[Any]) -> Any:
    """In a short window it scrolls, so that its panels are not squeezed."""
    inside = QtWidgets.QWidget()
    layout = QtWidgets.QVBoxLayout(inside)
    layout.setContentsMargins(0, 0, 0, 0)
    for panel in panels:
        panel.setFixedWidth(262)
        layout.addWidget(panel, 1)
    made = QtWidgets.QScrollArea(widgetResizable=True, focusPolicy=QtCore.Qt.NoFocus)
    made.setFrameShape(QtWidgets.QFrame.NoFrame)
    made.setHorizontalScrollBarPolicy(QtCore.Qt.ScrollBarAlwaysOff)
    made.setWidget(inside)
    made.setFixedWidth(272)
    return made


def round_steps(least: float) -> Iterator[float]:
    """1, 2 or 5 times a power of ten."""
    decade = 10.0 ** math.floor(math.log10(least))
    while True:
        yield from (decade * n for n in (1, 2, 5) if decade * n >= least)
        decade *= 10


def _decimals(step: float) -> int:
    return min(12, max(0, math.ceil(-math.log10(max(step, 1e-12)) - 1e-9)))


class Units:
    """With `stand_in_rate`, the true rate is unknown: frequency is per sample, time in samples."""

    def __init__(self, stand_in_rate: float | None = None) -> None:
        self._rate, self.has_rate = stand_in_rate, stand_in_rate is None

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

    def age_steps(self, least: float) -> Iterator[float]:
        return round_steps(least)

    def age(self, seconds: float, step: float, furthest: float) -> str:
        """For an axis that reaches to `furthest`, with ticks `step` apart."""
        if self._rate:
            seconds, step, furthest = (each * self._rate for each in (seconds, step, furthest))
        scale, prefix = prefix_for(abs(furthest))
        if scale > 1 and not self._rate:
            scale, prefix = 1.0, ""
        value = f"{round(seconds / scale, 12) + 0.0:.{_decimals(step / scale)}f}"
        return f"{value} {prefix}{'S' if self._rate else 's'}"

    def hertz(self, typed: float) -> float:
        """A frequency as it is shown, in the stream's terms."""
        return typed * (self._rate or 1)

    def split_time(self, typed: str) -> tuple[str, float]:
        """Its number, and the seconds in a unit such as hours, where those are taken."""
        return typed, 1

    def seconds(self, typed: float) -> float:
        return typed / (self._rate or 1)

    def moment(self, seconds: float, step: float = 1e-3) -> str:
        """The time of day for a clock that is set, and else the time since the start."""
        if self._rate:
            return f"sample {seconds * self._rate:.0f}"
        if seconds < 1e8:
            return f"{seconds:.{max(_decimals(step), 4)}f} s"
        time = f"{datetime.fromtimestamp(seconds, timezone.utc):%H:%M:%S.%f}"
        return f"{time[:-3] if step >= 1e-4 else time} UTC"
