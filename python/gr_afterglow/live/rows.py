"""Rows of the live waterfall, each at its own time and frequency."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from gr_afterglow.core.axis import Axis
from gr_afterglow.core.samples import Array
from gr_afterglow.results.pixels import run_maxima


@dataclass(frozen=True, eq=False)
class Rows:
    """`begins` and `ends` are on the window's clock, which never goes back.

    Adding a row's `to_true_time` gives the signal's own time.
    """

    axis: Axis
    db: Array
    begins: Array
    ends: Array
    to_true_time: Array

    def __len__(self) -> int:
        return len(self.db)

    def __getitem__(self, which: slice | Array) -> "Rows":
        return Rows(
            self.axis,
            self.db[which],
            self.begins[which],
            self.ends[which],
            self.to_true_time[which],
        )

    @property
    def tuning(self) -> tuple[int, float, int]:
        """The same for rows whose bins lie within one of each other's, so that they may merge."""
        return round(self.axis.center_freq / self.axis.bin_hz), self.axis.span_hz, self.axis.bins

    def merged_from(self, firsts: Array) -> "Rows":
        """Each run of rows that begins at one of `firsts` becomes one, by max."""
        if len(firsts) == len(self):
            return self
        ends = np.append(firsts[1:], len(self))
        db, _ = run_maxima(self.db, 0, firsts, ends)
        return Rows(
            self.axis, db, self.begins[firsts], self.ends[ends - 1], self.to_true_time[firsts]
        )

    def merged_every(self, seconds: float) -> "Rows":
        steps = np.floor(self.begins / seconds)
        return self.merged_from(np.flatnonzero(np.diff(steps, prepend=-np.inf)))

    def halved(self) -> "Rows":
        return self.merged_from(np.arange(0, len(self), 2))

    def narrowed(self, most_bins: int) -> "Rows":
        """Neighbouring bins merged by max."""
        axis, each = self.axis, self.axis.bins // most_bins
        if each < 2:
            return self
        bins = -(-axis.bins // each)  # A sweep's last may be short.
        narrow = Axis(
            axis.hz_at(bins // 2 * each + (each - 1) / 2), bins * each * axis.bin_hz, bins
        )
        db = (
            np.pad(self.db, ((0, 0), (0, bins * each - axis.bins)), "edge")
            if axis.bins % each
            else self.db
        )
        return replace(self, axis=narrow, db=db.reshape(len(self), -1, each).max(axis=2))


def joined(parts: Iterable[Rows]) -> Rows:
    """On the axis of the first."""
    first, *others = parts
    if not others:
        return first
    columns = (
        np.concatenate([getattr(part, name) for part in (first, *others)])
        for name in ("db", "begins", "ends", "to_true_time")
    )
    return Rows(first.axis, *columns)


def by_tuning(parts: Iterable[Rows]) -> list[Rows]:
    """One for each tuning, with its rows in order of time."""
    groups: dict[object, list[Rows]] = {}
    for part in parts:
        groups.setdefault(part.tuning, []).append(part)
    wholes = (joined(group) for group in groups.values())
    return [
        each if (np.diff(each.begins) >= 0).all() else each[np.argsort(each.begins, kind="stable")]
        for each in wholes
    ]
