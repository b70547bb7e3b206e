"""What the logs of a stream and of a sweep share."""

import time
from collections.abc import Callable, Iterable

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.logs import Logging
from gr_afterglow.log.lists import Gap
from gr_afterglow.log.writer import LogWriter, losses_in_words
from gr_afterglow.results.losses import Losses
from gr_afterglow.results.signals import Signal

from .captures import CaptureRing
from .densities import Densities

_RENEWED_EVERY = 0.5
# Less than these is no gap by itself: a window that was left unfinished, or a radio that settles.
_SHORTEST_STOP, _SHORTEST_PAUSE = 0.1, 1.0


class Logger:
    """The constructor refuses a log that cannot be written. Only `open` holds it."""

    def __init__(
        self, wanted: Logging, bins: int, source: str, say: Callable[[str], None], patient: bool
    ) -> None:
        self.writer = LogWriter(wanted, bins, say, patient)
        self.writer.open()
        self.writer.close()
        self.captures = CaptureRing(self.writer, patient)
        self._densities, self._source = Densities(self.writer), source
        self._saves_captures = self.is_open = self._has_begun = False
        self._end: float | None = None
        self.span: tuple[float, float] | None = None
        """Of the signal that has come."""
        self._losses, self._renewed_at = Losses(), 0.0

    def open(self) -> None:
        writer = self.writer
        writer.open()
        try:
            taken = self.captures.open(writer.budget // 2)
        except OSError as error:
            writer.close()
            raise InputError(f"cannot use the captures of {writer.folder}: {error}") from error
        writer.start(self._source, writer.budget // 2 if self._saves_captures else taken)
        self._end, self._has_begun, self.is_open = writer.end, False, True

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            self.captures.drain()
            self.writer.close()

    def check(self, settings: Settings) -> None:
        self.writer.check_bins(settings.bins)

    @property
    def has_lost(self) -> bool:
        return any(name.startswith("lost_") for name in +self.writer.losses)

    def troubles(self) -> list[str]:
        """For a status line."""
        now = [f"the log cannot be written: {self.writer.trouble}"] * bool(self.writer.trouble)
        own = dict(self.writer.losses) | {"bad_spectra": 0}  # The stream's status has those.
        return now + [f"log: {each}" for each in losses_in_words(own)]

    def _note_span(self, begin: float, end: float, losses: Losses) -> None:
        """Of signal that has come, and all that the stream has lost by then."""
        new, before = losses - self._losses, begin if self._end is None else min(self._end, begin)
        if not self._has_begun:
            if begin - before > _SHORTEST_STOP:
                self.writer.add_entries([Gap(before, begin - before, 0, "stopped")])
        elif new.gaps or new.lost_samples or begin - before > _SHORTEST_PAUSE:
            self.writer.add_entries([Gap(before, begin - before, new.lost_samples, "lost")])
        if self._end and self._end - begin > _SHORTEST_PAUSE:
            self.writer.say("the time goes back: what is logged twice has its signals listed twice")
        self._end, self._losses, self._has_begun = end, losses, True
        self.span = self.span[0] if self.span else begin, end
        self._densities.note(begin, end)

    def _renew(self, ongoing: Callable[[], Iterable[Signal]]) -> None:
        """Or a carrier of hours would stand as one second long until it ends."""
        if time.monotonic() - self._renewed_at > _RENEWED_EVERY and self.writer.keeps_up:
            self._renewed_at = time.monotonic()
            self.writer.add_entries(ongoing())
