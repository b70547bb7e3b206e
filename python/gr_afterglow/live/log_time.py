"""The stretch of a log that a window shows."""

from gr_afterglow.log.overview import Span

from .log_hub import LogHub
from .status import Status
from .time_view import TimeView

# A log's finest rows are a quarter of this.
_SHORTEST_SPAN, _LONG_SPAN = 1.0, 1e6


class LogTime(TimeView):
    """Its clock is UTC, and so are its ages. Unless it is paused, it follows the log's end."""

    def __init__(self, hub: LogHub) -> None:
        super().__init__(1)
        self._hub, self._extent, self.freezes = hub, hub.about.extent, False
        self._chosen: float | None = None
        self._fit_span()

    @property
    def extent(self) -> Span:
        return self._extent

    @property
    def first_end(self) -> float:
        return self._hub.first_span(self._extent)[1]

    @property
    def is_still(self) -> bool:
        return True

    def age_of(self, clock: float) -> float:
        return clock

    def clock_of(self, age: float) -> float:
        return age

    def choose(self, span: float | None) -> None:
        """With None, the span that was asked for at the start, which grows with the log."""
        whole = self._extent[1] - self._extent[0]
        self._chosen = span and min(max(span, min(_SHORTEST_SPAN, whole)), _LONG_SPAN + whole)
        self._fit_span()

    def adopt(self, wanted: float | None, status: Status) -> None:
        if not self.is_paused:
            self._extent = self._hub.about.extent
        self._fit_span()

    def _fit_span(self) -> None:
        begin, end = self._hub.first_span(self._extent)
        # The budget may since have deleted all of that time.
        self.span = self._chosen or (end - begin if begin < end else self.span)
