"""What one viewer has not yet taken. A slow viewer gets it merged, and holds up nobody."""

import threading
from collections import deque

from gr_afterglow.results.events import Event
from gr_afterglow.results.glance import Glance

from .rows import Rows, by_tuning, joined

_MOST_WAITING_ROWS = 4096
_MOST_WAITING_VALUES = 2**23
_MOST_WAITING_TUNINGS = 4096

TimedEvent = tuple[Event, float]
"""With its time on the waterfall's clock."""


class Subscription:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._rows: list[Rows] = []
        self._count = self._count_when_thinned = 0
        self._events: deque[TimedEvent] = deque(maxlen=1000)
        self._glance: Glance | None = None
        self.row_seconds: float | None = None
        """The longest rows that the viewer would like. With None, frames will do."""

    @property
    def is_empty(self) -> bool:
        return not (self._rows or self._events or self._glance)

    def take(self) -> tuple[list[Rows], list[TimedEvent]]:
        with self._lock:
            taken = list(self._rows), list(self._events)
            self._rows.clear()
            self._count = self._count_when_thinned = 0
            self._events.clear()
            return taken

    def take_glance(self) -> Glance | None:
        with self._lock:
            glance, self._glance = self._glance, None
            return glance

    def add_glance(self, glance: Glance) -> None:
        with self._lock:
            self._glance = glance.after(self._glance)

    def add_events(self, events: list[TimedEvent]) -> None:
        with self._lock:
            self._events.extend(events)

    def add_rows(self, rows: Rows) -> None:
        with self._lock:
            self._rows.append(rows)
            self._count += len(rows.db)
            most = min(_MOST_WAITING_ROWS, _MOST_WAITING_VALUES // rows.db.shape[1])
            # Rows that would not merge are not tried again at once, or that would be quadratic.
            if self._count > max(most, self._count_when_thinned * 3 // 2):
                self._thin(most)

    def _thin(self, most: int) -> None:
        """Rows merge by max, so that no signal is lost."""
        rows = [joined(run).halved() for run in _unbroken_runs(self._rows)]
        if _count(rows) > most:  # The radio hops, so each tuning's visits merge.
            rows = sorted((each.halved() for each in by_tuning(rows)), key=lambda r: r.ends[-1])
        self._rows = rows[-_MOST_WAITING_TUNINGS:]
        self._count = self._count_when_thinned = _count(self._rows)


def _count(rows: list[Rows]) -> int:
    return sum(len(each.db) for each in rows)


def _unbroken_runs(waiting: list[Rows]) -> list[list[Rows]]:
    runs: list[list[Rows]] = []
    for rows in waiting:
        last = runs[-1][-1] if runs else None
        unbroken = last and rows.begins[0] - last.ends[-1] < last.ends[-1] - last.begins[-1]
        if last and unbroken and rows.tuning == last.tuning:
            runs[-1].append(rows)
        else:
            runs.append([rows])
    return runs
