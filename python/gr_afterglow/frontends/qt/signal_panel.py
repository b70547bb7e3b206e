"""The list of the detector's signals. It searches only while it is shown."""

from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

from PyQt5 import QtWidgets

from gr_afterglow.core.settings.detector import Detecting
from gr_afterglow.live.spotter import Search, Spot, Spotted, Spotter
from gr_afterglow.live.sweep_spotter import SweepSpotter

from .controls import number
from .fields import Control, Field, form_of
from .look import Units, label, side_list
from .signal_boxes import Area, SignalBoxes

if TYPE_CHECKING:
    from .widget import SpectrumWidget

_LISTED = 200
_REPORTED_AFTER, _SEARCHED_AGAIN = 0.25, 10.0
# A click shows this many times a signal's width and duration.
_AROUND = 3


class SignalPanel(QtWidgets.QWidget):
    def __init__(
        self, spotter: Spotter | SweepSpotter | None, widget: "SpectrumWidget", units: Units
    ) -> None:
        super().__init__()
        self._spotter, self._widget, self._units = spotter, widget, units
        self._plots, self._time = widget.plots, widget.plots.time
        self._rules = Detecting(max_duration=_REPORTED_AFTER)
        self._search: Search | None = None
        self._looking: Future[Spotted] | None = None
        self._spotted, self._listed = Spotted(), list[Spot]()
        self._has_searched_all = False
        self._chosen: int | None = None
        self.boxes = {p: SignalBoxes(p.waterfall) for p in (widget.plots.main, widget.plots.zoom)}

        controls = self._controls()
        self.fields = {name: Field(each, widget.guarded, False) for name, each in controls.items()}
        self.state, self.signals = label(faint=True), side_list()
        self.state.setWordWrap(True)
        self.signals.itemPressed.connect(lambda item: widget.guarded(lambda: self._go_to(item)))
        layout = QtWidgets.QVBoxLayout(self, spacing=4)
        layout.setContentsMargins(0, 2, 0, 2)
        layout.addLayout(form_of(self.fields, controls))
        layout.addWidget(self.state)
        layout.addWidget(self.signals, 1)

    def _controls(self) -> dict[str, Control]:
        units, time = self._units, self._time
        return {
            "snr_db": Control(
                "Least SNR",
                "Weaker signals are left out",
                lambda: f"{self._rules.snr_db:g} dB",
                lambda text: self._change(snr_db=number(text, "dB")),
                widest="-18 dB",
            ),
            "merge_time": Control(
                "Merge time",
                "A signal goes on through gaps this long",
                lambda: units.duration(self._rules.merge_time * time.age_of_second),
                lambda text: self._change(
                    merge_time=units.seconds(number(text, "s")) / time.age_of_second
                ),
                widest="888 ms",
            ),
            "merge_hz": Control(
                "Merge width",
                "Parts that are no further apart than this are one signal",
                lambda: units.width(self._rules.merge_hz),
                lambda text: self._change(merge_hz=units.hertz(number(text))),
                widest="888 kHz",
            ),
        }

    def _change(self, **changes: float) -> None:
        """Searches again, from where it began or some seconds ago."""
        self._rules = self._rules.replace(**changes)
        if self._search:
            self._begin(max(self._search.begin, self._time.now - _SEARCHED_AGAIN))

    def _begin(self, begin: float) -> None:
        self._search, self._chosen, self._has_searched_all = Search(self._rules, begin), None, False
        self._looking = None

    @property
    def is_busy(self) -> bool:
        return self.isVisible() and not self._has_searched_all

    def close_spotter(self) -> None:
        if self._spotter:
            self._spotter.close()

    def look(self) -> None:
        """Takes what has been found, and asks for more."""
        time, is_shown = self._time, self._widget.wishes.looks.show_signals
        if self._looking and not self._looking.done():
            return
        if self._looking and self._search:
            before, self._spotted = self._spotted, self._looking.result()
            self._plots.stale |= before != self._spotted
            self._has_searched_all = time.is_still and before == self._spotted
        self._looking, begin = None, max(time.end - time.span, time.history.span[0])
        if not is_shown or not time.now:
            self._plots.stale |= bool(self._spotted.spots)
            self._search, self._spotted = None, Spotted()
            return
        if self._search is None or (time.is_still and begin < self._search.begin - time.span / 8):
            self._begin(begin)
        assert self._search and self._spotter
        self._looking = self._spotter.look(self._search, time.is_still)

    def _end_of(self, spot: Spot) -> float:
        end = spot.signal.time + spot.signal.duration
        return max(end, self._spotted.reached) if spot.is_open else end

    def _area(self, spot: Spot) -> Area:
        ages = self._time.age_of(spot.signal.time), self._time.age_of(self._end_of(spot))
        return ages, (spot.signal.freq_low, spot.signal.freq_high)

    def draw(self) -> None:
        time = self._time
        shown = [
            spot
            for spot in self._spotted.spots
            if spot.signal.time < time.end and self._end_of(spot) > time.end - time.span
        ]
        chosen = [self._area(spot) for spot in shown if spot.signal.number == self._chosen]
        for pane in self._plots.panes:
            self.boxes[pane].show_areas([self._area(spot) for spot in shown], chosen)

    def refresh(self) -> None:
        spotted = self._spotted
        for field in self.fields.values():
            field.refresh()
        spots = [spot for spot in spotted.spots if spot.signal.time < self._time.now]
        # What is still on comes first, and then the newest.
        listed = sorted(spots, key=lambda spot: (spot.is_open, spot.signal.time))[::-1][:_LISTED]
        if listed != self._listed:
            self._listed, place = listed, self.signals.verticalScrollBar().value()
            self.signals.clear()
            self.signals.addItems(map(self._text, listed))
            numbers = [spot.signal.number for spot in listed]
            if self._chosen in numbers:
                self.signals.setCurrentRow(numbers.index(self._chosen))
            self.signals.verticalScrollBar().setValue(place)
        self.state.setText(self._state(len(spots)))

    def _state(self, count: int) -> str:
        spotted, state = self._spotted, "1 signal" if count == 1 else f"{count} signals"
        if not spotted.reached or spotted.has_more:
            state += ", searching"
        if spotted.missed > 1e-3 * self._time.span:
            missed = self._units.duration(float(f"{spotted.missed * self._time.age_of_second:.3g}"))
            state += f"; {missed} not searched, since its samples were not kept"
        return spotted.lack or state

    def _text(self, spot: Spot) -> str:
        signal, units, second = spot.signal, self._units, self._time.age_of_second
        when = signal.time + spot.to_true_time if second == 1 else signal.time * second
        duration = units.duration(float(f"{signal.duration * second:.3g}"))
        lasts = "ongoing" if spot.is_open else duration + "+" * signal.ongoing
        width = units.width(float(f"{signal.bandwidth_hz:.3g}"))
        return (
            f"{units.freq(signal.center_freq, signal.bandwidth_hz / 20)}   "
            f"{'DC' if signal.dc else width}   {signal.power_db:.1f} dB\n"
            f"{units.moment(when)}   {lasts}   SNR {signal.snr_db:.0f} dB"
        )

    def _go_to(self, item: Any) -> None:
        spot = self._listed[self.signals.row(item)]
        signal, self._chosen = spot.signal, spot.signal.number
        self._widget.pause_button.setChecked(True)
        end = min(self._end_of(spot), self._time.now)
        margin, half = (end - signal.time) * (_AROUND - 1) / 2, signal.bandwidth_hz * _AROUND / 2
        if self._plots.glance:  # A line is shown with some of its surroundings.
            half = max(half, 16 * self._plots.glance.settings.axis.bin_hz)
        freq = signal.center_freq - half, signal.center_freq + half
        begin = max(signal.time - margin, self._search.begin if self._search else 0)
        self._widget.navigation.show_area((begin, min(end + margin, self._time.now)), freq)
