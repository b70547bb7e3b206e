"""Controls that show a value, whoever changed it, and ask for another."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from PyQt5 import QtCore, QtGui, QtWidgets

from .look import label, row, small_font
from .navigation import Guard

_ENTER = (QtCore.Qt.Key_Return, QtCore.Qt.Key_Enter)


@dataclass(frozen=True)
class Control:
    caption: str
    tip: str
    text: Callable[[], str]
    take: Callable[[str], object]
    """Raises if the text is refused."""
    offered: tuple[str, ...] = ()
    widest: str = ""
    """The longest text that it must have room for. Without one, nothing can be typed."""


class Field(QtWidgets.QWidget):
    def __init__(self, control: Control, guard: Guard, with_caption: bool = True) -> None:
        super().__init__(toolTip=control.tip)
        self._control, self._guard = control, guard
        self._shown: str | None = None
        self._list: Any = None
        self.entry: Any = None
        if control.offered:
            self._list = QtWidgets.QComboBox(editable=bool(control.widest), maxVisibleItems=16)
            self._list.addItems(control.offered)
            self._list.setInsertPolicy(QtWidgets.QComboBox.NoInsert)
            self._list.activated[str].connect(self.take)
            self.entry = self._list.lineEdit()
            if self.entry:
                self._list.setCompleter(None)
        else:
            self.entry = QtWidgets.QLineEdit()
        self.box = self._list if control.offered else self.entry
        self.box.setFocusPolicy(QtCore.Qt.ClickFocus if self.entry else QtCore.Qt.NoFocus)
        if self.entry:
            self.box.installEventFilter(self)
        metrics = QtGui.QFontMetrics(small_font())
        longest = max(map(metrics.horizontalAdvance, (control.widest, *control.offered)))
        self.box.setMinimumWidth(longest + (40 if control.offered else 18))
        if with_caption:
            self.box.setFixedWidth(self.box.minimumWidth())
        self.setLayout(row(*[label(control.caption, faint=True)] * with_caption, self.box))

    def eventFilter(self, watched: Any, event: Any) -> bool:
        """Typing replaces the value, and Escape leaves it."""
        if event.type() == QtCore.QEvent.FocusIn:
            QtCore.QTimer.singleShot(0, self.entry.selectAll)
        elif event.type() == QtCore.QEvent.KeyPress and event.key() == QtCore.Qt.Key_Escape:
            self._leave()
            return True
        elif event.type() == QtCore.QEvent.KeyPress and event.key() in _ENTER:
            self.take(self.entry.text())
            return True  # Or the window would take the key as well.
        return False

    def take(self, text: str) -> None:
        if text != self._shown:  # What is shown is rounded.
            self._guard(lambda: self._control.take(text.strip()))
        self._leave()

    def _leave(self) -> None:
        parent = self.parentWidget()
        while parent.parentWidget() and parent.focusPolicy() != QtCore.Qt.StrongFocus:
            parent = parent.parentWidget()
        parent.setFocus()
        self._shown = None

    def refresh(self) -> None:
        is_being_typed = self.entry and self.box.hasFocus() and self._shown is not None
        if is_being_typed or not self.isVisible():
            return
        text = self._control.text()
        if self.entry:
            if self.entry.text() != text:
                self.entry.setText(text)
                self.entry.setCursorPosition(0)
        elif text != self._shown:
            if self.box.findText(text) < 0:
                self.box.addItem(text)
            self.box.setCurrentText(text)
        self._shown = text


def form_of(fields: Mapping[str, Field], controls: Mapping[str, Control]) -> Any:
    form = QtWidgets.QFormLayout(verticalSpacing=4)
    for name, made in fields.items():
        form.addRow(label(controls[name].caption, faint=True), made)
    return form
