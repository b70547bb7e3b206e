"""A sweep's window. A double click stops there, and shows that band in real time."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PyQt5 import QtCore, QtWidgets

from gr_afterglow.core.settings.viewing import Looks
from gr_afterglow.live.commands import StopAt
from gr_afterglow.live.sweep_stop import SweepHubs

from .actions import Action
from .look import button
from .widget import SpectrumWidget

_BACK = "Back to the sweep"
_CLEAR_OF_THE_SPIKE = 1 / 32  # Of the rate.
# As for a SpectrumWidget: only Qt may take it apart.
_alive: set["SweepWindow"] = set()


class SweepWindow(QtWidgets.QStackedWidget):
    def __init__(self, hubs: SweepHubs, looks: Looks) -> None:
        pages = (
            SpectrumWidget(hubs.sweep, looks),
            SpectrumWidget(hubs.stop, looks.replace(waterfall_span=None)),
        )
        super().__init__()
        _alive.add(self)
        self.destroyed.connect(partial(_alive.discard, self))
        self._hub, (self.sweep, self.stop) = hubs.sweep, pages
        for page in pages:
            self.addWidget(page)
        self.setWindowTitle(self.sweep.windowTitle())
        self.sweep.plots.frequency_picked.connect(self._stop_beside)
        resume = partial(self.sweep.send, StopAt(None))
        self.stop.add_action("resume", Action("", _BACK, "Esc", resume))
        self.back_button = button(f"{_BACK} (Esc)", "It goes on where it was", resume)
        assert self.stop.radio_bar
        self.stop.radio_bar.layout().insertWidget(0, self.back_button)
        self._timer = QtCore.QTimer(self, interval=30, timeout=self._turn_page)
        self._timer.start()

    def _stop_beside(self, hz: float) -> None:
        self.sweep.send(StopAt(hz - round(self._hub.settings.samp_rate * _CLEAR_OF_THE_SPIKE)))

    def watch(self, is_over: Callable[[], bool]) -> None:
        self._timer.timeout.connect(lambda: is_over() and self.close())

    def sizeHint(self) -> Any:
        return self.sweep.sizeHint() if self.count() else super().sizeHint()

    def _turn_page(self) -> None:
        if self.count() < 2:  # A page has retired, since nothing more can come.
            if not self.count() or not self.isVisible():
                self._timer.stop()
                self.deleteLater()
            return
        status = self._hub.status.sweep
        page = self.sweep if status is None or status.stopped_at is None else self.stop
        if page is not self.currentWidget():
            self.setCurrentWidget(page)
            page.setFocus()
