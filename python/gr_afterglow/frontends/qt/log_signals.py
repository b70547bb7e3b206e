"""The list of a log's signals, of the time and band in view."""

from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

from gr_afterglow.live.log_hub import LogHub
from gr_afterglow.live.log_words import counted
from gr_afterglow.live.spotter import Spot, Spotted

from .fields import Control
from .look import Units
from .signal_panel import SignalPanel

if TYPE_CHECKING:
    from .widget import SpectrumWidget


class LogSignals(SignalPanel):
    def __init__(self, hub: LogHub, widget: "SpectrumWidget", units: Units) -> None:
        super().__init__(None, widget, units)
        self._hub = hub
        self._asked: object = None
        self._coming: Future[list[Any]] | None = None

    def _controls(self) -> dict[str, Control]:
        """The rules were those of the run that wrote the log."""
        return {}

    @property
    def is_busy(self) -> bool:
        return self._coming is not None

    @property
    def _view(self) -> tuple[tuple[float, float], tuple[float, float]]:
        return (self._time.end - self._time.span, self._time.end), self._plots.main.freq_range

    def look(self) -> None:
        if self._coming and self._coming.done():
            came, self._coming, self._plots.stale = self._coming, None, True
            self._spotted = Spotted(tuple(Spot(signal, 0.0, False) for signal in came.result()))
        if not self._widget.wishes.looks.show_signals:
            self._plots.stale |= bool(self._spotted.spots)
            self._asked, self._spotted = None, Spotted()
        elif self._view != self._asked and not self._coming:
            self._asked, self._coming = self._view, self._hub.signals(*self._view)

    def _state(self, count: int) -> str:
        listed = f"; the latest {len(self._listed)} are listed" * (count > len(self._listed))
        return counted(count, "signal") + listed

    def _text(self, spot: Spot) -> str:
        return super()._text(spot).replace("UTC   ", "UTC\n")

    def _go_to(self, item: Any) -> None:
        super()._go_to(item)
        self._asked = self._view  # The list stays, so that the next can be chosen.
