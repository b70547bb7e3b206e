"""The log's signals, events and gaps."""

import math
import sqlite3
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from gr_afterglow.core.sigmf import utc
from gr_afterglow.results.events import Event
from gr_afterglow.results.signals import Signal

from .folder import CAPTURES

_LONG = 60
"""Seconds. Longer entries have an index of their own, so a search looks only this far ahead."""


@dataclass(frozen=True)
class Gap:
    """A time of which the log holds nothing."""

    time: float
    duration: float
    lost_samples: int
    """0 if their number is unknown."""
    cause: str
    """One of lost, bad, stopped and unwritten."""


@dataclass(frozen=True)
class LoggedSignal(Signal):
    """Its `number` is its own in the whole log."""

    capture: Path | None = field(default=None, compare=False)
    """Its SigMF metadata, if that was saved and is still there."""


@dataclass(frozen=True)
class LoggedEvent(Event):
    capture: Path | None = field(default=None, compare=False)


Entry = Signal | Event | Gap
KINDS: dict[str, Any] = {"signals": LoggedSignal, "events": LoggedEvent, "gaps": Gap}


def table_of(entry: Entry) -> str:
    return "gaps" if isinstance(entry, Gap) else "events" if isinstance(entry, Event) else "signals"


def capture_name(of: Signal | Event) -> str:
    """From its first report, so that the entry and the files need not wait for each other."""
    kind, hz = ("event", of.peak_freq) if isinstance(of, Event) else ("signal", of.center_freq)
    # With Hz after it, readers would take an event's peak for the centre of its capture.
    return f"{kind}_{utc(of.time).replace('-', '').replace(':', '')}_at{hz:.0f}"


def insert(database: sqlite3.Connection, entry: Entry) -> bool:
    """A later report of a signal replaces the earlier. Returns whether the entry is new."""
    values = {"until": entry.time + entry.duration, **vars(entry)}
    if isinstance(entry, Signal):
        values["id"] = values.pop("number")
    known = database.execute("SELECT 1 FROM signals WHERE id = ?", [values.get("id")]).fetchone()
    renewed = ", ".join(f"{name} = excluded.{name}" for name in values)
    if not isinstance(entry, Gap):
        values["capture"] = capture_name(entry)
    database.execute(
        f"INSERT INTO {table_of(entry)} ({', '.join(values)}) "
        f"VALUES ({', '.join('?' * len(values))}) ON CONFLICT (id) DO UPDATE SET {renewed}",
        [value.item() if hasattr(value, "item") else value for value in values.values()],
    )
    return not known


Place = tuple[float, int]
"""An entry's end and id, from which a search can go on."""


@dataclass(frozen=True)
class Search:
    """For the entries that touch a span of time and a band."""

    table: str
    start: float
    end: float
    freq_low: float = -math.inf
    freq_high: float = math.inf

    def page(
        self, database: sqlite3.Connection, size: int, after: Place | None, backwards: bool = False
    ) -> list[dict[str, Any]]:
        """In the order of their ends."""
        table, order = self.table, "DESC" if backwards else "ASC"
        until, number = after or (math.inf if backwards else -math.inf, 0)
        which = f"time < :end AND (until, id) {'<' if backwards else '>'} (:until, :id)"
        if table != "gaps":
            which += " AND freq_high >= :freq_low AND freq_low <= :freq_high"
        low, high = (self.start, until) if backwards else (max(self.start, until), math.inf)
        values = vars(self) | {"until": until, "id": number, "size": size, "low": low}
        found: list[Any] = []
        for index, length, last in (
            (f"{table}_by_end", f"duration <= {_LONG}", min(high, self.end + _LONG)),
            (f"long_{table}", f"duration > {_LONG}", high),
        ):
            cursor = database.execute(
                f"SELECT * FROM {table} INDEXED BY {index} WHERE {length} AND {which} "
                f"AND until BETWEEN :low AND :last ORDER BY until {order}, id {order} LIMIT :size",
                values | {"last": last},
            )
            names = [column[0] for column in cursor.description]
            found += [dict(zip(names, row, strict=True)) for row in cursor]
        return sorted(found, key=place_of, reverse=backwards)[:size]


def place_of(stored: dict[str, Any]) -> Place:
    return stored["until"], stored["id"]


def entry_of(table: str, stored: dict[str, Any], folder: Path) -> Any:
    # SQLite has no bool, and keeps NaN as NULL.
    values = {name: math.nan if value is None else value for name, value in stored.items()}
    values |= {name: bool(stored[name]) for name in ("ongoing", "dc") if name in stored}
    if table != "gaps":
        meta = folder / CAPTURES / Path(f"{stored['capture']}.sigmf-meta").name
        values |= {"number": stored["id"], "capture": meta if meta.is_file() else None}
    return KINDS[table](**{each.name: values[each.name] for each in fields(KINDS[table])})
