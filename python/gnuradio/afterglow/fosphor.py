"""gr-fosphor's two sinks, so that a script changes only its import.

As there, the span is only a label, and tags are ignored.
"""

from typing import Any

from gr_afterglow.core.errors import SettingsError

from ._qt_sink import qt_sink

__all__ = ["base_sink_c", "glfw_sink_c", "qt_sink_c"]

# The window's actions, in the order of gr-fosphor's numbers.
_ACTIONS = (
    "more_range",
    "less_range",
    "raise_reference",
    "lower_reference",
    "zoom_pane",
    "widen_zoom",
    "narrow_zoom",
    "zoom_right",
    "zoom_left",
    "more_spectrum",
    "more_waterfall",
    "pause",
)


class base_sink_c(qt_sink):
    """What the two sinks share, the constants of the actions among it."""

    DB_PER_DIV_UP, DB_PER_DIV_DOWN, REF_UP, REF_DOWN = range(4)
    ZOOM_TOGGLE, ZOOM_WIDTH_UP, ZOOM_WIDTH_DOWN, ZOOM_CENTER_UP, ZOOM_CENTER_DOWN = range(4, 9)
    RATIO_UP, RATIO_DOWN, FREEZE_TOGGLE = range(9, 12)

    def __init__(self, own_window: bool) -> None:
        super().__init__(1.0, span_is_label=True, follow_tags=False, own_window=own_window)

    def execute_ui_action(self, action: int) -> None:
        """Does what the key for that action does. Any thread may call it."""
        if action not in range(len(_ACTIONS)):
            raise SettingsError(f"action must be one of the class's constants, not {action!r}")
        self.widget.wishes.actions.append(_ACTIONS[int(action)])


class qt_sink_c(base_sink_c):
    """A widget to put in a layout, by way of `pyqwidget()`."""

    def __init__(self, parent: Any = None) -> None:
        super().__init__(own_window=False)
        if parent is not None:
            self.widget.setParent(parent)


class glfw_sink_c(base_sink_c):
    """Opens a window of its own, also in a program that does not use Qt."""

    def __init__(self) -> None:
        super().__init__(own_window=True)
