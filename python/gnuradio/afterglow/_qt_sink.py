"""The qt_sink block."""

from typing import Any

from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import pop_group
from gr_afterglow.core.settings.following import Following
from gr_afterglow.core.settings.placement import Buffering, Placement
from gr_afterglow.core.settings.signatures import takes
from gr_afterglow.core.settings.trigger import TRIGGER_GROUPS, TriggerSettings
from gr_afterglow.core.settings.viewing import (
    WINDOW_LEVELS,
    Labelling,
    Looks,
    Replaying,
    Shedding,
    WaterfallRows,
)

from ._live_worker import LiveWorker
from ._qt_window import address_of_widget, changes_with_looks, open_window, pop_looks
from ._setters import with_setters
from ._trigger import TriggerBlock


@with_setters
class qt_sink(TriggerBlock):
    """The live window: persistence and traces above a waterfall.

    Input:
        IQ of `input_type`. Tags and the port `freq` are followed, as by `analyzer`.

    Output:
        A double click publishes the pair ("freq", Hz) on the port `freq`. A mask's events go
        to the port `event`, as from `trigger`.

    A setter that needs other kernels, such as `set_fft_size`, takes effect once those are built,
    since GRC calls it on the window's own thread.
    """

    @takes(
        Settings,
        Looks,
        WaterfallRows,
        Shedding,
        Replaying,
        Labelling,
        *TRIGGER_GROUPS,
        Following,
        Placement,
        Buffering,
    )
    def __init__(
        self, samp_rate: float = 1.0e6, *, levels: int = WINDOW_LEVELS, **settings: Any
    ) -> None:
        looks, buffering = pop_looks(settings), pop_group(Buffering, settings)
        wanted = TriggerSettings.pop_from(settings)
        keywords = {"samp_rate": samp_rate, "levels": levels, **settings}
        worker = LiveWorker("qt_sink", wanted, keywords)
        super().__init__(worker, buffering)
        self._hub = worker.hub
        self.widget = open_window(self, self._hub, looks)
        """A QWidget, to show or to put in a layout."""
        # Not through the worker: the widget can outlive it.
        self.widget.plots.frequency_picked.connect(worker.click.note)
        self._changes = changes_with_looks(
            worker.log, self.widget, self._hub, worker.configure, worker.configure_for_setters
        )

    @property
    def dropped(self) -> int:
        """Samples shed so far."""
        return self._hub.dropped

    def reset(self) -> None:
        self._attempt(self._engine.reset)
        self._hub.touch()

    def pyqwidget(self) -> int:
        """The widget's address, for `sip.wrapinstance`."""
        return address_of_widget(self.widget)

    qwidget = pyqwidget

    # gr-fosphor's names

    def set_fft_window(self, window: Any) -> bool:
        return self._changes.set("window", window)

    def set_frequency_range(self, center: float, span: float) -> bool:
        return self.configure(center_freq=center, samp_rate=span)

    def set_frequency_center(self, center: float) -> bool:
        return self._changes.set("center_freq", center)

    def set_frequency_span(self, span: float) -> bool:
        return self._changes.set("samp_rate", span)
