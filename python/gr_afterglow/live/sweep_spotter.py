"""Finds the signals in kept sweeps, on a thread of its own."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

from gr_afterglow.core.errors import reported
from gr_afterglow.engine.sweep.tracking import Tracker
from gr_afterglow.results.passes import Pass

from .spotter import Search, Spot, Spotted

_MOST_LEVELS_A_LOOK, _MOST_KEPT = 2**18, 2000


@dataclass(frozen=True)
class KeptPass:
    whole: Pass
    end: float
    """On the waterfall's clock."""
    to_true_time: float


class SweepSpotter:
    """It serves a window as a `Spotter` does."""

    def __init__(self, kept: deque[KeptPass]) -> None:
        self._kept, self._thread = kept, ThreadPoolExecutor(1, "afterglow-spotter")
        self._search: Search | None = None

    def close(self) -> None:
        self._thread.shutdown(wait=False)

    def look(self, search: Search, is_still: bool) -> "Future[Spotted]":
        return self._thread.submit(self._attempt, search)

    def _attempt(self, search: Search) -> Spotted:
        if search is not self._search:
            self._search, self._tracker = search, Tracker(search.rules)
            self._reached, self._missed, self._spots = search.begin, 0.0, dict[int, Spot]()
        try:
            has_more, lack = self._look(), ""
        except Exception as error:
            has_more, lack = False, reported(error)
        return Spotted(tuple(self._spots.values()), self._reached, self._missed, has_more, lack)

    def _look(self) -> bool:
        """Returns whether more sweeps are waiting."""
        room, kept, spots = _MOST_LEVELS_A_LOOK, self._kept.copy(), self._spots
        if kept and (gone := kept[0].whole.begin - kept[0].to_true_time - self._reached) > 1e-3:
            self._missed += gone
        for each in (each for each in kept if each.end > self._reached):
            if room <= 0:
                return True
            for signal in self._tracker.add(each.whole) + self._tracker.open:
                timed = replace(signal, time=signal.time - each.to_true_time)
                spots[signal.number] = Spot(timed, each.to_true_time, signal.ongoing)
            for number in [n for n, spot in spots.items() if not spot.is_open][:-_MOST_KEPT]:
                del spots[number]
            room, self._reached = room - each.whole.settings.bins, each.end
        return False
