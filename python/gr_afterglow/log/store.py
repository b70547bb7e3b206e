"""Writes to a log's database, and keeps that within its room."""

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from . import database, lists
from .folder import FILE, is_log
from .ladder import GrowingLadder
from .rows import DENSITY, SPECTRA, Row

LEAST_FREE = 2**25
"""On a disk with fewer bytes free, the log stops growing."""
# When room is short, whichever has most for its share gives way.
_SHARES = {SPECTRA: 0.7, DENSITY: 0.1, "signals": 0.12, "events": 0.06, "gaps": 0.02}
_ENTRY_BYTES, _PAGE = 200, 4096


class Store:
    """For the holder of the folder's lock. After any failure it must be made anew."""

    def __init__(self, folder: Path, say: Callable[[str], None]) -> None:
        self._folder, self._say = folder, say
        with ExitStack() as held:
            if not is_log(folder):
                database.create(folder)
            self._file = os.stat(folder / FILE)
            self._database = held.enter_context(closing(database.connect(folder)))
            self._database.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF;"
                "PRAGMA wal_autocheckpoint = 0; PRAGMA busy_timeout = 200"
            )
            self._ladders = {k: GrowingLadder(self._database, k) for k in (SPECTRA, DENSITY)}
            self._entries = {table: self._count(table) for table in lists.KINDS}
            self.facts = dict(self._database.execute("SELECT name, value FROM facts"))
            self.last_signal = self._value("SELECT coalesce(max(id), 0) FROM signals")
            self.extent = self._ladders[SPECTRA].extent()
            self._held = held.pop_all()
        self._room = self._journal_room = 0
        self._expired: set[str] = set()

    def _value(self, query: str) -> int:
        return int(self._database.execute(query).fetchone()[0])

    def _count(self, table: str) -> int:
        return self._value(f"SELECT count(*) FROM {table}")

    @property
    def size(self) -> int:
        return self._value("PRAGMA page_count") * _PAGE

    def set_room(self, room: int, row_bytes: int) -> int:
        """For the database and its journal. Returns how many bytes to write at a time."""
        self._journal_room = min(max(2**26, 48 * row_bytes), room // 4)
        self._room = room - self._journal_room
        self._database.execute(f"PRAGMA journal_size_limit = {self._journal_room // 2}")
        return self._journal_room // 16

    def close(self) -> None:
        # A log at rest is one file, which can then be read from a write-protected disk.
        with self._held, suppress(sqlite3.Error):
            self._database.execute("PRAGMA journal_mode = DELETE")

    def abandon(self) -> None:
        self._held.close()

    def write(
        self,
        rows: list[Row],
        entries: list[lists.Entry],
        facts: Mapping[str, object],
        counts: Mapping[str, int],
    ) -> None:
        """All or nothing. `counts` are added to the facts of those names."""
        if not os.path.samestat(self._file, os.stat(self._folder / FILE)):
            raise OSError("its file has been replaced")
        room = self._room_now()
        # Room is made first, so that the file never grows past it.
        wanted = 2 * sum(len(row.data) for row in rows) + _ENTRY_BYTES * len(entries)
        while self._used > room or self.size > room + self._journal_room // 8:
            with self._transaction():
                self._make_room(max(room, self._used - self._journal_room // 16))
                for _ in range(min(self.size - room, self._journal_room // 16) // _PAGE + 1):
                    self._database.execute("PRAGMA incremental_vacuum(1)")
        with self._transaction():
            self._make_room(room - min(wanted, room // 4))
            for kind, ladder in self._ladders.items():
                ladder.add([row for row in rows if row.grid.kind == kind])
            for entry in entries:
                self._entries[lists.table_of(entry)] += lists.insert(self._database, entry)
            self._database.executemany("REPLACE INTO facts VALUES (?, ?)", facts.items())
            self._add_counts(counts)

    def _add_counts(self, counts: Mapping[str, int]) -> None:
        self._database.executemany(
            "INSERT INTO facts VALUES (?, ?) "
            "ON CONFLICT (name) DO UPDATE SET value = value + excluded.value",
            [(name, count) for name, count in counts.items() if count],
        )

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        journal = self._folder / f"{FILE}-wal"
        if journal.exists() and (size := journal.stat().st_size) > self._journal_room // 4:
            is_held = self._value("PRAGMA wal_checkpoint(TRUNCATE)")
            if is_held and size > self._journal_room * 3 // 4:
                raise OSError("another program keeps a query open, so its journal is full")
        self._database.execute("BEGIN IMMEDIATE")
        yield
        self._database.execute("COMMIT")
        while self._expired:
            self._say(f"the log is at its budget, so its oldest {self._expired.pop()} are deleted")

    def _room_now(self) -> int:
        """A disk that others fill takes nothing away that the log has already."""
        spare = shutil.disk_usage(self._folder).free - LEAST_FREE - self._journal_room // 2
        room = min(self._room, max(self.size + max(spare, 0), 2**21))
        if room < self._room and spare <= 0:
            self._say("the disk is nearly full, so the log stops growing, and old rows give way")
        return room

    @property
    def _used(self) -> int:
        return self.size - self._value("PRAGMA freelist_count") * _PAGE

    def _make_room(self, room: int) -> None:
        while (excess := self._used - room) > 0:
            sizes = {kind: ladder.bytes.total() for kind, ladder in self._ladders.items()}
            sizes |= {table: count * _ENTRY_BYTES for table, count in self._entries.items()}
            fullest = sorted(sizes, key=lambda name: -sizes[name] / _SHARES[name])
            # Whatever has a coarser copy goes before anything is lost for good.
            is_over = sizes[fullest[0]] > room * _SHARES[fullest[0]]
            if fullest[0] in self._entries and is_over:
                self._expire(fullest[0], excess)
            elif not any(self._ladders[k].thin(excess) for k in fullest if k in self._ladders):
                if not sizes[fullest[0]]:
                    raise OSError("its budget leaves no room")
                self._expire(fullest[0], excess)

    def _expire(self, name: str, size: int) -> None:
        if name in self._ladders:
            count = self._ladders[name].expire()
        else:
            oldest = f"SELECT id FROM {name} ORDER BY until LIMIT ?"
            most = min(size // _ENTRY_BYTES, self._entries[name] // 16) + 1
            gone = self._database.execute(f"DELETE FROM {name} WHERE id IN ({oldest})", [most])
            count = gone.rowcount
            self._entries[name] = self._entries[name] - count if count == most else 0
        self._add_counts({f"expired_{name}": count})
        self._expired.add(name)
