"""The lines under the plots."""

from PyQt5 import QtWidgets

from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.units import printable
from gr_afterglow.live import status_words
from gr_afterglow.live.status import Status
from gr_afterglow.results import style

from .look import Units, label, row

_BETWEEN = "  \u00b7  "


class StatusLine(QtWidgets.QWidget):
    def __init__(self, units: Units) -> None:
        super().__init__()
        self._units, self.rate = units, status_words.Rate()
        self.status, self.readout = label(faint=True, elastic=True), label()
        self.remark, self.alarm = label(), label()
        self.remark.setStyleSheet(f"color: {style.ACCENT}")
        self.alarm.setStyleSheet(f"color: {style.ALARM}; font-weight: bold")
        layout = QtWidgets.QVBoxLayout(self, spacing=2)
        layout.setContentsMargins(0, 0, 0, 0)
        for line in (self.remark, self.alarm):
            line.setWordWrap(True)
            line.setMinimumWidth(1)
            line.hide()
            layout.addWidget(line)
        self.readout.setMinimumWidth(1)
        bottom = row(self.status, self.readout)
        bottom.setStretch(0, 1)
        layout.addLayout(bottom)

    def show_status(
        self, status: Status, settings: Settings, is_building: bool, all_of_it: bool
    ) -> None:
        """`settings` are those of what is shown."""
        amiss, units = status_words.amiss(status, is_building), self._units
        usual = status_words.usual(
            status, settings, self.rate.value, units.width, units.duration, can_stop=True
        )
        self.show_parts(amiss, usual, all_of_it)

    def show_parts(self, amiss: list[str], usual: list[str], all_of_it: bool) -> None:
        """Without `all_of_it`, only what is amiss shows."""
        parts, metrics = amiss + usual * all_of_it, self.status.fontMetrics()
        self.status.setToolTip("\n".join(parts))
        # The pointer's readout is the first to give way to a loss.
        self.status.setMinimumWidth(
            min(metrics.horizontalAdvance(_BETWEEN.join(amiss)), self.width() - 20)
        )
        while (
            len(parts) > 1 and metrics.horizontalAdvance(_BETWEEN.join(parts)) > self.status.width()
        ):
            parts.pop()
        self.status.setText(_BETWEEN.join(parts))
        self.status.setVisible(bool(parts))
        self.readout.setVisible(all_of_it)

    def say(self, remark: str, alarm: str) -> None:
        for line, text in ((self.remark, remark[:1].upper() + remark[1:]), (self.alarm, alarm)):
            line.setText(printable(text))
            line.setVisible(bool(text))
