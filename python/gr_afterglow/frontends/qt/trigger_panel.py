"""The mask, its arming, and the list of events."""

import time
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyqtgraph as pg
from PyQt5 import QtCore, QtWidgets

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.mask import save_mask
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.live.commands import Arm, Configure, Learn, SetCapturing, SetMask
from gr_afterglow.live.hub import Hub
from gr_afterglow.live.subscription import TimedEvent
from gr_afterglow.results import style

from .controls import number
from .fields import Control, Field, form_of
from .look import Units, button, label, row, side_list

if TYPE_CHECKING:
    from .widget import SpectrumWidget

_GRAB_PIXELS = 8
_LEARN_SECONDS = 2.0
_LISTED = 500
# After Single's event, the picture goes on for this long, so that it has all of the event.
_FREEZES_AFTER = 0.15


class TriggerPanel(QtWidgets.QWidget):
    def __init__(self, hub: Hub, widget: "SpectrumWidget", units: Units) -> None:
        super().__init__()
        self._hub, self._widget, self._units = hub, widget, units
        self._send, self._view, status = widget.send, widget.plots.main.spectrum, hub.status.trigger
        assert status
        go = widget.navigation
        self._view.on_drag = lambda e: go.drag_band(e) or self._drag(e) or go.drag_tuning(e)
        self._curve = self._view.put(pg.PlotCurveItem(pen=pg.mkPen(style.ALARM), antialias=True), 9)
        self._shown: object = None
        self._editing: Array | None = None
        self._count = 0
        self._arming: Future[str] | None = None
        self._mask, self._settings = status.mask, hub.status.settings
        self._capturing = status.capturing
        self._freezing: tuple[float, float] | None = None
        """When to freeze the picture, and the event's time."""
        self._has_frozen = False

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
            "An event disarms the trigger and freezes the picture",
            lambda _: None,
            True,
        )
        self.single_button.setChecked(not status.repeat)
        self.single_button.clicked.connect(self._set_single)
        clear = button("Clear", "Remove the mask", lambda: self._set(None))
        files = (
            button("Load", "Load a mask", lambda: widget.guarded(self._ask_load)),
            button("Save", "Save the mask", lambda: widget.guarded(self._ask_save)),
        )
        self._state = label(faint=True, elastic=True)
        self.events = side_list()
        self.events.itemClicked.connect(lambda item: go.show_moment(item.data(QtCore.Qt.UserRole)))
        layout = QtWidgets.QVBoxLayout(self)
        layout.setContentsMargins(0, 2, 0, 2)
        layout.setSpacing(4)
        controls = self._controls()
        if hub.status.sweep:  # It has no samples to capture.
            controls = {"level": controls["level"]}
        self.fields = {name: Field(each, widget.guarded, False) for name, each in controls.items()}
        if folder := self.fields.get("capture_dir"):
            ask = partial(widget.guarded, self._ask_folder)
            folder.layout().addWidget(button("\u2026", "Choose the folder", ask))
        layout.addLayout(row(self.draw_button, self.learn_button, *files, clear, None))
        layout.addLayout(row(self.arm_button, self.single_button, None))
        layout.addLayout(form_of(self.fields, controls))
        layout.addWidget(self._state)
        layout.addWidget(self.events, 1)

    @property
    def _second(self) -> float:
        """How long a second of signal is to the user. Not 1 where the rate is only a label."""
        return self._widget.plots.time.age_of_second

    def _controls(self) -> dict[str, Control]:
        def level() -> str:
            if self._mask is None:
                return "none"
            return "shaped" if np.ptp(self._mask.db) else f"{self._mask.db[0]:g} dB"

        def seconds(name: str, caption: str, tip: str) -> Control:
            return Control(
                caption,
                tip,
                lambda: self._units.duration(getattr(self._capturing, name) * self._second),
                lambda text: self._send(
                    SetCapturing({name: self._units.seconds(number(text, "s")) / self._second})
                ),
                widest="888 ms",
            )

        return {
            "level": Control(
                "Level",
                "A flat mask at this level",
                level,
                lambda text: self._set(None if text in ("", "none") else number(text, "dB")),
                widest="-188 dB",
            ),
            "capture_dir": Control(
                "Folder",
                "Each event's samples are saved here, as SigMF. Empty saves none",
                lambda: str(self._capturing.capture_dir or ""),
                self._set_folder,
                widest="captures",
            ),
            "pre": seconds("pre", "Pre", "Seconds saved before an event"),
            "post": seconds("post", "Post", "Seconds saved after its end"),
        }

    def _set_folder(self, path: str) -> None:
        if path and not self._widget.knows_rate:
            raise InputError("captures need the true sample rate, which is not known")
        self._send(SetCapturing({"capture_dir": path or None}))

    def _ask_folder(self) -> None:
        if path := QtWidgets.QFileDialog.getExistingDirectory(self, "Save captures in"):
            self._set_folder(path)

    def _set(self, mask: Any) -> None:
        self._send(SetMask(mask))

    def _learn(self) -> None:
        self._send(Learn(_LEARN_SECONDS / self._second))

    def _set_single(self, single: bool) -> None:
        self._arming = self._send(Configure({"repeat": not single}))

    def _arm(self, armed: bool) -> None:
        self._arming = self._send(Arm(armed))
        if armed and self._has_frozen:
            self._has_frozen = False
            self._widget.pause_button.setChecked(False)

    def _ask_load(self) -> None:
        if path := QtWidgets.QFileDialog.getOpenFileName(
            self, "Load a mask", "", "CSV (*.csv);;All (*)"
        )[0]:
            self._set(path)

    def _ask_save(self) -> None:
        points = self._mask.points(self._settings.axis) if self._mask else None
        if points is None:
            raise InputError("there is no mask to save")
        self._widget.ask("mask.csv", lambda path: save_mask(path, points))

    def _drag(self, event: Any) -> bool:
        """Draws, or moves the whole mask up or down if the drag began on it."""
        settings, view = self._settings, self._view
        drawing, freqs = self.draw_button.isChecked(), settings.freq_hz
        last = event.buttonDownPos() if event.isStart() else event.lastPos()
        before, now = view.mapToView(last), view.mapToView(event.pos())
        if event.isStart():
            mask = self._mask.levels(settings.axis) if self._mask else None
            self._editing, top = None, self._widget.scale.ref_level
            if drawing:
                self._editing = np.full(len(freqs), top) if mask is None else mask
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
        bottom, top = self._widget.scale.limits
        shown = np.clip(mask, bottom - 50, top + 50)
        firsts = np.arange(0, len(mask), max(1, len(mask) // 4096))
        self._curve.setData(settings.freq_hz[firsts], np.minimum.reduceat(shown, firsts))

    def add(self, events: list[TimedEvent]) -> None:
        self._count += len(events)
        if events and self.single_button.isChecked():
            self._freezing = time.monotonic() + _FREEZES_AFTER, events[-1][1]
        step = self._settings.rbw_hz / 2
        for event, clock in events[-50:]:
            when = event.time if self._second == 1 else clock * self._second
            duration = event.duration * self._second
            item = QtWidgets.QListWidgetItem(
                f"{self._units.moment(when)}   {self._units.duration(duration)}\n"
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
        self._settings, self._capturing = settings, status.capturing
        if self._editing is None and self._shown != (
            key := (mask, settings, self._widget.scale.limits)
        ):
            self._shown = key
            self._show_mask(settings, mask.levels(settings.axis) if mask else None)
        if self._freezing and time.monotonic() > self._freezing[0]:
            self._freeze_on(self._freezing[1])
        if arming_is_over:
            self.arm_button.setChecked(status.armed)
            self.single_button.setChecked(not status.repeat)
        for field in self.fields.values():
            field.refresh()
        counted = "1 event" if self._count == 1 else f"{self._count} events"
        state = counted if mask or self._count else "no mask"
        if status.learning:
            state = "learning"
        if status.captures_saved is not None:
            state += f", {status.captures_saved} saved, {status.captures_lost} lost"
        self._state.setText(state)

    def _freeze_on(self, clock: float) -> None:
        self._freezing, self._has_frozen, shown = None, True, self._widget.plots.time
        self._widget.pause_button.setChecked(True)
        if not shown.end - shown.span < clock < shown.end:
            self._widget.navigation.show_moment(clock)
