"""Everything that a key does. The menu, the help and gr-fosphor's actions come from this list."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from PyQt5 import QtGui, QtWidgets
from PyQt5.QtCore import Qt

from gr_afterglow.core.errors import InputError
from gr_afterglow.live.status import Status

if TYPE_CHECKING:
    from .widget import SpectrumWidget

MOUSE_HELP = """\
wheel, drag          zoom and pan in frequency
Ctrl+wheel           zoom the waterfall in time
drag it up           scroll back in time
click                marker on the nearest peak
Shift+click          one more marker
right drag           on the spectrum: measure a band
                     on the waterfall: select
double click         {}
space, PgDn, +, -    pause, then look closer
arrows, o            levels; fit them
\u2630                    every action, with its key"""


def mouse_help(status: Status) -> str:
    if status.sweep:
        can_stop = status.sweep.shortest_event is not None
        return MOUSE_HELP.format("stop there; Esc returns" if can_stop else "nothing")
    tunes = "tune there\ndrag the whole band  tune by so much"
    return MOUSE_HELP.format(tunes if status.radio else "publish the frequency")


@dataclass(frozen=True)
class Action:
    menu: str
    text: str
    keys: str
    """As Qt writes them, with spaces between alternatives."""
    do: Callable[[], object]

    def is_for(self, event: Any) -> bool:
        """Shift counts only with a letter, since a layout may need it to reach a sign."""
        modifiers = int(event.modifiers()) & ~int(Qt.KeypadModifier)
        if not Qt.Key_A <= event.key() <= Qt.Key_Z:
            modifiers &= ~int(Qt.ShiftModifier)
        return any(QtGui.QKeySequence(k)[0] == modifiers | event.key() for k in self.keys.split())


def actions_of(widget: "SpectrumWidget") -> dict[str, Action]:
    plots, go, scale, wishes = widget.plots, widget.navigation, widget.scale, widget.wishes

    def mark(next_lower: bool, another: bool = False) -> None:
        if plots.shown and (traces := plots.traces.shown(plots.traces.of(plots.shown))):
            plots.markers.to_peak(plots.shown.settings, traces, next_lower, another)

    def clear() -> None:
        plots.markers.clear()
        plots.band.clear()
        plots.selection.area = None

    def keep_reference() -> None:
        active = plots.markers.active
        name = active.trace if active and active.trace != "reference" else plots.traces.usual
        if not (plots.shown and name in plots.traces.of(plots.shown)):
            raise InputError(f"there is no {name} trace to keep")
        plots.traces.keep(plots.shown, name)
        widget.trace_buttons["reference"].setChecked(True)
        widget.trace_buttons["reference"].show()

    def scale_intensity(factor: float) -> None:
        wishes.change(intensity=min(max(wishes.looks.intensity * factor, 0.1), 10))

    def equalise() -> None:
        plots.equalized = not plots.equalized

    def show_everything() -> None:
        go.show_all()
        go.show_first_span()

    def load_band_plan() -> None:
        ask = QtWidgets.QFileDialog.getOpenFileName
        if path := ask(widget, "Load a band plan", "", "CSV (*.csv);;All (*)")[0]:
            wishes.change(band_plan=path)

    def toggle_controls() -> None:
        wishes.change(controls=not wishes.looks.controls)

    def toggle_power() -> None:
        plots.show_power(not plots.shows_power)

    # As in gr-fosphor, the trace moves the way of the arrow.
    table: dict[str, dict[str, tuple[str, str, Callable[[], object]]]] = {
        "": {
            "pause": ("Pause", "Space", widget.pause_button.toggle),
            "reset": ("Reset", "R", widget.reset),
            "trigger": ("Trigger panel", "T", widget.trigger_button.toggle),
            "signals": ("Find signals", "F", widget.signals_button.toggle),
            "power": ("Power against time", "P", toggle_power),
            "controls": ("Show or hide the controls", "B", toggle_controls),
            "band_plan": ("Load a band plan\u2026", "", load_band_plan),
            "help": ("Help", "?", widget.toggle_help),
        },
        "Levels": {
            "fit": ("Fit the range", "O", widget.auto_range),
            "lower_reference": ("Trace up", "Up", partial(scale.step_reference, -1)),
            "raise_reference": ("Trace down", "Down", partial(scale.step_reference, 1)),
            "less_range": ("Less range", "Left", partial(scale.step_range, False)),
            "more_range": ("More range", "Right", partial(scale.step_range, True)),
            "brighter": ("More intensity", "I", partial(scale_intensity, 2**0.5)),
            "dimmer": ("Less intensity", "U", partial(scale_intensity, 2**-0.5)),
            "equalise": ("Equalise the waterfall", "H", equalise),
        },
        "Time": {
            "shorter": ("Shorter span", "+ =", partial(go.scale_time, 0.5)),
            "longer": ("Longer span", "-", partial(go.scale_time, 2)),
            "back": ("Scroll back", "PgDown", partial(go.scroll, 0.5)),
            "forward": ("Scroll forward", "PgUp", partial(go.scroll, -0.5)),
            "more_spectrum": ("More spectrum", "Q", partial(plots.move_split, 0.05)),
            "more_waterfall": ("More waterfall", "E", partial(plots.move_split, -0.05)),
        },
        "Zoom": {
            "show_all": ("Show the whole band", "Home", go.show_all),
            "show_first": ("Back to the first view", "Backspace", show_everything),
            "show_selection": ("Zoom to the selection", "Return Enter", go.show_selection),
            "zoom_pane": ("Zoom pane", "Z", plots.toggle_zoom),
            "zoom_left": ("Move it left", "A", partial(plots.steer_zoom, -0.125, 1)),
            "zoom_right": ("Move it right", "D", partial(plots.steer_zoom, 0.125, 1)),
            "narrow_zoom": ("Narrow it", "S", partial(plots.steer_zoom, 0, 0.5)),
            "widen_zoom": ("Widen it", "W", partial(plots.steer_zoom, 0, 2)),
        },
        "Markers": {
            "peak": ("To the strongest peak", "M", partial(mark, False)),
            "next_peak": ("To the next peak", "N", partial(mark, True)),
            "another": ("One more, on the next peak", "Shift+N", partial(mark, True, True)),
            "clear": ("Clear markers, band and selection", "C", clear),
        },
        "Traces": {
            **{
                name: (name.capitalize(), str(number), made.toggle)
                for number, (name, made) in enumerate(widget.trace_buttons.items(), 1)
            },
            "keep_reference": ("Keep as the reference", "K", keep_reference),
        },
        "Save": {
            "png": (
                "Picture\u2026",
                "Ctrl+S",
                partial(widget.ask, "afterglow.png", widget.save_png),
            ),
            "csv": ("Traces\u2026", "Ctrl+E", partial(widget.ask, "traces.csv", widget.export_csv)),
            "sigmf": ("Samples of the selection\u2026", "Ctrl+Shift+S", widget.ask_for_sigmf),
        },
    }
    return {
        name: Action(menu, *parts) for menu, rows in table.items() for name, parts in rows.items()
    }


def fill_menu(menu: Any, actions: dict[str, Action], run: Callable[[str], None]) -> None:
    menus = {"": menu}
    for name, action in actions.items():
        if action.menu not in menus:
            menus[action.menu] = menu.addMenu(action.menu)
        key = action.keys.partition(" ")[0]
        menus[action.menu].addAction(f"{action.text}\t{key}", partial(run, name))
