"""The mask, its arming, and the list of events."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt5 import QtCore, QtWidgets

from gr_afterglow.core.errors import AfterglowError
from gr_afterglow.core.mask import save_mask
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.live.commands import Arm, Command, Configure, Learn, SetMask
from gr_afterglow.live.hub import Hub
from gr_afterglow.live.subscription import TimedEvent
from gr_afterglow.results import style

from .look import Units, button, label, row
from .plots import Plots

_GRAB_PIXELS = 8
_LEARN_SECONDS = 2.0
_LISTED = 500


class TriggerPanel(QtWidgets.QWidget):
    def __init__(
        self,
        hub: Hub,
        send: Callable[[Command], Future[str]],
        complain: Callable[[str], None],
        plots: Plots,
        units: Units,
    ) -> None:
        super().__init__()
        self._hub, self._plots, self._units = hub, plots, units
        self._send, self._complain, status = send, complain, hub.status.trigger
        assert status
        self._view = plots.main.spectrum
        self._view.on_drag = lambda event: plots.drag_band(event) or self._drag(event)
        self._curve = self._view.put(pg.PlotCurveItem(pen=pg.mkPen(style.ALARM), antialias=True), 9)
        self._shown: object = None
        self._editing: Array | None = None
        self._count = 0
        self._arming: Future[str] | None = None
        self._mask, self._settings = status.mask, hub.status.settings

        self.draw_button = button(
            "Draw", "Drag over the spectrum to draw the mask", lambda _: None, True
        )
        self.learn_button = button(
            "Learn", f"The max of the next {_LEARN_SECONDS:g} s, plus a margin", self._learn
        )
        self.arm_button = button("Armed", "Whether events fire", lambda _: None, True)
        self.arm_button.clicked.connect(self._arm)
        self.single_button = button(
            "Single",
            "Disarm after each event",
            lambda on: send(Configure({"repeat": not on})),
            True,
        )
        self.single_button.setChecked(not status.repeat)
        clear = button("Clear", "Remove the mask", lambda: self._set(None))
        files = (
            button("Load", "Load a mask", self._ask_load),
            button("Save", "Save the mask", self._ask_save),
        )
        self._state = label(faint=True, elastic=True)
        self.events = QtWidgets.QListWidget(focusPolicy=QtCore.Qt.NoFocus, uniformItemSizes=True)
        self.events.setHorizontalScrollBarPolicy(QtCore.Qt.ScrollBarAlwaysOff)
        self.events.itemClicked.connect(lambda item: plots.scroll_to(item.data(QtCore.Qt.UserRole)))
        layout = QtWidgets.QVBoxLayout(self)
        layout.setContentsMargins(0, 8, 0, 6)
        layout.addLayout(row(self.draw_button, self.learn_button, *files, clear, None))
        layout.addLayout(row(self.arm_button, self.single_button, None))
        layout.addWidget(self._state)
        layout.addWidget(self.events)
        self.setFixedWidth(262)

    def _set(self, mask: Any) -> None:
        self._send(SetMask(mask))

    def _learn(self) -> None:
        self._send(Learn(_LEARN_SECONDS))

    def _arm(self, armed: bool) -> None:
        self._arming = self._send(Arm(armed))

    def _ask_load(self) -> None:
        if path := QtWidgets.QFileDialog.getOpenFileName(
            self, "Load a mask", "", "CSV (*.csv);;All (*)"
        )[0]:
            self._set(path)

    def _ask_save(self) -> None:
        points = self._mask.points(self._settings.axis) if self._mask else None
        if points is None:
            self._complain("there is no mask to save")
        elif path := QtWidgets.QFileDialog.getSaveFileName(self, "Save the mask", "mask.csv")[0]:
            try:
                save_mask(path, points)
            except (AfterglowError, OSError) as error:
                self._complain(f"cannot write {path}: {error}")

    def _drag(self, event: Any) -> bool:
        """Draws, or moves the whole mask up or down if the drag began on it."""
        settings, view = self._settings, self._view
        drawing, freqs = self.draw_button.isChecked(), settings.freq_hz
        last = event.buttonDownPos() if event.isStart() else event.lastPos()
        before, now = view.mapToView(last), view.mapToView(event.pos())
        if event.isStart():
            mask = self._mask.levels(settings.axis) if self._mask else None
            self._editing = None
            if drawing:
                self._editing = np.full(len(freqs), settings.ref_level) if mask is None else mask
            elif mask is not None:
                width, height = (_GRAB_PIXELS * size for size in view.viewPixelSize())
                near = mask[abs(freqs - before.x()) <= max(width, settings.axis.bin_hz)]
                if len(near) and near.min() - height <= before.y() <= near.max() + height:
                    self._editing = mask
        if self._editing is None or len(self._editing) != len(freqs):
            return False
        if drawing:
            (x0, y0), (x1, y1) = sorted((point.x(), point.y()) for point in (before, now))
            passed = settings.axis.touching(x0, x1)
            self._editing[passed] = np.interp(freqs[passed], (x0, x1), (y0, y1))
        else:
            self._editing += now.y() - before.y()
        self._show_mask(settings, self._editing)
        if event.isFinish():
            mask, self._editing = self._editing, None
            self._set(mask)
        return True

    def _show_mask(self, settings: Settings, mask: Array | None) -> None:
        if mask is None:
            self._curve.clear()
            return
        # Far off the scale, a line costs Qt much time and shows nothing.
        shown = np.clip(mask, settings.bottom_level - 50, settings.ref_level + 50)
        step = max(1, len(mask) // 4096)
        self._curve.setData(settings.freq_hz[::step], shown.reshape(-1, step).min(axis=1))

    def add(self, events: list[TimedEvent]) -> None:
        self._count += len(events)
        step = self._settings.rbw_hz / 2
        for event, clock in events[-50:]:
            item = QtWidgets.QListWidgetItem(
                f"{self._units.moment(event.time)}   {self._units.duration(event.duration)}\n"
                f"{self._units.freq(event.peak_freq, step)}   {event.peak_db:.1f} dB"
            )
            item.setData(QtCore.Qt.UserRole, clock)
            self.events.insertItem(0, item)
        while self.events.count() > _LISTED:
            self.events.takeItem(_LISTED)

    def refresh(self) -> None:
        # Asked first, so that the status is not from before the command.
        arming_is_over = self._arming is None or self._arming.done()
        whole = self._hub.status
        status, settings = whole.trigger, whole.settings
        assert status
        mask = self._mask = status.mask
        self._settings = settings
        if self._editing is None and self._shown != (mask, settings):
            self._shown = mask, settings
            self._show_mask(settings, mask.levels(settings.axis) if mask else None)
        if arming_is_over:
            self.arm_button.setChecked(status.armed)
        state = f"{self._count} events" if mask or self._count else "no mask"
        if status.learning:
            state = "learning"
        if status.captures_saved is not None:
            state += f", {status.captures_saved} saved, {status.captures_lost} lost"
        self._state.setText(state)
