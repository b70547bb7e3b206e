"""One browser's live frames. Each holds only what has changed since the last."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from gr_afterglow.core import checks
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.live.history import NOTHING, History
from gr_afterglow.results.glance import Glance
from gr_afterglow.results.pixels import connect_tops, fit

from . import packets

FRAME_SECONDS = 1 / 27
SHORTEST_LINE = 0.01
TRACES = ("hold", "mean", "live", "min")
_MOST_CELLS, _MOST_BINS_PREPARED_WHOLE = 2**18, 2048
# A cell is 0, or this plus one of 64 shades. So a first hit, and its end, are large changes.
_HIT = 64
# Small changes wait until they have added up, so that a frame has no more cells than this.
_TOLERANCES, _USUAL_CHANGES = (1, 2, 3, 4, 6, 9, 14, 24), 4000
_LEAST_JOINED_DB = 8

Columns = tuple[float, float, int]
"""Their outer edges in Hz, and their number."""


@dataclass(frozen=True)
class View:
    """What a browser shows. With no `freq`, that is the whole band."""

    freq: tuple[float, float] | None
    columns: int
    seconds: float
    lines: int

    @classmethod
    def of(cls, asked: dict[str, Any]) -> "View":
        low, high = asked.get("freq_low"), asked.get("freq_high")
        return cls(
            None if low is high is None else packets.checked_range("the band", low, high, 1e19),
            checks.whole("columns", asked.get("columns"), 1, packets.MOST_COLUMNS),
            checks.number("seconds", asked.get("seconds"), 0.1, 1e5),
            checks.whole("lines", asked.get("lines"), 1, packets.MOST_LINES),
        )

    def columns_for(self, settings: Settings) -> Columns:
        """Whole bins, and no more columns than bins."""
        axis = settings.axis
        low, high = axis.cells(*(self.freq or settings.shown_hz))
        first = min(max(math.floor(low + 1e-3), 0), axis.bins - 1)
        end = min(max(math.ceil(high - 1e-3), first + 1), axis.bins)
        return axis.hz_at(first - 0.5), axis.hz_at(end - 0.5), min(end - first, self.columns)

    @property
    def line_seconds(self) -> float:
        return max(self.seconds / self.lines, SHORTEST_LINE)


@dataclass(frozen=True, eq=False)
class Picture:
    """A glance, fitted to columns by max."""

    columns: Columns
    level_range: tuple[float, float]
    faintest: float
    shades: Array
    traces: Array

    @property
    def form(self) -> object:
        return self.columns, self.level_range, self.shades.shape

    def after(self, unsent: "Picture | None") -> "Picture":
        """A frame that is skipped still shows in the next."""
        if unsent is None or unsent.form != self.form:
            return self
        shades = np.maximum(self.shades, unsent.shades)
        return Picture(self.columns, self.level_range, self.faintest, shades, self.traces)


def _prepared(shades: Array, range_db: float) -> Array:
    cells = (shades >> 2 | _HIT) * (shades > 0)
    cells[[0, -1]] = 0  # These rows also hold all that is out of range.
    if cells.size > _MOST_CELLS:
        cells = fit(cells, 0, 0, len(cells), _MOST_CELLS // cells.shape[1], 0)
    connect_tops(cells, max(1, round(_LEAST_JOINED_DB * len(cells) / range_db)))
    return np.asarray(cells)


class Pictures:
    """Of one glance. Browsers share what work they can."""

    def __init__(self, glance: Glance) -> None:
        self._glance, self.settings = glance, glance.settings
        self._traces = np.stack([getattr(glance.traces, f"{name}_db") for name in TRACES])
        self._traces[-1] *= -1  # Of the min, the lowest must show.
        self._is_prepared = self.settings.bins <= _MOST_BINS_PREPARED_WHOLE
        self._shades = glance.shades
        if self._is_prepared:
            self._shades = _prepared(glance.shades, self.settings.range_db)
        self._made: dict[Columns, Picture] = {}

    def fitted(self, view: View) -> Picture:
        if (columns := view.columns_for(self.settings)) not in self._made:
            self._made[columns] = self._fitted(columns)
        return self._made[columns]

    def _fitted(self, columns: Columns) -> Picture:
        settings, count = self.settings, columns[2]
        first, end = map(round, settings.axis.cells(*columns[:2]))
        shades, traces = self._shades[:, first:end], self._traces[:, first:end].copy()
        if count < end - first:
            shades = fit(shades, 1, 0, end - first, count, 0)
            traces = fit(traces, 1, 0, end - first, count, NOTHING)
        traces[-1] *= -1
        shades = shades if self._is_prepared else _prepared(shades, settings.range_db)
        level_range, faintest = (settings.bottom_level, settings.ref_level), self._glance.faintest
        cells = np.ascontiguousarray(shades).ravel()
        return Picture(columns, level_range, faintest, cells, packets.tenths(traces))


class FrameWriter:
    """Keeps what the browser has."""

    def __init__(self) -> None:
        self._form: object = None
        self._waterfall: object = None
        self._next_line = 0

    def frame(
        self,
        view: View,
        picture: Picture | None,
        waterfall: "Waterfall",
        status: dict[str, Any] | None,
    ) -> bytes | None:
        header, parts = dict[str, Any](), dict[str, Array]()
        if picture:
            header["picture"] = self._changes(picture, parts)
        if lines := self._new_lines(view, waterfall, parts):
            header["waterfall"] = lines
        if status:
            header["status"] = status
        return packets.packet(header, parts) if header else None

    def _changes(self, picture: Picture, parts: dict[str, Array]) -> dict[str, Any]:
        if is_whole := picture.form != self._form:
            self._form = picture.form
            self._shades, self._traces = map(np.zeros_like, (picture.shades, picture.traces))
        change = (picture.shades - self._shades).view(np.int8)
        size = np.abs(change)
        for tolerance in _TOLERANCES:
            if np.count_nonzero(is_sent := size > tolerance) <= _USUAL_CHANGES:
                break
        places = np.flatnonzero(is_sent)
        parts["places"] = packets.byte_planes(np.diff(places, prepend=0).astype("<u4"))
        parts["changes"] = change[places]
        parts["traces"] = packets.byte_planes(picture.traces - self._traces)
        self._shades[places], self._traces = picture.shades[places], picture.traces
        return {
            "is_whole": is_whole,
            "freq": picture.columns[:2],
            "columns": picture.columns[2],
            "levels": len(picture.shades) // picture.columns[2],
            "db": picture.level_range,
            "faintest": float(f"{picture.faintest:.3g}"),
        }

    def _new_lines(
        self, view: View, waterfall: "Waterfall", parts: dict[str, Array]
    ) -> dict[str, Any] | None:
        columns, step = view.columns_for(waterfall.settings), view.line_seconds / waterfall.slowness
        kept = math.ceil(view.seconds / view.line_seconds)
        end = math.floor(waterfall.history.span[1] / step)
        is_whole = (columns, step, kept) != self._waterfall
        first = end - kept if is_whole else max(self._next_line, end - kept)
        if first >= end:
            return None
        self._waterfall, self._next_line = (columns, step, kept), end
        scale, parts["waterfall"] = waterfall.lines(columns, first * step, end * step, end - first)
        form = {"freq": columns[:2], "columns": columns[2], "seconds": kept * view.line_seconds}
        return {"is_whole": is_whole, "lines": kept, **form, **scale}


class Waterfall:
    """As it stands for one round of frames. Browsers with the same view share the work."""

    def __init__(self, history: History, settings: Settings, slowness: float) -> None:
        self.history, self.settings, self.slowness = history, settings, slowness
        self._drawn: dict[object, tuple[dict[str, float], Array]] = {}

    def lines(
        self, columns: Columns, begin: float, end: float, count: int
    ) -> tuple[dict[str, float], Array]:
        if (key := (columns, begin, end, count)) not in self._drawn:
            db = self.history.render(columns[:2], (begin, end), (count, columns[2]))
            self._drawn[key] = packets.level_bytes(db[::-1])
        return self._drawn[key]
