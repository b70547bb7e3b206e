"""The window: plots, controls, keys and a status line."""

import io
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

import numpy as np
from PyQt5 import QtCore, QtWidgets
from PyQt5.QtCore import Qt

from gr_afterglow.core.errors import InputError, describe
from gr_afterglow.core.files import PathLike, whole_file
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.viewing import COLOUR_MAPS, Looks
from gr_afterglow.core.units import engineering, printable
from gr_afterglow.live.commands import Command, Configure, Reset, StepRange, StepReference
from gr_afterglow.live.hub import Hub
from gr_afterglow.live.status import Status
from gr_afterglow.results import style

from .controls import SettingsRow
from .look import STYLE_SHEET, Units, button, label, row
from .plots import Plots
from .trigger_panel import TriggerPanel

_TICK_MS = 30
_HELP = """\
wheel, drag       zoom and pan; Home shows all
click             marker on the nearest peak; Shift: delta marker
m, n, c           marker to the strongest, to the next; clear
double click      publish the frequency
right drag        measure a band (or Shift drag)
up, down          reference level
left, right       dB per division
o, h              auto-range; equalised contrast
1 2 3 4           hold, mean, live and min traces
r, space          reset; pause
PgUp, PgDn        scroll the waterfall (or drag it up)
+, -              its time span (or Ctrl wheel)
z                 zoom pane; a, d move it; s, w narrow and widen it
q, e              more spectrum, more waterfall
t                 trigger panel
Ctrl+S, Ctrl+E    save a PNG; export the traces
?                 this help"""

# Python's collector would take a widget apart on whichever thread it happens to run, while Qt's
# timer still calls into it. So each is kept until Qt itself has deleted it.
_alive: set["SpectrumWidget"] = set()


def _forget(widget: "SpectrumWidget") -> None:
    """Also when the window that held it is deleted, with the stream still running."""
    widget.leave_hub()
    _alive.discard(widget)


