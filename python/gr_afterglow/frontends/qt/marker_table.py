"""The markers' readings, under the plots."""

from collections.abc import Callable

from PyQt5 import QtCore, QtWidgets

from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.results import style

from .look import Units
from .markers import Marker, Markers

_HEADS = ("", "Trace", "Frequency", "Level", "\u0394 frequency", "\u0394 level", "")
_NAME, _TRACE, _REMOVE = 0, 1, len(_HEADS) - 1
_DIFFERENCES, _WIDTH_FOR_ALL = (4, 5), 600
_ROW_PIXELS = 20
_MOST_OF_WINDOW = 0.27


class MarkerTable(QtWidgets.QTableWidget):
    """Differences are from the first marker. A click on a row makes its marker the active one."""

    def __init__(
        self, markers: Markers, traces: tuple[str, ...], units: Units, redraw: Callable[[], None]
    ) -> None:
        super().__init__(0, len(_HEADS))
        self._markers, self._units, self._redraw = markers, units, redraw
        self._traces = traces
        self._listed: list[Marker] = []
        self.setHorizontalHeaderLabels(_HEADS)
        self.setFocusPolicy(QtCore.Qt.NoFocus)
        self.setEditTriggers(self.NoEditTriggers)
        self.setSelectionMode(self.NoSelection)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setHorizontalScrollBarPolicy(QtCore.Qt.ScrollBarAlwaysOff)
        self.setStyleSheet(
            "QTableWidget { border: none } QComboBox { padding: 0 4px } QHeaderView::section "
            f"{{ background: {style.BACKGROUND}; color: {style.FAINT}; border: none }}"
        )
        across, down = self.horizontalHeader(), self.verticalHeader()
        down.hide()
        down.setMinimumSectionSize(_ROW_PIXELS)
        down.setDefaultSectionSize(_ROW_PIXELS)
        across.setFixedHeight(_ROW_PIXELS)
        across.setMinimumSectionSize(20)
        across.setSectionResizeMode(QtWidgets.QHeaderView.Stretch)
        for column, pixels in ((_NAME, 44), (_TRACE, 88), (_REMOVE, 22)):
            across.setSectionResizeMode(column, QtWidgets.QHeaderView.Fixed)
            across.resizeSection(column, pixels)
        self.cellClicked.connect(self._clicked)
        self.hide()

    def _clicked(self, row: int, column: int) -> None:
        marker = self._listed[row]
        if column == _REMOVE:
            self._markers.remove(marker)
        elif marker in self._markers.all:
            self._markers.active = marker
        self._redraw()

    def _choose_trace(self, marker: Marker, name: str) -> None:
        marker.trace = name
        self._redraw()

    def _list(self, markers: list[Marker]) -> None:
        self._listed = markers
        self.setRowCount(len(markers))
        for row, marker in enumerate(markers):
            for column in range(len(_HEADS)):
                cell = QtWidgets.QTableWidgetItem()
                cell.setTextAlignment(QtCore.Qt.AlignCenter)
                self.setItem(row, column, cell)
            box = QtWidgets.QComboBox(focusPolicy=QtCore.Qt.NoFocus)
            box.addItems(self._traces)
            box.activated[str].connect(lambda name, each=marker: self._choose_trace(each, name))
            self.setCellWidget(row, _TRACE, box)

    def refresh(self, settings: Settings) -> None:
        if self._listed != self._markers.all:
            self._list(self._markers.all)
        self.setVisible(bool(self._listed))
        for column in _DIFFERENCES:
            self.setColumnHidden(column, self.parentWidget().width() < _WIDTH_FOR_ALL)
        room = max(int(_MOST_OF_WINDOW * self.parentWidget().height() / _ROW_PIXELS), 3)
        self.setFixedHeight(_ROW_PIXELS * min(len(self._listed) + 1, room))
        for row, marker in enumerate(self._listed):
            self.cellWidget(row, _TRACE).setCurrentText(marker.trace)
            pointer = "\u25b8" * (marker is self._markers.active)
            texts = (f"{pointer}M{marker.number}", "", *self._readings(marker, settings), "\u00d7")
            for column, text in enumerate(texts):
                self.item(row, column).setText(text)

    def _readings(self, marker: Marker, settings: Settings) -> tuple[str, str, str, str]:
        step, first = settings.axis.bin_hz / 10, self._listed[0]
        if marker.reading is None:
            return self._units.freq(marker.freq_hz, step), "none here", "", ""
        hz, db = marker.reading
        own = self._units.freq(hz, step), f"{db:.2f} {settings.unit}"
        if marker is first or first.reading is None:
            return (*own, "", "")
        apart, above = hz - first.reading[0], db - first.reading[1]
        return (*own, self._units.freq(apart, step), f"{above:+.2f} dB")
