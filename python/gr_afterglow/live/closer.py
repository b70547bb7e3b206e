"""Decides when a pane is drawn from samples that are analysed again, and keeps the result."""

import time
from concurrent.futures import Future
from dataclasses import replace

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.display import FLOOR_DB
from gr_afterglow.results.frames import Traces
from gr_afterglow.results.glance import Glance

from .focus import Sight
from .history import History
from .lens import Closeup, Lens, is_same_look

# While the wheel turns, each sight is gone before it could be analysed.
_WAIT = 0.12
_MOST_POINTS = 2**14


class Closer:
    def __init__(self, lens: Lens | None, no_lens: str, most_rows: int) -> None:
        self.lens, self._no_lens, self._most_rows = lens, no_lens, most_rows
        self._wanted: tuple[Sight, Settings] | None = None
        self._since, self._asked_until = 0.0, -np.inf
        self._coming: Future[Closeup] | None = None
        self._is_outdated = False
        self.history: History | None = None
        self.glance: Glance | None = None
        """It stays while the next is on its way, so that the spectrum does not flicker."""
        self.power: Array = np.zeros((0, 2))
        self.lack, self.is_retuned = "", False

    @property
    def is_busy(self) -> bool:
        return bool(self._wanted and self.lens and (self._coming or self._asked_until < 0))

    @property
    def is_building(self) -> bool:
        return bool(self.lens and self.lens.is_building)

    def start_again(self) -> None:
        self._wanted, self._is_outdated, self._asked_until = None, True, -np.inf
        self.history, self.power, self.lack = None, np.zeros((0, 2)), ""
        if self.lens:
            self.lens.give_up()

    def close(self) -> None:
        self.start_again()
        if self.lens:
            self.lens.close()
        self.lens = self.glance = self._coming = None

    def update(self, sight: Sight | None, settings: Settings, now: float) -> bool:
        """Returns whether there is something new to draw."""
        if sight is None:
            if has_ended := self._wanted is not None:
                self.start_again()
            self.glance = None
            return has_ended
        if is_new := not (self._wanted and is_same_look(self._wanted, (sight, settings))):
            self.start_again()
            self._since, self.lack = time.monotonic(), "" if self.lens else self._no_lens
        self._wanted = sight, settings
        if self._coming and self._coming.done():
            if not self._is_outdated:
                is_new = self._take(self._coming.result())
            self._coming = None
        is_due = self._asked_until < (now if sight.end is None else 0)
        if self.lens and is_due and not self._coming and time.monotonic() - self._since > _WAIT:
            self._coming = self.lens.look(sight, settings, now)
            self._asked_until, self._is_outdated = now, False
        return is_new

    def _take(self, closeup: Closeup) -> bool:
        self.lack = closeup.lack
        if closeup.lack:
            self.history = self.glance = None
            return True
        self.history = self.history or History(self._most_rows)
        for rows in closeup.rows:
            self.history.add(rows)
        self.power = np.concatenate([self.power[-_MOST_POINTS:], *closeup.power])
        self.glance, self.is_retuned = closeup.glance, closeup.is_retuned
        return True


def glance_of_rows(history: History, sight: Sight, end: float, like: Glance) -> Glance:
    """For a time whose samples are gone: the max of its rows, as the hold, and nothing else."""
    settings = like.settings
    shown = history.render(settings.axis.edges_hz, (end - sight.seconds, end), (1, settings.bins))
    most, unknown = np.maximum(shown[0], FLOOR_DB), np.full(settings.bins, np.nan, np.float32)
    known = {"max_db": most, "hold_db": most}
    others = dict.fromkeys(("min_db", "mean_db", "live_db"), unknown)
    traces = Traces(spectra=1, bad_spectra=0, **known, **others)
    return replace(like, traces=traces, shades=np.zeros_like(like.shades))
