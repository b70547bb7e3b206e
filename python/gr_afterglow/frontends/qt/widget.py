"""The window: it puts the parts together, and brings them up to date thirty times a second."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PyQt5 import QtCore, QtWidgets
from PyQt5.QtCore import Qt

from gr_afterglow.core.errors import InputError, describe, reported
from gr_afterglow.core.files import PathLike
from gr_afterglow.core.settings.viewing import Looks
from gr_afterglow.core.units import printable
from gr_afterglow.live.closer import Closer
from gr_afterglow.live.commands import Command, Configure, Refit, Reset
from gr_afterglow.live.hub import Hub
from gr_afterglow.live.looking import Looking
from gr_afterglow.live.scale import Scale
from gr_afterglow.live.status import Status
from gr_afterglow.live.time_view import TimeView
from gr_afterglow.live.wishes import Wishes
from gr_afterglow.results import style
from gr_afterglow.results.glance import Glance

from . import controls, saving
from .actions import Action, actions_of, fill_menu, mouse_help
from .look import STYLE_SHEET, Units, button, label, row, side_column
from .marker_table import MarkerTable
from .navigation import Navigation
from .plots import Plots
from .radio_bar import RadioBar
from .signal_panel import SignalPanel
from .status_line import StatusLine
from .toolbar import Toolbar
from .traces import COLOURS, TraceChoice
from .trigger_panel import TriggerPanel

_TICK_MS = 33
# Numbers that changed with every drawing could not be read.
_TEXT_SECONDS = 0.2
_TOLD_FOR = 10.0

# Python's collector would take a widget apart on whichever thread it happens to run, while Qt's
# timer still calls into it. So each is kept until Qt itself has deleted it.
_alive: set["SpectrumWidget"] = set()


def _python_is_exiting() -> bool:
    """Thread pools then refuse work, while a window on its own thread is still drawn."""
    try:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(int)
    except RuntimeError:
        return True
    return False


def _forget(widget: "SpectrumWidget") -> None:
    """Also when the window that held it is deleted, with the stream still running."""
    widget.leave_hub()
    _alive.discard(widget)


class SpectrumWidget(QtWidgets.QWidget):
    """Draws what a `Hub` gathers, on Qt's thread and at its own pace."""

    def __init__(self, hub: Hub, looks: Looks, units: Units | None = None) -> None:
        wishes = Wishes(looks)  # It may raise, and then no widget is left behind.
        super().__init__()
        _alive.add(self)
        self.destroyed.connect(partial(_forget, self))
        self._hub, self._subscription, units = hub, hub.subscribe(), units or Units()
        self._units = units
        self.wishes, self.scale = wishes, Scale(hub.settings)
        self._range_wanted, trigger = looks.auto_range, hub.status.trigger
        self._looks: Looks | None = None
        self._drawn_for: object = None
        self._fitted: tuple[float, float] | None = None
        self._rescaling: Future[str] | None = None
        self._refit: dict[str, float] = {}
        self._saving: Future[str] | None = None
        self._complaint = self._dismissed = ""
        self._told, self._next_texts = ("", 0.0), 0.0
        self.drawings = 0

        self.plots, self.navigation = self._make_plots()
        self.pause_button = button("Pause", "Space", self.plots.set_paused, True)
        self.trigger_button = button("Trigger", "Mask and events (t)", self._show_trigger, True)
        self.trace_buttons = {name: self._trace_button(name) for name in self.plots.traces.buttons}
        self.trigger_panel = TriggerPanel(hub, self, units) if trigger else None
        self.signal_panel = self._make_signal_panel()
        self.signals_button = button("Signals", "Box and list every signal (f)", self._find, True)
        self._panels = [each for each in (self.trigger_panel, self.signal_panel) if each]
        self._side = side_column(self._panels)
        self.marker_table = MarkerTable(
            self.plots.markers, self.plots.traces.names, units, self.plots.touch
        )
        self.lines = StatusLine(units)
        self.title = label(elastic=True)
        self.title.setStyleSheet("font-weight: bold")
        self._actions, self._menu = self._make_actions(), QtWidgets.QMenu(self)
        fill_menu(self._menu, self._actions, self._run)
        self.toolbar = self._make_toolbar(units, is_own=trigger is not None)
        self.radio_bar = self._make_radio_bar(hub.status)
        self._lay_out()

        self.navigation.pointed_at.connect(self.lines.readout.setText)
        self.navigation.needs_pause.connect(lambda: self.pause_button.setChecked(True))
        self._show_trigger(False)
        is_watching = bool(trigger and (trigger.mask or trigger.learning))
        self.trigger_button.setChecked(is_watching and looks.controls)
        self.trace_buttons["reference"].hide()
        self.setFocusPolicy(Qt.StrongFocus)
        self._show_looks(looks)
        self.plots.time.adopt(looks.waterfall_span, hub.status)
        self._subscription.row_seconds = self.plots.row_seconds
        self._timer = QtCore.QTimer(self, interval=_TICK_MS, timerType=Qt.PreciseTimer)
        self._timer.timeout.connect(self._on_timer)
        self._timer.start()

    def _make_plots(self) -> tuple[Plots, Navigation]:
        hub, most_rows = self._hub, self.wishes.looks.waterfall_rows
        closers = [Closer(hub.open_lens(), hub.no_lens, most_rows) for _ in range(2)]
        view = TimeView(most_rows)
        lookings = [Looking(closer, view, self.scale) for closer in closers]
        plots = Plots(view, lookings, TraceChoice(), self.wishes, self.scale, self._units)
        return plots, Navigation(plots, self.wishes, self._units, self.guarded)

    def _make_signal_panel(self) -> SignalPanel | None:
        spotter = self._hub.open_spotter()
        return SignalPanel(spotter, self, self._units) if spotter else None

    def _make_actions(self) -> dict[str, Action]:
        return actions_of(self)

    def _trace_button(self, name: str) -> Any:
        chosen = self.plots.traces.chosen

        def show(shown: bool) -> None:
            (chosen.add if shown else chosen.discard)(name)
            self.plots.touch()

        made = button(name, f"Show the {name} trace", show, True)
        made.setChecked(name in chosen)
        made.setStyleSheet(
            f"QToolButton {{ background: none; border: none; color: #596078; padding: 0 2px }}"
            f"QToolButton:checked {{ color: {COLOURS[name]} }}"
        )
        return made

    def _make_toolbar(self, units: Units, is_own: bool) -> Toolbar:
        """Without `is_own`, the settings belong to an analyzer elsewhere."""
        analysis = controls.of_the_analysis(self._hub, self._configure)
        analysis["rbw"] = controls.of_the_resolution(self._hub, self.plots, units, self._configure)
        is_measured = (sweep := self._hub.status.sweep) and sweep.shortest_event is None
        fixed = ("rbw", "fft_size", "window", "overlap") if is_measured else ()
        analysis |= {name: replace(analysis[name], text=str) for name in fixed}
        view = controls.of_the_view(self.plots, self.navigation, units, self.tell)
        buttons = [button("Auto", "Fit the range (o)", partial(self._run, "fit"))]
        buttons += [button("Reset", "r", partial(self._run, "reset"))] * is_own
        buttons += [self.pause_button] + [self.trigger_button, self.signals_button] * is_own
        every = analysis | view | controls.of_the_colours(self.scale, self.wishes)
        toolbar = Toolbar(every, buttons, self._menu, self.guarded)
        toolbar.disable(fixed if is_own else analysis)
        return toolbar

    def _make_radio_bar(self, status: Status) -> RadioBar | None:
        self.navigation.picks_in_band = bool(status.radio or status.sweep)
        if status.radio is None:
            return None
        bar = RadioBar(self, status.radio)
        if "center_freq" in status.radio.values:
            self.navigation.tunes = True
            self.plots.frequency_picked.connect(lambda hz: bar.tune(center_freq=hz))
        return bar

    def _lay_out(self) -> None:
        self._legend = QtWidgets.QWidget()
        self._legend.setLayout(row(*self.trace_buttons.values()))
        top = row(self.title, self._legend)
        top.setStretch(0, 1)
        layout = QtWidgets.QVBoxLayout(self, spacing=2)
        layout.setContentsMargins(6, 5, 6, 3)
        layout.addWidget(self.toolbar)
        if self.radio_bar:
            layout.addWidget(self.radio_bar)
        layout.addLayout(top)
        layout.addLayout(row(self.plots, self._side), 1)
        layout.addWidget(self.marker_table)
        layout.addWidget(self.lines)
        self.help = label(mouse_help(self._hub.status))
        self.help.setParent(self)
        self.help.setStyleSheet(
            f"font-family: monospace; padding: 14px; border: 1px solid {style.FAINT}"
        )
        self.help.hide()
        self.setAttribute(Qt.WA_StyledBackground)
        self.setStyleSheet(STYLE_SHEET)
        self.setMinimumSize(360, 260)

    def sizeHint(self) -> Any:
        return QtCore.QSize(1280, 720)

    def show_by_itself(self) -> None:
        self.show()
        QtCore.QTimer.singleShot(0, self._yield_to_the_main_window)

    def _yield_to_the_main_window(self) -> None:
        """In a program that has one, this window must not keep the program running."""
        shown = (each for each in QtWidgets.QApplication.topLevelWidgets() if each.isVisible())
        self.setAttribute(Qt.WA_QuitOnClose, all(isinstance(w, SpectrumWidget) for w in shown))

    # Each tick

    def _on_timer(self) -> None:
        self._caught(self._tick)
        if self.isVisible() and time.monotonic() >= self._next_texts and self._timer.isActive():
            self._next_texts = time.monotonic() + _TEXT_SECONDS
            self._caught(lambda: self._show_texts(self._hub.status))

    def _tick(self) -> None:
        plots, status, (rows, events) = self.plots, self._hub.status, self._subscription.take()
        plots.add(rows, [(event.peak_freq, clock) for event, clock in events])
        self.lines.rate.note(status.processed)
        if self.trigger_panel:
            self.trigger_panel.add(events)
        if status.abandoned and not self.isVisible():
            self._retire()
            return
        if self.wishes.looks is not self._looks:
            self._show_looks(self.wishes.looks)
        if not self.isVisible() or self.window().isMinimized():
            return
        if not plots.time.is_frozen or plots.glance is None:
            self._look(status)
        plots.update_for(status)
        while self.wishes.actions:
            self._run(self.wishes.actions.popleft())
        if not plots.time.is_paused:
            self._subscription.row_seconds = plots.row_seconds
        if self.trigger_panel:
            self.trigger_panel.refresh()
        if self.signal_panel:
            self.signal_panel.look()
        if plots.stale or self._drawn_for != self.scale.limits:
            self._drawn_for = self.scale.limits
            plots.draw()
            if self.signal_panel:
                self.signal_panel.draw()
            self.drawings += 1

    def _look(self, status: Status) -> None:
        self._hub.ask_for_glance()
        if not (glance := self._subscription.take_glance()):
            return
        self.plots.glance, self.plots.stale = glance, True
        if self._range_wanted and glance.traces.spectra:
            self._fit_at_start(glance, status)
        shown, is_free = self.plots.shown, self._rescaling is None or self._rescaling.done()
        if status.trigger and shown and shown.traces.spectra and is_free:
            changes = self.scale.histogram_changes(self._hub.settings, shown)
            is_refused = self._rescaling and self._rescaling.result() and changes == self._refit
            if changes and not is_refused and not self.plots.time.is_still:
                self._rescaling, self._refit = self._hub.send(Refit(**changes)), changes

    def _fit_at_start(self, glance: Glance, status: Status) -> None:
        """A sweep is fitted again and again until it has been everywhere, or the user steps in."""
        if is_untouched := self._fitted in (None, self.scale.limits):
            self.scale.fit(glance)
        sweep = status.sweep
        self._range_wanted = bool(is_untouched and sweep and (sweep.is_whole or sweep.sweeps < 2))
        self._fitted = self.scale.limits if self._range_wanted else None

    def _show_looks(self, looks: Looks) -> None:
        if self._looks is None or looks.title != self._looks.title:
            self.title.setText(printable(looks.title))
            self.setWindowTitle(printable(looks.title) or "gr-afterglow")
        self._looks, self.plots.stale = looks, True
        self.title.setVisible(looks.controls or bool(looks.title))
        for part in (self.toolbar, self.radio_bar or self.toolbar, self._legend):
            part.setVisible(looks.controls)
        self.signals_button.setChecked(looks.show_signals)
        self._show_panel(self.signal_panel, looks.show_signals and looks.controls)

    def _show_texts(self, status: Status) -> None:
        if self._saving and self._saving.done():
            saved, self._saving = self._saving, None
            self.tell("")
            self._caught(lambda: self.tell(saved.result()))
        self._show_status(status)
        notice = "" if status.notice == self._dismissed else status.notice
        self._dismissed = self._dismissed if status.notice else ""
        told = self._told[0] if time.monotonic() < self._told[1] else ""
        alarm = f"Stopped: {status.error}" if status.error else self._complaint or notice
        self.lines.say(told or status.remark, alarm)
        self.toolbar.refresh()
        if self.radio_bar and status.radio:
            self.radio_bar.refresh(status.radio)
        if self.signal_panel and self.signal_panel.isVisible():
            self.signal_panel.refresh()
        self.navigation.read_again()
        # The table moves the plots, which must not happen between the clicks of a double click.
        since_click = 1000 * (time.monotonic() - self.navigation.clicked_at)
        if self.plots.shown and since_click > QtWidgets.QApplication.doubleClickInterval():
            self.marker_table.refresh(self.plots.shown.settings)

    def _show_status(self, status: Status) -> None:
        is_building = status.is_building or any(p.closer.is_building for p in self.plots.panes)
        shown = self.plots.shown.settings if self.plots.shown else status.settings
        self.lines.show_status(status, shown, is_building, self.wishes.looks.controls)

    def _retire(self) -> None:
        self._timer.stop()
        self.plots.prepare_deletion()
        self.deleteLater()

    def leave_hub(self) -> None:
        self.plots.forget()
        if self.signal_panel:
            self.signal_panel.close_spotter()
        self._hub.unsubscribe(self._subscription)
        self._subscription.take_glance()

    # What the user does

    def _caught(self, action: Callable[[], object]) -> None:
        """PyQt aborts the program on an exception in a slot."""
        try:
            action()
        except Exception as error:
            if isinstance(error, RuntimeError) and _python_is_exiting():
                self._complaint = "The program's main thread has ended"
            elif describe(error) != self._complaint:  # A tick's error would else fill the log.
                self._complaint = reported(error)

    def guarded(self, action: Callable[[], object]) -> None:
        """An error is shown until the user's next action, in this window alone."""
        self._complaint, self._next_texts = "", 0.0
        self._caught(action)
        self.plots.touch()

    def tell(self, text: str) -> None:
        self._told = text, time.monotonic() + _TOLD_FOR

    def send(self, command: Command) -> Future[str]:
        self._dismissed = ""
        return self._hub.send(command)

    def _configure(self, **changes: Any) -> None:
        self.send(Configure(changes))

    def _run(self, name: str) -> None:
        self.guarded(self._actions[name].do)

    def add_action(self, name: str, action: Action) -> None:
        self._actions[name] = action
        fill_menu(self._menu, {name: action}, self._run)

    def keyPressEvent(self, event: Any) -> None:
        if name := next((n for n, action in self._actions.items() if action.is_for(event)), None):
            self._run(name)
        elif event.key() == Qt.Key_Escape:
            self._dismissed, self._told = self._hub.notice, ("", 0.0)
            self.guarded(self.help.hide)
        else:
            super().keyPressEvent(event)

    def auto_range(self) -> None:
        glance = self.plots.shown
        self._range_wanted = not (glance and glance.traces.spectra)
        if glance and not self._range_wanted:
            self.scale.fit(glance)

    def reset(self) -> None:
        self.send(Reset())
        for pane in self.plots.panes:
            pane.closer.start_again()

    def _show_trigger(self, shown: bool) -> None:
        self._show_panel(self.trigger_panel, shown)

    def _find(self, wanted: bool) -> None:
        if wanted != self.wishes.looks.show_signals:
            self.wishes.change(show_signals=wanted)

    def _show_panel(self, panel: Any, shown: bool) -> None:
        if panel:
            panel.setVisible(shown)
        self._side.setVisible(not all(each.isHidden() for each in self._panels))

    @property
    def is_busy(self) -> bool:
        return self.plots.is_busy or bool(self.signal_panel and self.signal_panel.is_busy)

    def toggle_help(self) -> None:
        self.help.adjustSize()
        self.help.move(self.rect().center() - self.help.rect().center())
        self.help.setVisible(not self.help.isVisible())
        self.help.raise_()

    # Files

    def ask(self, name: str, save: Callable[[str], object]) -> None:
        if path := QtWidgets.QFileDialog.getSaveFileName(self, "Save", name)[0]:
            # The dialog has not asked about replacing a file of the longer name.
            longer = Path(path + Path(name).suffix)
            save(
                path if Path(path).suffix or Path(path).exists() or longer.exists() else str(longer)
            )

    def save_png(self, path: PathLike) -> None:
        saving.save_png(self, path)

    def export_csv(self, path: PathLike) -> None:
        """The traces as shown, one line a bin."""
        saving.export_csv(self.plots.shown, self.plots.traces, path)

    @property
    def knows_rate(self) -> bool:
        """Not if it is a stand-in, or a label that the stream does not keep to."""
        return self._units.has_rate and self.plots.time.age_of_second == 1

    def finish_saving(self) -> None:
        """Waits for samples that are being saved, and raises if that fails."""
        if self._saving:
            self._saving.result()

    def ask_for_sigmf(self) -> None:
        self.pause_button.setChecked(True)  # Or the samples would be gone before it has a name.
        self.ask("selection.sigmf-meta", self.save_sigmf)

    def save_sigmf(self, path: PathLike) -> Future[str]:
        """The samples of the selection, or else of the time shown, in the background."""
        plots, shown = self.plots, self.plots.time
        if not (lens := plots.main.closer.lens):
            raise InputError(self._hub.no_lens)
        in_view = (shown.end - shown.span, shown.end), plots.main.freq_range
        self._saving = lens.save(path, *(plots.selection.area or in_view), self.knows_rate)
        self.tell("saving\u2026")
        return self._saving
