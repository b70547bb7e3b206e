"""`open_log`."""

import math
from pathlib import Path
from typing import Any

from gr_afterglow.core import checks
from gr_afterglow.core.errors import SettingsError, warn
from gr_afterglow.core.files import PathLike, save_csv
from gr_afterglow.core.units import engineering

from . import tables
from .folder import folder_of
from .lists import Gap, LoggedEvent, LoggedSignal, Search
from .queries import Density, Spectra, entries, reading
from .rows import Tuning

LATEST = 1e11
_MOST_LEVELS = 2**27


def checked_span(start: float | None, end: float | None) -> tuple[float, float]:
    first = -LATEST if start is None else checks.number("start", start, -LATEST, LATEST)
    last = LATEST if end is None else checks.number("end", end, -LATEST, LATEST)
    if first > last:
        raise SettingsError(f"start, {start}, is after end, {end}")
    return first, last


def described(tuning: Tuning) -> str:
    span, center = (engineering(hz, "Hz", 9) for hz in (tuning.span_hz, tuning.center_freq))
    return f"{span} at {center}, in {tuning.bins:,} bins of {tuning.unit}"


def _chosen(tunings: list[Tuning], wanted: Tuning | None) -> Tuning | None:
    if wanted is not None and not isinstance(wanted, Tuning):
        raise SettingsError(f"tuning must be one of the log's tunings(), not {wanted!r}")
    if wanted is None and len(tunings) > 1:
        warn(
            f"that span has {len(tunings)} tunings, and this is only the latest: "
            f"{described(tunings[0])}"
        )
    return wanted or next(iter(tunings), None)


class Log:
    """From `open_log`. It holds nothing open, and each call gives the log as it is then.

    Times are seconds since the epoch, and None is the log's own start or end.
    """

    def __init__(self, path: PathLike) -> None:
        self.path: Path = folder_of(path)
        with reading(self.path):
            pass

    def __repr__(self) -> str:
        return f"<Log in {self.path}>"

    def __enter__(self) -> "Log":
        return self

    def __exit__(self, *error: object) -> None:
        pass

    @property
    def span(self) -> tuple[float, float] | None:
        """From its first row to the end of its last. None while it has none."""
        with reading(self.path) as log:
            return log.extent()

    @property
    def losses(self) -> dict[str, int]:
        """What a slow or full disk has cost, and what the budget has deleted for good."""
        with reading(self.path) as log:
            return log.losses()

    def tunings(self, start: float | None = None, end: float | None = None) -> list[Tuning]:
        """The latest first."""
        with reading(self.path) as log:
            return list(log.tunings(*checked_span(start, end)))

    def spectra(
        self,
        start: float | None = None,
        end: float | None = None,
        rows: int = 1000,
        *,
        tuning: Tuning | None = None,
    ) -> Spectra:
        """The finest rows that are kept and that number at most `rows`. They cover all the span."""
        span, rows = checked_span(start, end), checks.whole("rows", rows, 1, 2**62)
        with reading(self.path) as log:
            grids = log.tunings(*span)
            if not (tuning := _chosen(list(grids), tuning)):
                return log.spectra(*span, rows, set())
            most = min(rows, _MOST_LEVELS // tuning.bins)
            return log.spectra(*span, most, grids.get(tuning, set()))

    def density(
        self, start: float | None = None, end: float | None = None, *, tuning: Tuning | None = None
    ) -> Density | None:
        """Of the periods that touch the span, with the latest range of levels."""
        span = checked_span(start, end)
        with reading(self.path) as log:
            grids = log.densities(*span)
            tuning = _chosen(list(dict.fromkeys(each.tuning for each in grids.values())), tuning)
            own = [number for number, grid in grids.items() if grid.tuning == tuning]
            if len(own) > 1:
                warn(f"that span has {len(own)} ranges of levels, and this is only the latest's")
            return log.density(*span, own[0]) if own else None

    def signals(
        self,
        start: float | None = None,
        end: float | None = None,
        *,
        freq_low: float | None = None,
        freq_high: float | None = None,
    ) -> list[LoggedSignal]:
        """Those that touch the span and the band, in order of time."""
        return self._listed(_search("signals", start, end, freq_low, freq_high))

    def events(
        self,
        start: float | None = None,
        end: float | None = None,
        *,
        freq_low: float | None = None,
        freq_high: float | None = None,
    ) -> list[LoggedEvent]:
        return self._listed(_search("events", start, end, freq_low, freq_high))

    def gaps(self, start: float | None = None, end: float | None = None) -> list[Gap]:
        return self._listed(_search("gaps", start, end))

    def _listed(self, search: Search) -> list[Any]:
        return sorted(entries(self.path, search), key=lambda each: each.time)

    def save_csv(
        self,
        path: PathLike,
        table: str,
        start: float | None = None,
        end: float | None = None,
        rows: int = 1000,
        *,
        tuning: Tuning | None = None,
    ) -> None:
        """`table` is "max", "mean", "signals", "events" or "gaps"."""
        save_csv(path, *table_in(self, table, start, end, rows, tuning))


def _search(
    table: str,
    start: float | None,
    end: float | None,
    freq_low: float | None = None,
    freq_high: float | None = None,
) -> Search:
    low = -math.inf if freq_low is None else checks.number("freq_low", freq_low)
    high = math.inf if freq_high is None else checks.number("freq_high", freq_high, low)
    return Search(table, *checked_span(start, end), low, high)


def table_in(
    log: Log, table: str, start: float | None, end: float | None, rows: int, tuning: Tuning | None
) -> tables.Table:
    if checks.choice("table", table, tables.NAMES) in tables.TRACES:
        return tables.of_spectra(log.spectra(start, end, rows, tuning=tuning), table)
    return tables.of_entries(table, entries(log.path, _search(table, start, end)))


def open_log(path: PathLike) -> Log:
    """Opens the folder that `spectrum_log` or `afterglow monitor` writes, also while it does."""
    return Log(path)