class SpectrumWidget(QtWidgets.QWidget):
    """Draws what a `Hub` gathers, on Qt's thread and at its own pace."""

    def __init__(self, hub: Hub, looks: Looks, units: Units | None = None) -> None:
        super().__init__()
        _alive.add(self)
        self.destroyed.connect(partial(_forget, self))
        self._hub, self._subscription, self._units = hub, hub.subscribe(), units or Units()
        self._range_wanted, title, trigger = looks.auto_range, looks.title, hub.status.trigger
        self._settings: Settings | None = None
        self._asked: Future[str] | None = None
        self._rate_mark, self._rate = (time.monotonic(), 0), 0.0
        self._complaint = ""
        self.drawings = 0

        self.plots = Plots(self._units, looks)
        self.controls = SettingsRow(self._configure)
        self.trigger_panel = None
        if trigger:
            self.trigger_panel = TriggerPanel(
                hub, self._send, self._complain, self.plots, self._units
            )
        self.pause_button = button("Pause", "Space", self.plots.set_paused, True)
        self._contrast = button("Contrast", "Equalise the waterfall (h)", self._set_equalized, True)
        self._trigger = button("Trigger", "Mask and events (t)", self._show_trigger, True)
        self._traces = {name: self._trace_button(name) for name in style.TRACES}
        self.status, self.readout, self.alarm = (
            label(faint=True, elastic=True),
            label(),
            label(elastic=True),
        )
        self.alarm.setStyleSheet(f"color: {style.ALARM}; font-weight: bold")
        self.remark = label()
        self.remark.setWordWrap(True)
        self.remark.setStyleSheet(f"color: {style.TRACES['hold']}")
        self.title = label(printable(title), elastic=True)
        self.title.setStyleSheet("font-weight: bold")
        self._lay_out()
        self.help = label(_HELP)
        self.help.setParent(self)
        self.help.setStyleSheet(
            f"font-family: monospace; padding: 14px; border: 1px solid {style.FAINT}"
        )
        self.help.hide()

        self.plots.pointed_at.connect(self.readout.setText)
        self.plots.scrolled_back.connect(lambda: self.pause_button.setChecked(True))
        self._traces["min"].setChecked(False)
        self._show_trigger(False)
        if trigger:
            self._trigger.setChecked(trigger.mask is not None or trigger.learning)
        else:
            self.controls.setEnabled(False)
            self._trigger.hide()
        self.setWindowTitle(printable(title) or "gr-afterglow")
        self.setFocusPolicy(Qt.StrongFocus)
        self._timer = QtCore.QTimer(self, interval=_TICK_MS, timerType=Qt.PreciseTimer)
        self._timer.timeout.connect(lambda: self._guarded(self._tick))
        self._timer.start()

    def _trace_button(self, name: str) -> Any:
        def show(shown: bool) -> None:
            for pane in (self.plots.main, self.plots.zoom):
                pane.curves[name].setVisible(shown)
            self.plots.touch()

        made = button(name, f"Show the {name} trace", show, True)
        made.setChecked(True)
        made.setStyleSheet(
            f"QToolButton {{ background: none; border: none; color: #596078; padding: 0 2px }}"
            f"QToolButton:checked {{ color: {style.TRACES[name]} }}"
        )
        return made

    def _lay_out(self) -> None:
        menu = QtWidgets.QMenu(self)
        menu.addAction("Save PNG\tCtrl+S", self._ask_png)
        menu.addAction("Export traces as CSV\tCtrl+E", self._ask_csv)
        colours = menu.addMenu("Colours")
        for name in COLOUR_MAPS:
            colours.addAction(name, lambda name=name: self._set_colours(name))
        more = button("\u2630", "More", lambda: None)
        more.setMenu(menu)
        more.setPopupMode(QtWidgets.QToolButton.InstantPopup)
        actions = (
            button("Auto", "Fit the range (o)", self.auto_range),
            button("Reset", "r", self.reset),
        )
        bar = QtWidgets.QWidget()
        bar.setLayout(
            row(
                self.controls,
                None,
                *actions,
                self._contrast,
                self.pause_button,
                self._trigger,
                more,
                button("?", "Keys", self._toggle_help),
            )
        )
        bar.setSizePolicy(QtWidgets.QSizePolicy.Ignored, QtWidgets.QSizePolicy.Fixed)
        top, bottom = row(self.title, *self._traces.values()), row(self.status, self.readout)
        for line in (top, bottom):
            line.setStretch(0, 1)
        layout = QtWidgets.QVBoxLayout(self)
        layout.setContentsMargins(8, 6, 8, 6)
        layout.setSpacing(2)
        layout.addWidget(bar)
        layout.addLayout(top)
        middle = row(self.plots, self.trigger_panel) if self.trigger_panel else row(self.plots)
        layout.addLayout(middle, 1)
        layout.addWidget(self.remark)
        layout.addWidget(self.alarm)
        layout.addLayout(bottom)
        self.alarm.hide()
        self.remark.hide()
        self.setAttribute(Qt.WA_StyledBackground)
        self.setStyleSheet(STYLE_SHEET)
        self.setMinimumSize(480, 320)

    def sizeHint(self) -> Any:
        return QtCore.QSize(1280, 720)

    def _guarded(self, action: Callable[[], object]) -> None:
        """PyQt aborts the program on an exception in a slot."""
        try:
            action()
        except Exception as error:
            self._complain(describe(error))

    def _tick(self) -> None:
        if self._asked and self._asked.done():
            self._asked = self._settings = None
        plots, status, (rows, events) = self.plots, self._hub.status, self._subscription.take()
        plots.add(rows, [(event.peak_freq, clock) for event, clock in events])
        if self.trigger_panel:
            self.trigger_panel.add(events)
        if status.abandoned and not self.isVisible():
            self._retire()
            return
        if not self.isVisible() or self.window().isMinimized():
            plots.skip_to_now()
            return
        settings = status.settings
        self._show_status(status)
        if not self.pause_button.isChecked():
            self._look()
        if settings is not self._settings:
            self._settings, plots.stale = settings, True
            if not self._asked:
                self.controls.show_settings(settings)
        if self.trigger_panel:
            self.trigger_panel.refresh()
        if plots.stale:
            plots.follow(settings, plots.glance.settings if plots.glance else settings)
            plots.draw()
            self.drawings += 1

    def _look(self) -> None:
        self._hub.ask_for_glance()
        if glance := self._subscription.take_glance():
            self.plots.glance, self.plots.stale = glance, True
            if self._range_wanted and glance.traces.spectra:
                self.auto_range()

    def _retire(self) -> None:
        self._timer.stop()
        self.plots.prepare_deletion()
        self.deleteLater()

    def leave_hub(self) -> None:
        self.plots.forget()
        self._hub.unsubscribe(self._subscription)
        self._subscription.take_glance()

    def _show_status(self, status: Status) -> None:
        settings, now = status.settings, time.monotonic()
        if now - self._rate_mark[0] >= 1:
            self._rate = (status.processed - self._rate_mark[1]) / (now - self._rate_mark[0])
            self._rate_mark = now, status.processed
        parts = (
            *status.losses.in_words(),  # First, since a narrow window cuts the line short.
            status.source,
            engineering(self._rate, "S/s", 3),
            f"RBW {self._units.width(settings.rbw_hz)}",
            f"full level from {self._units.duration(settings.shortest_event)}",
            f"{status.bad_spectra:,} bad",
            f"{status.dropped:,} dropped",
            settings.unit,
        )
        self.status.setText("   \u00b7   ".join(parts))
        alarm = f"Stopped: {status.error}" if status.error else self._complaint or status.notice
        self.alarm.setText(printable(alarm))
        self.alarm.setVisible(bool(alarm))
        self.remark.setText(status.remark[:1].upper() + status.remark[1:])
        self.remark.setVisible(bool(status.remark))

    def _configure(self, **changes: Any) -> None:
        self._send(Configure(changes))

    def _send(self, command: Command) -> Future[str]:
        self._complaint, self._asked = "", self._hub.send(command)
        return self._asked

    def _complain(self, text: str) -> None:
        """Shows it until the next command. It is this window's alone, and no other viewer's."""
        self._complaint = text

    def auto_range(self) -> None:
        glance = self.plots.glance
        self._range_wanted = not (glance and glance.traces.spectra)
        if glance and not self._range_wanted:
            low, high = style.range_for(glance.traces.mean_db, float(glance.traces.hold_db.max()))
            self._configure(ref_level=high, range_db=high - low)

    def reset(self) -> None:
        self._send(Reset())

    def _show_trigger(self, shown: bool) -> None:
        if self.trigger_panel:
            self.trigger_panel.setVisible(shown)

    def _set_equalized(self, equalized: bool) -> None:
        self.plots.equalized, self.plots.stale = equalized, True

    def _set_colours(self, name: str) -> None:
        self.plots.colour_map, self.plots.stale = name, True

    def _toggle_help(self) -> None:
        self.help.adjustSize()
        self.help.move(self.rect().center() - self.help.rect().center())
        self.help.setVisible(not self.help.isVisible())

    def _mark_peak(self, next_lower: bool) -> None:
        if self.plots.glance:
            self.plots.markers.to_peak(self.plots.glance, next_lower)

    def _clear_probes(self) -> None:
        self.plots.markers.clear()
        self.plots.band.clear()

    def save_png(self, path: PathLike) -> None:
        data = QtCore.QBuffer()
        self.grab().save(data, "PNG")
        with whole_file(path) as file:
            file.write(bytes(data.data()))

    def export_csv(self, path: PathLike) -> None:
        """The traces as shown, one line a bin."""
        glance = self.plots.glance
        if glance is None or not glance.traces.spectra:
            raise InputError("there are no traces to export yet")
        names, text = [f"{name}_db" for name in ("live", "mean", "hold", "min")], io.BytesIO()
        columns = [glance.settings.freq_hz, *(getattr(glance.traces, name) for name in names)]
        header = ",".join(["freq_hz", *names])
        np.savetxt(
            text,
            np.column_stack(columns),
            ["%.15g"] + ["%.3f"] * len(names),
            ",",
            header=header,
            comments="",
        )
        with whole_file(path) as file:
            file.write(text.getvalue())

    def _ask_png(self) -> None:
        self._ask("afterglow.png", self.save_png)

    def _ask_csv(self) -> None:
        self._ask("traces.csv", self.export_csv)

    def _ask(self, name: str, save: Callable[[str], None]) -> None:
        if path := QtWidgets.QFileDialog.getSaveFileName(self, "Save", name)[0]:
            self._guarded(lambda: save(path))

    def keyPressEvent(self, event: Any) -> None:
        plots = self.plots
        keys: dict[int, Callable[[], object]] = {
            Qt.Key_Space: self.pause_button.toggle,
            # As in gr-fosphor, the trace moves the way of the arrow.
            Qt.Key_Up: lambda: self._send(StepReference(-1)),
            Qt.Key_Down: lambda: self._send(StepReference(1)),
            Qt.Key_Left: lambda: self._send(StepRange(wider=False)),
            Qt.Key_Right: lambda: self._send(StepRange(wider=True)),
            Qt.Key_Z: plots.toggle_zoom,
            Qt.Key_A: lambda: plots.steer_zoom(-0.125, 1),
            Qt.Key_D: lambda: plots.steer_zoom(0.125, 1),
            Qt.Key_S: lambda: plots.steer_zoom(0, 0.5),
            Qt.Key_W: lambda: plots.steer_zoom(0, 2),
            Qt.Key_Q: lambda: plots.move_split(0.05),
            Qt.Key_E: lambda: plots.move_split(-0.05),
            Qt.Key_Home: plots.show_all,
            Qt.Key_PageDown: lambda: plots.scroll(0.5),
            Qt.Key_PageUp: lambda: plots.scroll(-0.5),
            Qt.Key_Plus: lambda: plots.scale_time(0.5),
            Qt.Key_Minus: lambda: plots.scale_time(2),
            Qt.Key_M: lambda: self._mark_peak(next_lower=False),
            Qt.Key_N: lambda: self._mark_peak(next_lower=True),
            Qt.Key_C: self._clear_probes,
            Qt.Key_O: self.auto_range,
            Qt.Key_H: self._contrast.toggle,
            Qt.Key_R: self.reset,
            Qt.Key_T: self._trigger.toggle,
            Qt.Key_Question: self._toggle_help,
            Qt.Key_Escape: self.help.hide,
            **{Qt.Key_1 + n: made.toggle for n, made in enumerate(self._traces.values())},
        }
        if event.modifiers() & Qt.ControlModifier:
            keys = {Qt.Key_S: self._ask_png, Qt.Key_E: self._ask_csv}
        if event.key() in keys:
            self._guarded(keys[event.key()])
            plots.touch()
        else:
            super().keyPressEvent(event)
