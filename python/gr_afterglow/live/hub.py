"""Between a stream and its window. The stream's thread only ever leaves results here."""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from gr_afterglow.core.errors import AfterglowError
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.engine.trigger.excursions import Event
from gr_afterglow.engine.trigger.trigger import Trigger
from gr_afterglow.results.glance import Glance

from .history import Rows
from .prebuild import prebuild

WINDOW_LEVELS = 256
_MOST_WAITING_ROWS = 512
_MOST_WAITING_VALUES = 2**23
# A glance holds up the stream, and may take this share of its time.
_GLANCE_SHARE = 0.2


class Feed:
    """What a window draws from. Subclasses say where the frames come from."""

    settings: Settings
    source: str
    """What makes the frames, for the status line."""

    def __init__(self) -> None:
        self.processed = self.dropped = self.bad_spectra = 0
        self.error = ""
        """What ended the stream."""
        self.notice = ""
        """Why the last change was refused."""
        self.abandoned = False
        """Nothing more can come: the block that fed it is gone."""
        self._lock = threading.Lock()
        self._rows: deque[Rows] = deque(maxlen=4096)
        self._events: deque[tuple[Event, float]] = deque(maxlen=1000)
        self._to_true_time, self._clock = 0.0, 0.0
        self._splice = False

    def glance(self) -> Glance | None:
        """For the window: a newer picture if one is ready. It never waits."""
        raise NotImplementedError

    def change(self, action: Callable[[Trigger], object]) -> Future[None]:
        """Does something to the engine, off the window's thread and the stream's."""
        raise NotImplementedError

    def configure(self, **changes: Any) -> Future[None]:
        return self.change(lambda engine: engine.configure(**changes))

    def close(self) -> None:
        """Lets go of the device and the threads."""

    def splice(self) -> None:
        """The next rows follow on at once, whatever their time: a seek is no gap in the signal."""
        self._splice = True

    def _add(self, settings: Settings, db: Array, time: float, begins: Array, ends: Array) -> None:
        """Rows whose edges are in seconds after `time`. The caller holds the lock."""
        went_back = time - self._to_true_time < self._clock - 2 / settings.samp_rate - 1e-6
        if went_back or self._splice:
            self._to_true_time, self._splice = time - self._clock, False
        start = time - self._to_true_time
        rows = Rows(settings, db, start + begins, start + ends, self._to_true_time)
        self._clock = float(rows.ends[-1])
        self._rows.append(rows)
        if sum(len(rows.db) for rows in self._rows) > min(
            _MOST_WAITING_ROWS, _MOST_WAITING_VALUES // rows.db.shape[1]
        ):
            self._thin()

    def _thin(self) -> None:
        """The window has fallen behind: rows merge by max, and none is lost."""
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

    def take(self) -> tuple[list[Rows], list[tuple[Event, float]]]:
        """For the window: new rows, and new events with their times on its clock."""
        with self._lock:
            taken = list(self._rows), list(self._events)
            self._rows.clear()
            self._events.clear()
            return taken


class LiveFeed(Feed):
    """From an engine in this process."""

    def __init__(self, engine: Trigger, statistic: str) -> None:
        super().__init__()
        self.engine, self._statistic, self.source = engine, statistic, engine.device.name
        self._absolute, self._changed = False, True
        # Two threads, so that the picture goes on while kernels for a new size are built.
        self._changer = ThreadPoolExecutor(1, "afterglow-settings")
        self._glancer = ThreadPoolExecutor(1, "afterglow-glance")
        self._glance: Future[Glance] | None = None
        self._next_glance = 0.0

    @property
    def settings(self) -> Settings:  # type: ignore[override]
        return self.engine.settings

    def gather(self, wait: bool = False) -> list[Event]:
        """For the stream's thread: takes the engine's frames and events, and returns the events."""
        batches, events = self.engine.frames(wait), self.engine.events(wait)
        timeline = self.engine.timeline
        with self._lock:
            self._splice |= timeline.absolute != self._absolute  # A clock that is set is no gap.
            self._absolute = timeline.absolute
            for frames in batches:
                first, rate = int(frames.start[0]), frames.settings.samp_rate
                begins, ends = (frames.start - first) / rate, (frames.end - first) / rate
                self._add(
                    frames.settings, frames[self._statistic], timeline.time_at(first), begins, ends
                )
                self.bad_spectra += int(frames.bad_spectra.sum())
                self._changed = True
            self._events.extend((event, event.time - self._to_true_time) for event in events)
        return events

    def glance(self) -> Glance | None:
        ready = None
        if self._glance and self._glance.done():
            done, self._glance = self._glance, None
            try:
                ready = done.result()
            except AfterglowError as error:
                self.error = self.error or str(error)
        due = self._changed and time.monotonic() >= self._next_glance and not self.error
        if due and not self._glance:
            self._changed = False
            self._glance = self._glancer.submit(self._timed_glance)
        return ready

    @property
    def settled(self) -> bool:
        """Whether the window has been given everything."""
        return not (self._rows or self._glance or (self._changed and not self.error))

    def configure(self, **changes: Any) -> Future[None]:
        def apply(engine: Trigger) -> None:
            if "fft_size" in changes:
                prebuild(engine, engine.settings.replace(**changes))
            engine.configure(**changes)

        return self.change(apply)

    def close(self) -> None:
        for threads in (self._changer, self._glancer):
            threads.shutdown(wait=False)
        self._glance = None
        del self.engine

    def _timed_glance(self) -> Glance:
        with self.engine._working():
            self.engine._pipeline.queue.finish()
            began = time.monotonic()
            glance = self.engine._glance()
        self._next_glance = began + min((time.monotonic() - began) / _GLANCE_SHARE, 0.5)
        return glance

    def change(self, action: Callable[[Trigger], object]) -> Future[None]:
        def attempt() -> None:
            try:
                action(self.engine)
                self.notice = ""
            except AfterglowError as error:
                self.notice = str(error)
            self._changed = True

        return self._changer.submit(attempt)
