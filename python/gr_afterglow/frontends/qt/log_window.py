"""The window of a log: what differs from that of a stream."""

from dataclasses import replace
from functools import partial

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.viewing import Looks
from gr_afterglow.core.units import printable
from gr_afterglow.live import log_words
from gr_afterglow.live.log_hub import LogHub
from gr_afterglow.live.log_looking import LogLooking
from gr_afterglow.live.log_time import LogTime
from gr_afterglow.live.scale import Scale
from gr_afterglow.live.status import Status
from gr_afterglow.live.wishes import Wishes

from . import controls
from .actions import MOUSE_HELP, Action
from .log_signals import LogSignals
from .log_units import LogUnits
from .look import Units, button
from .navigation import Navigation
from .plots import LEAST_BINS, Plots
from .toolbar import Toolbar
from .traces import LogTraces
from .widget import SpectrumWidget

_NEEDING_SAMPLES = ("reset", "trigger", "power", "sigmf")


class LogPlots(Plots):
    time: LogTime

    def __init__(self, hub: LogHub, wishes: Wishes, scale: Scale, units: Units) -> None:
        self._hub, time = hub, LogTime(hub)
        lookings = [LogLooking(hub, time, scale) for _ in range(2)]
        super().__init__(time, lookings, LogTraces(), wishes, scale, units)
        self.looking, self.markers.knows_window = lookings[0], False

    def update_for(self, status: Status) -> None:
        self.time.adopt(None, status)
        self._follow(settings := status.settings)
        for pane in self.panes:
            self.stale |= pane.looking.update(self._sight(pane), None, settings, settings, False)
        if (look := self.looking.look) and look.glance is not self.glance:
            self.glance, self.band.lack = look.glance, look.no_power
            self._events.clear()
            self._events.extend((event.peak_freq, event.time) for event in look.events[::-1])

    def _follow(self, tuning: Settings) -> None:
        """A new tuning widens a view of the whole band, and leaves a zoom where it is."""
        edges, old, bin_hz = self._hub.about.band, self.edges, tuning.axis.bin_hz
        for pane in (self.main, self.zoom) if edges != old else ():
            low, high = shown = pane.freq_range
            if old is None or high - low > old[1] - old[0] - bin_hz:
                shown = edges if old else self._hub.first_band
            for view in (pane.spectrum, pane.waterfall):
                view.setLimits(xMin=edges[0], xMax=edges[1], minXRange=bin_hz * LEAST_BINS)
            pane.spectrum.setXRange(*shown, padding=0)
        self.edges = edges


class LogNavigation(Navigation):
    _time: LogTime

    def show_centre(self, hz: float) -> str:
        if not ((edges := self._plots.edges) and edges[0] < hz < edges[1]):
            raise InputError(f"{self._units.freq(hz, 1)} is outside the log's band")
        return super().show_centre(hz)

    def show_seconds(self, span: float) -> None:
        self._time.choose(span)

    def show_first_span(self) -> None:
        self._time.choose(None)
        self._scroll_to(self._time.first_end)

    def show_area(self, time: tuple[float, float], freq: tuple[float, float]) -> None:
        """It may be briefer than the shortest span, and is then in the middle."""
        super().show_area(time, freq)
        self._scroll_to((sum(time) + self._time.span) / 2)


class LogWindow(SpectrumWidget):
    _hub: LogHub
    plots: LogPlots

    def __init__(self, hub: LogHub, looks: Looks) -> None:
        super().__init__(hub, looks, LogUnits())
        self.navigation.show_first_span()
        self.help.setText(MOUSE_HELP.format("nothing"))

    def _make_plots(self) -> tuple[Plots, Navigation]:
        plots = LogPlots(self._hub, self.wishes, self.scale, self._units)
        return plots, LogNavigation(plots, self.wishes, self._units, self.guarded)

    def _make_signal_panel(self) -> LogSignals:
        return LogSignals(self._hub, self, self._units)

    def _make_actions(self) -> dict[str, Action]:
        actions = super()._make_actions()
        return {name: each for name, each in actions.items() if name not in _NEEDING_SAMPLES}

    def _make_toolbar(self, units: Units, is_own: bool) -> Toolbar:
        every = controls.of_the_view(self.plots, self.navigation, units, self.tell)
        every["centre"] = replace(every["centre"], tip="The middle of the view")
        every |= controls.of_the_colours(self.scale, self.wishes)
        auto = button("Auto", "Fit the range (o)", partial(self._run, "fit"))
        buttons = [auto, self.pause_button, self.signals_button]
        return Toolbar(every, buttons, self._menu, self.guarded)

    def _look(self, status: Status) -> None:
        self._hub.ask_for_glance()
        if self._range_wanted:
            self.auto_range()

    def _show_status(self, status: Status) -> None:
        about, look = self._hub.about, self.plots.looking.look
        amiss, usual = (log_words.amiss_in(look), log_words.usual_in(look)) if look else ([], [])
        usual += (
            f"log of {log_words.span_in_words(*about.extent)}",
            *filter(None, [printable(about.source)]),
        )
        self.lines.show_parts(amiss + about.losses, usual, self.wishes.looks.controls)
