"""Takes what is to be logged, and writes it on a thread of its own. The stream never waits."""

import sqlite3
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice

from gr_afterglow.core.errors import InputError, SettingsError, reported
from gr_afterglow.core.settings.logs import USUAL_BUDGET, Logging
from gr_afterglow.results.signals import Signal

from .folder import FolderLock, folder_of
from .gathering import Gatherer, Levels
from .lists import Entry, Gap, table_of
from .rows import DENSITY, SCALES, Row
from .store import Store

_EVERY, _RETRY = 0.4, 1.0
LONGEST_WITHOUT_PROGRESS = 10.0
_QUEUE_BYTES, _QUEUE_ENTRIES = 2**26, 100_000
_LEAST_ROWS_IN_BUDGET = 512
# Rows with more bins than this begin a scale higher, to spare the disk.
_MOST_BINS_AT_FINEST = 2**14
_IN_WORDS = {
    "bad_spectra": "bad spectra were left out",
    "coarse_rows": "rows are coarser",
    "lost_spectra": "rows were lost",
    "lost_density": "densities were lost",
}


def losses_in_words(losses: dict[str, int]) -> list[str]:
    return [
        f"{count:,} {_IN_WORDS.get(name) or name.removeprefix('lost_') + ' were lost'}"
        for name, count in losses.items()
        if count and not name.startswith("expired_")
    ]


def _cause(error: Exception) -> str:
    if isinstance(error, sqlite3.Error | OSError):
        return getattr(error, "strerror", None) or str(error)
    return reported(error)


