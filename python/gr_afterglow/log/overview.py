"""A time and a band of a log, fitted to pixels by max, for the window and the page."""

from dataclasses import dataclass

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.results.pixels import fit, fit_rows
from gr_afterglow.results.style import density_bytes

from .queries import Queries
from .rows import SpectraSum, Tuning, axis_of, levels_of

_MOST_LEVELS, _MOST_DENSITIES = 2**23, 16
_NOTHING = -np.inf

Span = tuple[float, float]


@dataclass(frozen=True)
class InView:
    """The tunings that touch it and have the latest's unit, each with its grids."""

    time: Span
    tunings: dict[Tuning, set[int]]
    other_units: list[str]

    @classmethod
    def of(cls, log: Queries, time: Span, freq: Span) -> "InView":
        def touches(low: float, high: float) -> bool:
            return low < freq[1] and freq[0] < high

        seen = {
            t: grids for t, grids in log.tunings(*time).items() if touches(*axis_of(t).edges_hz)
        }
        units = list(dict.fromkeys(tuning.unit for tuning in seen))
        return cls(time, {t: grids for t, grids in seen.items() if t.unit == units[0]}, units[1:])

    @property
    def unit(self) -> str:
        return next((tuning.unit for tuning in self.tunings), "")


@dataclass(frozen=True, eq=False)
class Shades:
    """Density, as a glance has persistence."""

    image: Array
    faintest: float
    level_range: Span
    time: Span
    """Densities are kept for longer periods than rows, so it may reach beyond the view."""


@dataclass(frozen=True, eq=False)
class Overview:
    """-inf is where there is nothing. Where tunings overlap, the larger level shows."""

    waterfall: Array
    """The earliest row first."""
    max_db: Array
    mean_db: Array
    shades: Shades | None
    row_seconds: float
    """The longest of the rows that it is made from."""
    left_out: list[str]


def overview(
    log: Queries, view: InView, freq: Span, size: tuple[int, int], statistic: str = "max"
) -> Overview:
    """For (height, width) pixels. `statistic` is the waterfall's."""
    (height, width), (start, end), lengths = size, view.time, list[float]()
    most_rows = _MOST_LEVELS // max((tuning.bins for tuning in view.tunings), default=1)
    grids = set[int]().union(*view.tunings.values())
    waterfall = np.full(size, _NOTHING, np.float32)
    traces = np.full((2, width), _NOTHING, np.float32)
    for grid, heads in log.heads_by_grid(start, end, 2 * height, grids, most_rows).items():
        cells, whole = axis_of(grid.tuning).cells(*freq), SpectraSum(grid)
        db = np.empty((len(heads), width), np.float32)
        for own, rows in log.in_parts(heads):
            most, mean = levels_of(rows, 0), levels_of(rows, 1)
            whole.add(most, mean, np.array([row.seconds for row in rows]))
            shown = np.fmax(most if statistic == "max" else mean, _NOTHING)
            db[own] = fit(shown, 1, *cells, width, _NOTHING)
        both = np.fmax([whole.max_db, whole.mean_db], _NOTHING)
        np.maximum(traces, fit(both, 1, *cells, width, _NOTHING), out=traces)
        edges = np.transpose([(head.time, head.until) for head in heads]) - start
        lengths += (edges[1] - edges[0]).tolist()
        begins, ends = np.clip(edges, 0, (end - start) * (1 - 1e-9))
        db = fit_rows(db, begins, ends, 0, end - start, height, _NOTHING)
        np.maximum(waterfall, db, out=waterfall)
    left_out = [f"tunings in {unit}" for unit in view.other_units]
    numbers = [n for n, grid in log.densities(start, end).items() if grid.tuning in view.tunings]
    if len(numbers) > _MOST_DENSITIES:
        left_out.append(f"the densities of all but the latest {_MOST_DENSITIES} tunings")
    shades = _shades(log, view.time, freq, width, numbers[:_MOST_DENSITIES]) if numbers else None
    longest = max(lengths, default=0.0)
    return Overview(waterfall, traces[0], traces[1], shades, longest, left_out)


def _shades(log: Queries, time: Span, freq: Span, width: int, numbers: list[int]) -> Shades:
    """Of those grids, on the levels of the first."""
    grids, times = log.densities(*time), list[float]()
    latest = grids[numbers[0]]
    level_range = latest.base_db, latest.base_db + latest.range_db
    share = np.zeros((latest.levels, width), np.float32)
    for number in numbers:
        grid, found = grids[number], log.density(*time, number)
        found.density[[0, -1]] = 0  # These rows also hold all that is outside the range.
        low, high = (cell / grid.bins_per_column for cell in axis_of(grid.tuning).cells(*freq))
        own = fit(found.density, 1, low, high, width, 0)
        low, high = ((db - grid.base_db) / grid.range_db * grid.levels for db in level_range)
        np.maximum(share, fit(own, 0, low, high, latest.levels, 0), out=share)
        times += found.time, found.time + found.duration
    faintest = float(np.min(share, initial=1e-3, where=share > 0)) / 4
    return Shades(density_bytes(share, faintest), faintest, level_range, (min(times), max(times)))
