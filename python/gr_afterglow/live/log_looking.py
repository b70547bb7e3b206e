"""Keeps a pane supplied with what a log holds of its view."""

from concurrent.futures import Future

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.results.glance import Glance

from .closer import Closer
from .focus import Sight
from .history import NOTHING
from .log_hub import LogHub
from .log_look import LogLook
from .log_words import note_on
from .looking import Looking
from .scale import Scale
from .time_view import TimeView


class LogLooking(Looking):
    """The last look stays, at its own time and frequency, while the next is on its way."""

    def __init__(self, hub: LogHub, time: TimeView, scale: Scale) -> None:
        super().__init__(Closer(None, hub.no_lens, 1), time, scale)
        self._hub = hub
        self._asked: Sight | None = None
        self._coming: Future[LogLook] | None = None
        self.look: LogLook | None = None

    @property
    def is_busy(self) -> bool:
        return self._coming is not None

    def update(
        self, sight: Sight, span: float | None, shown: Settings, stream: Settings, power: bool
    ) -> bool:
        is_new = False
        if self._coming and self._coming.done():
            came, self._coming, self.look, is_new = self._coming, None, None, True
            self.look = came.result()
        if sight != self._asked and not self._coming:
            self._asked, self._coming = sight, self._hub.look(sight)
        return is_new

    def spectrum(self, sight: Sight, glance: Glance | None) -> tuple[Glance | None, str]:
        return (self.look.glance, note_on(self.look)) if self.look else (None, "")

    def waterfall(self, sight: Sight) -> Array:
        rows, limits = (self.look or self._time).history, self._scale.waterfall_limits
        return self._canvases[0].shades(rows, sight, self._time.end, limits)

    def level_at(self, freq_hz: float, clock: float) -> tuple[float, float] | None:
        found = self.look.history.at(freq_hz, clock) if self.look else None
        return found if found and found[0] > NOTHING / 2 else None