class LogWriter:
    """It can be opened and closed many times. A `patient` one waits for a slow disk."""

    def __init__(
        self, wanted: Logging, bins: int, say: Callable[[str], None], patient: bool = False
    ) -> None:
        self.folder, self._wanted, self._patient = folder_of(wanted.path), wanted, patient
        self._row_bytes, self._tell, self._said = 4 * bins, say, set[str]()
        self._changed = threading.Condition()
        self._gatherer, self._gathered_at = Gatherer(), 0.0
        self._rows, self._entries, self._waiting = deque[Row](), deque[Entry](), 0
        self._hole: Gap | None = None
        """The rows that are being lost."""
        self.losses, self._saved_losses = Counter[str](), Counter[str]()
        self.trouble = ""
        """Why nothing can be written at present."""
        self._thread: threading.Thread | None = None
        self._store: Store | None = None
        self._lock = FolderLock(self.folder)

    def say(self, text: str) -> None:
        """Each text once."""
        if text not in self._said:
            self._said.add(text)
            self._tell(text)

    def open(self) -> None:
        """Takes the log for itself, and learns its `budget` and its `end`."""
        if self._thread and self._thread.is_alive():
            raise InputError(f"the disk of the log {self.folder} does not answer")
        self._thread = None
        try:
            store = self._opened_store()
        except BaseException as error:
            self._let_go()
            if isinstance(error, sqlite3.Error | OSError):
                raise InputError(f"cannot write the log {self.folder}: {_cause(error)}") from error
            raise
        self.budget = int(self._wanted.disk_budget or store.facts.get("disk_budget", USUAL_BUDGET))
        self.end = store.extent[1] if store.extent else None
        self._first_number = store.last_signal
        try:
            self.check_bins(self._row_bytes // 4)
        except SettingsError:
            self._let_go()
            raise

    def check_bins(self, bins: int) -> None:
        if self.budget < (least := _LEAST_ROWS_IN_BUDGET * 4 * bins):
            raise SettingsError(f"with {bins:,} bins, disk_budget must be at least {least:,} bytes")

    def _opened_store(self) -> Store:
        self._lock.take()
        self._store = Store(self.folder, self.say)
        return self._store

    def start(self, source: str, captures_bytes: int) -> None:
        """`captures_bytes` of the budget are left for those."""
        assert self._store
        self._room = self.budget - captures_bytes
        if self._store.size > self._room:
            self.say(f"the log is thinned, to fit the {self._room:,} bytes that its budget leaves")
        self._at_once = self._store.set_room(self._room, self._row_bytes)
        self._facts: dict[str, object] = {"source": source, "disk_budget": self.budget}
        self._is_closing, self._progress = False, 0
        self._thread = threading.Thread(target=self._run, name="afterglow-log", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Waits for as long as the disk takes anything. The rest counts as lost."""
        if not self._thread:
            self._let_go()
            return
        with self._changed:
            self._queue(self._gatherer.close())
            self._is_closing = True
            self._changed.notify_all()
        before = None
        while self._thread.is_alive() and before != self._progress:
            before = self._progress
            self._thread.join(LONGEST_WITHOUT_PROGRESS)
        with self._changed:
            self.losses.update(f"lost_{row.grid.kind}" for row in self._rows)
            self.losses.update(f"lost_{table_of(entry)}" for entry in self._entries)
            self._rows, self._entries, self._waiting = deque(), deque(), 0

    # For the stream

    def add_levels(self, levels: Levels) -> None:
        """As the queue fills, rows grow longer. So a stalled disk costs detail, and no burst."""
        bins = levels.grid.tuning.bins
        with self._changed:
            self._wait_if_patient()
            self._row_bytes = 4 * bins
            extra = max(int(16 * self._waiting / self._queue_bytes) - 7, 0)
            scale = min((bins > _MOST_BINS_AT_FINEST) + extra, SCALES - 1)
            self._queue(rows := self._gatherer.add(levels, scale))
            self._gathered_at = time.monotonic()
            self.losses["coarse_rows"] += len(rows) * bool(extra)
        if extra:
            self.say("the disk does not keep up, so the log's rows are longer for a while")

    def add_density(self, row: Row) -> None:
        with self._changed:
            self._queue([row])

    def add_entries(self, entries: Iterable[Entry]) -> None:
        with self._changed:
            for entry in entries:
                self._wait_if_patient()
                if len(self._entries) >= _QUEUE_ENTRIES:
                    self._lose(table_of(entry))
                elif isinstance(entry, Signal):
                    self._entries.append(replace(entry, number=self._first_number + entry.number))
                else:
                    self._entries.append(entry)

    @property
    def keeps_up(self) -> bool:
        return not (self.trouble or self._is_behind)

    def count(self, name: str, more: int = 1) -> None:
        with self._changed:
            self.losses[name] += more

    @property
    def _queue_bytes(self) -> int:
        return max(_QUEUE_BYTES, 64 * self._row_bytes)

    def _wait_if_patient(self) -> None:
        def has_room() -> bool:
            is_full = self._waiting > self._queue_bytes / 8 or len(self._entries) > 10_000
            return not is_full or bool(self.trouble)

        if self._patient:
            self._changed.wait_for(has_room)

    def _lose(self, name: str) -> None:
        self.count(f"lost_{name}")
        self.say(f"the log is losing {name}: {self.trouble or 'the disk is too slow'}")

    def _queue(self, rows: list[Row]) -> None:
        for row in rows:
            is_density = row.grid.kind == DENSITY
            if self._waiting < self._queue_bytes / (4 if is_density else 1):
                self._rows.append(row)
                self._waiting += len(row.data)
                continue
            self._lose(row.grid.kind)
            if not is_density:
                began = self._hole.time if self._hole else row.time
                self._hole = Gap(began, max(row.until - began, 0), 0, "unwritten")
        if self._is_behind:
            self._changed.notify_all()

    @property
    def _is_behind(self) -> bool:
        return self._waiting >= self._at_once or 256 * len(self._entries) >= self._at_once

    # The thread

    def _run(self) -> None:
        while True:
            with self._changed:
                if self.trouble:
                    self._changed.wait_for(lambda: self._is_closing, _RETRY)
                else:
                    self._changed.wait_for(lambda: self._is_closing or self._is_behind, _EVERY)
                is_last = self._is_closing
            has_written = self._write_some()
            if is_last and not (has_written and (self._rows or self._entries)):
                break
        self._let_go()

    def _let_go(self) -> None:
        store, self._store = self._store, None
        if store:
            store.close()
        self._lock.release()

    def _write_some(self) -> bool:
        """What fails stays in the queue, and is tried again."""
        with self._changed:
            if time.monotonic() - self._gathered_at > _EVERY:  # The stream has paused.
                self._queue(self._gatherer.close())
            if self._hole and not self.trouble:
                self._entries.append(self._hole)
                self._hole = None
            rows, size, queue = list[Row](), 0, self._rows
            for row in self._rows:
                if size >= self._at_once:
                    break
                rows.append(row)
                size += len(row.data)
            entries = list(islice(self._entries, self._at_once // 256))
            counts = self.losses - self._saved_losses
        try:
            if rows or entries or counts or self._facts or self.trouble:
                self._write(rows, entries, counts)
        except Exception as error:
            self._note_failure(error)
            return False
        with self._changed:
            if queue is self._rows:  # Unless `close` has given them up.
                for _ in rows:
                    self._rows.popleft()
                for _ in entries:
                    self._entries.popleft()
                self._waiting -= size
            self._saved_losses += counts
            self._progress += 1
            self._changed.notify_all()
        return True

    def _write(self, rows: list[Row], entries: list[Entry], counts: Counter[str]) -> None:
        if not (store := self._store):
            store, self._facts = self._opened_store(), self._facts or {"disk_budget": self.budget}
        self._at_once = store.set_room(self._room, self._row_bytes)
        store.write(rows, entries, self._facts, counts)
        if self.trouble:
            self._said.clear()
            self.say(f"the log {self.folder} is being written again")
        self._facts, self.trouble = {}, ""

    def _note_failure(self, error: Exception) -> None:
        store, self._store = self._store, None
        if store:
            store.abandon()
        self.say(f"cannot write the log {self.folder}: {_cause(error)}; trying again")
        with self._changed:
            self.trouble = _cause(error)
            self._changed.notify_all()
