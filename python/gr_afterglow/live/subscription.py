"""What one viewer has not yet taken. A slow viewer gets it merged, and holds up nobody."""

import threading
from collections import deque

from gr_afterglow.results.events import Event
from gr_afterglow.results.glance import Glance

from .history import Rows

_MOST_WAITING_ROWS = 512
_MOST_WAITING_VALUES = 2**23

TimedEvent = tuple[Event, float]
"""With its time on the waterfall's clock."""


class Subscription:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._rows: deque[Rows] = deque(maxlen=4096)
        self._events: deque[TimedEvent] = deque(maxlen=1000)
        self._glance: Glance | None = None

    @property
    def is_empty(self) -> bool:
        return not (self._rows or self._events or self._glance)

    def take(self) -> tuple[list[Rows], list[TimedEvent]]:
        with self._lock:
            taken = list(self._rows), list(self._events)
            self._rows.clear()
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
            most = min(_MOST_WAITING_ROWS, _MOST_WAITING_VALUES // rows.db.shape[1])
            if sum(len(each.db) for each in self._rows) > most:
                self._thin()

    def _thin(self) -> None:
        """Neighbouring rows merge by max, so that none is lost."""
        runs: list[list[Rows]] = []
        for rows in self._rows:
            last = runs[-1][-1] if runs else None
            unbroken = last and rows.begins[0] - last.ends[-1] < last.ends[-1] - last.begins[-1]
            if last and unbroken and rows.continues(last):
                runs[-1].append(rows)
            else:
                runs.append([rows])
        self._rows.clear()
        self._rows.extend(run[0].joined(*run[1:]).halved() for run in runs)
