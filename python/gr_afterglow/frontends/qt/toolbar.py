"""The row above the plots. What does not fit stays in its two menus."""

from collections.abc import Iterable, Mapping
from typing import Any

from PyQt5 import QtCore, QtWidgets

from .fields import Control, Field, form_of
from .look import button, row
from .navigation import Guard

_IN_THE_ROW = ("centre", "span", "rbw", "ref_level", "range_db", "time", "fft_size", "decay")
_COLUMNS = (
    ("centre", "span", "rbw", "fft_size", "window", "overlap", "time", "ref_level", "range_db"),
    (
        *("rise", "decay", "live_time", "hold_decay"),
        *("colormap", "intensity", "waterfall_high", "waterfall_low"),
    ),
)
# The first to be left out comes last.
_BY_NEED = (
    *("Pause", "centre", "span", "rbw", "Auto", "Reset", "Trigger"),
    *("ref_level", "range_db", "time", "Signals", "fft_size", "decay"),
)


class Toolbar(QtWidgets.QWidget):
    def __init__(
        self, controls: Mapping[str, Control], buttons: list[Any], menu: Any, guard: Guard
    ) -> None:
        super().__init__()
        self.fields = {
            name: Field(controls[name], guard) for name in _IN_THE_ROW if name in controls
        }
        self.panel = QtWidgets.QFrame(self, QtCore.Qt.Popup, objectName="popup")
        self.panel.setFocusPolicy(QtCore.Qt.StrongFocus)
        self.panel_fields: dict[str, Field] = {}
        columns = QtWidgets.QHBoxLayout(self.panel, spacing=18)
        for names in _COLUMNS:
            given = (name for name in names if name in controls)
            fields = {name: Field(controls[name], guard, with_caption=False) for name in given}
            columns.addLayout(form_of(fields, controls))
            self.panel_fields |= fields
        self.settings_button = button("Settings", "Every setting of the window", self._open_panel)
        more = button("\u2630", "Every action, with its key", lambda: None)
        more.setMenu(menu)
        more.setPopupMode(QtWidgets.QToolButton.InstantPopup)
        self._fixed = self.settings_button, more
        self._folding = self.fields | {each.text(): each for each in buttons}
        self.setLayout(row(*self.fields.values(), None, *buttons, *self._fixed))
        for field in self.fields.values():
            field.layout().setContentsMargins(0, 0, 5, 0)
        self.setSizePolicy(QtWidgets.QSizePolicy.Ignored, QtWidgets.QSizePolicy.Fixed)

    def disable(self, names: Iterable[str]) -> None:
        for name in names:
            for fields in (self.fields, self.panel_fields):
                if name in fields:
                    fields[name].setEnabled(False)

    def refresh(self) -> None:
        for field in (*self.fields.values(), *self.panel_fields.values()):
            field.refresh()

    def resizeEvent(self, event: Any) -> None:
        gap = self.layout().spacing()
        room = self.width() - sum(each.sizeHint().width() + gap for each in self._fixed)
        for each in (self._folding[name] for name in _BY_NEED if name in self._folding):
            room -= each.sizeHint().width() + gap
            each.setVisible(room >= 0)

    def _open_panel(self) -> None:
        self.panel.adjustSize()
        corner = self.mapToGlobal(self.rect().bottomRight())
        left = max(corner.x() - self.panel.width(), self.screen().availableGeometry().left())
        self.panel.move(left, corner.y() + 3)
        self.panel.show()
        self.refresh()
