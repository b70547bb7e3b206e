"""Rows at every time scale. Those of four slots merge into one row of the next scale.

Two marks on each row make any scale a whole record, with nothing counted twice. A row that is not
`is_merged` has no coarser copy yet, and one that `is_finest` has no finer ones any more.
"""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import astuple
from itertools import starmap
from typing import NamedTuple

from .rows import COARSER, SCALES, Grid, Row, Tuning, merged, slot_of

_GRID = "center_freq, span_hz, bins, unit, rbw_hz, base_db, range_db, levels, bins_per_column"
_HEAD = "SELECT id, scale, slot, grid, time, until, seconds, bytes, is_finest FROM rows"
# Centres closer than this share of a bin are one, or with Doppler followed nothing would merge.
_SAME_WITHIN = 0.1


class Head(NamedTuple):
    """A row without its levels."""

    id: int
    scale: int
    slot: int
    grid: int
    time: float
    until: float
    seconds: float
    size: int
    is_finest: bool


class Ladder:
    """The rows of one kind, for reading."""

    def __init__(self, database: sqlite3.Connection, kind: str) -> None:
        self._database, self._kind = database, kind
        self._grids: dict[int, Grid] = {}

    def grid(self, number: int) -> Grid:
        if number not in self._grids:
            values = self._database.execute(f"SELECT {_GRID} FROM grids WHERE id = ?", [number])
            if not (found := values.fetchone()):
                raise sqlite3.DatabaseError(f"grid {number} is missing")
            self._grids[number] = Grid(Tuning(*found[:5]), *found[5:])
        return self._grids[number]

    def row(self, head: Head) -> Row:
        found = self._database.execute("SELECT data FROM levels WHERE id = ?", [head.id])
        (data,) = found.fetchone() or [b""]
        if len(data) != head.size:
            raise sqlite3.DatabaseError(f"the levels of row {head.id} are damaged")
        return Row(self.grid(head.grid), head.scale, head.time, head.until, head.seconds, data)

    def extent(self) -> tuple[float, float] | None:
        """Whatever has been logged is in a row that is not merged."""
        time, until = self._database.execute(
            "SELECT min(time), max(until) FROM rows INDEXED BY unmerged_rows "
            "WHERE kind = ? AND NOT is_merged",
            [self._kind],
        ).fetchone()
        return None if time is None else (time, until)

    def heads(self, start: float, end: float, scale: int) -> Iterator[Head]:
        """All that was logged then: at this scale, or else at the nearest that there is."""
        for own in sorted(range(SCALES), key=lambda each: each != scale):
            which = "1" if own == scale else "NOT is_merged" if own < scale else "is_finest"
            found = self._database.execute(
                f"{_HEAD} {'INDEXED BY unmerged_rows' * (own < scale)} WHERE kind = ? "
                f"AND scale = ? AND slot BETWEEN ? AND ? AND {which} AND until > ? AND time < ?",
                [self._kind, own, slot_of(start, own) - COARSER, slot_of(end, own), start, end],
            )
            yield from starmap(Head, found)

    def select(
        self,
        start: float,
        end: float,
        most: int,
        grids: Collection[int],
        most_rows: int | None = None,
    ) -> list[list[Head]]:
        """By slot and in order, at the finest scale that has no more slots and rows than this."""
        for scale in range(SCALES):
            slots, count = defaultdict[tuple[int, int], list[Head]](list), 0
            for head in self.heads(start, end, scale):
                if head.grid in grids:
                    own, count = max(head.scale, scale), count + 1
                    slots[own, slot_of(head.time, own)].append(head)
                is_too_fine = len(slots) > most or count > (most_rows or count)
                if is_too_fine and scale < SCALES - 1:
                    break
            else:
                break
        found = sorted(slots.values(), key=lambda heads: min(head.time for head in heads))
        each = -(-len(found) // most) or 1
        return [
            [head for heads in found[at : at + each] for head in heads]
            for at in range(0, len(found), each)
        ]

    def grids_in(self, start: float, end: float) -> list[int]:
        """The latest first."""
        latest: dict[int, float] = {}
        for top in self.heads(start, end, SCALES - 1):
            if until := self._last_time(top, start, end):
                latest[top.grid] = max(until, latest.get(top.grid, until))
        return sorted(latest, key=lambda grid: -latest[grid])

    def _last_time(self, head: Head, start: float, end: float) -> float | None:
        """A coarse row may reach across the span, and yet hold nothing from within it."""
        if head.is_finest or start < head.until <= end or start <= head.time < end:
            return min(head.until, end)
        first = head.slot * COARSER
        finer = self._database.execute(
            f"{_HEAD} WHERE kind = ? AND scale = ? AND slot BETWEEN ? AND ? AND grid = ? "
            "AND is_merged ORDER BY slot DESC",
            [self._kind, head.scale - 1, first, first + COARSER - 1, head.grid],
        ).fetchall()
        within = (each for each in starmap(Head, finer) if each.until > start and each.time < end)
        times = (self._last_time(each, start, end) for each in within)
        return next(filter(None, times), None)


class GrowingLadder(Ladder):
    """For the one writer. After a rollback it must be made anew."""

    def __init__(self, database: sqlite3.Connection, kind: str) -> None:
        super().__init__(database, kind)
        sizes = "SELECT scale, sum(bytes) FROM rows WHERE kind = ? GROUP BY scale"
        self.bytes = Counter[int](dict(database.execute(sizes, [kind])))
        """At each scale."""

    def add(self, rows: list[Row]) -> None:
        numbers = {grid: self._number_of(grid) for grid in dict.fromkeys(row.grid for row in rows)}
        for row in rows:
            self._insert(row, numbers[row.grid], is_finest=True)
        for scale in range(SCALES - 1) if rows else ():
            self._coarsen(scale, slot_of(rows[-1].time, scale + 1) * COARSER)
        self._grids.clear()

    def _number_of(self, grid: Grid) -> int:
        tuning = grid.tuning
        values = [*astuple(tuning), *astuple(grid)[1:]]
        slack = _SAME_WITHIN * tuning.span_hz / tuning.bins
        known = self._database.execute(
            f"SELECT id FROM grids WHERE center_freq BETWEEN ? AND ? "
            f"AND ({_GRID.partition(', ')[2]}) = (?, ?, ?, ?, ?, ?, ?, ?)",
            [tuning.center_freq - slack, tuning.center_freq + slack, *values[1:]],
        ).fetchone()
        if known:
            return int(known[0])
        new = f"INSERT INTO grids ({_GRID}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
        return self._database.execute(new, values).lastrowid or 0

    def _insert(self, row: Row, grid: int, is_finest: bool) -> None:
        place = self._kind, row.scale, slot_of(row.time, row.scale), grid
        number = self._database.execute(
            "INSERT INTO rows VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?)",
            [*place, row.time, row.until, row.seconds, len(row.data), is_finest],
        ).lastrowid
        self._database.execute("INSERT INTO levels VALUES (?, ?)", [number, row.data])
        self.bytes[row.scale] += len(row.data)

    def _coarsen(self, scale: int, first_open: int) -> None:
        """All but the four slots that are still being filled. Time may also have gone back."""
        waiting = (
            f"{_HEAD} INDEXED BY unmerged_rows WHERE kind = ?1 AND scale = ?2 AND NOT is_merged"
        )
        found = self._database.execute(
            f"{waiting} AND slot < ?3 UNION ALL {waiting} AND slot >= ?3 + {COARSER}",
            [self._kind, scale, first_open],
        )
        families = defaultdict[tuple[int, int], list[Head]](list)
        for head in starmap(Head, found):
            families[head.slot // COARSER, head.grid].append(head)
        for (_, grid), heads in families.items():
            self._insert(merged([self.row(head) for head in heads], scale + 1), grid, False)
            marks = "UPDATE rows SET is_merged = 1 WHERE id = ?"
            self._database.executemany(marks, [[head.id] for head in heads])

    def thin(self, size: float) -> bool:
        """Drops about so many bytes of old rows that have a coarser copy, from the fullest scale.

        Returns whether there were any.
        """
        for scale, _ in self.bytes.most_common():
            oldest, last, left = (
                self._database.execute(
                    "SELECT slot, bytes FROM rows WHERE kind = ? AND scale = ? AND is_merged "
                    "ORDER BY slot",
                    [self._kind, scale],
                ),
                None,
                size,
            )
            while left > 0 and (found := oldest.fetchone()):
                last, left = found[0], left - found[1]
            oldest.close()
            if last is not None:
                for finer in range(scale + 1):
                    self._drop(finer, (last // COARSER + 1) * COARSER ** (scale + 1 - finer))
                return True
        return False

    def _drop(self, scale: int, before_slot: int) -> None:
        which, values = "kind = ? AND scale = ? AND slot < ?", [self._kind, scale, before_slot]
        first, size = self._database.execute(
            f"SELECT min(slot), sum(bytes) FROM rows WHERE {which} AND is_merged", values
        ).fetchone()
        if size:
            self._delete(f"{which} AND is_merged", values)
            self._database.execute(
                f"UPDATE rows SET is_finest = 1 WHERE {which} AND slot >= ?",
                [self._kind, scale + 1, before_slot // COARSER, first // COARSER],
            )
            self.bytes[scale] -= size

    def expire(self) -> int:
        """When nothing is left to thin: drops the oldest slot for good, and counts its rows."""
        scale = max((scale for scale, size in self.bytes.items() if size), default=0)
        which = "kind = ?1 AND scale = ?2"
        which += f" AND slot = (SELECT min(slot) FROM rows WHERE {which})"
        sizes = f"SELECT count(*), total(bytes) FROM rows WHERE {which}"
        count, size = self._database.execute(sizes, [self._kind, scale]).fetchone()
        self._delete(which, [self._kind, scale])
        self._database.execute("DELETE FROM grids WHERE id NOT IN (SELECT grid FROM rows)")
        self.bytes[scale] -= int(size)
        return int(count)

    def _delete(self, which: str, values: list[object]) -> None:
        chosen = f"SELECT id FROM rows WHERE {which}"
        self._database.execute(f"DELETE FROM levels WHERE id IN ({chosen})", values)
        self._database.execute(f"DELETE FROM rows WHERE {which}", values)
