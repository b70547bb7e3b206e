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
BYTES_A_SECOND = 228_000
SHORTEST_LINE = 0.01
TRACES = ("hold", "mean", "live", "min")
_MOST_CELLS = 2**18
# Shades are sent in steps of this many. A cell is sent when it is out by more than a tolerance.
_SHADE_STEP, _MOST_TOLERANCE = 4, 24
_STEP_OF_SHADE = np.minimum((np.arange(256) + _SHADE_STEP - 1) // _SHADE_STEP, 63).astype(np.uint8)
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

    @classmethod
    def of(cls, glance: Glance, columns: Columns) -> "Picture":
        settings, count = glance.settings, columns[2]
        first, end = map(round, settings.axis.cells(*columns[:2]))
        shades = glance.shades[:, first:end]
        rows = np.stack([getattr(glance.traces, f"{name}_db")[first:end] for name in TRACES])
        if count < end - first:
            shades = fit(shades, 1, 0, end - first, count, 0)
            rows[-1] *= -1  # Of the min, the lowest must show.
            rows = fit(rows, 1, 0, end - first, count, NOTHING)
            rows[-1] *= -1
        shades = _STEP_OF_SHADE.take(shades)
        shades[[0, -1]] = 0  # These rows also hold all that is out of range.
        if shades.size > _MOST_CELLS:
            shades = fit(shades, 0, 0, len(shades), _MOST_CELLS // count, 0)
        connect_tops(shades, max(1, round(_LEAST_JOINED_DB * len(shades) / settings.range_db)))
        level_range = settings.bottom_level, settings.ref_level
        return cls(columns, level_range, glance.faintest, shades, packets.tenths(rows))

    @property
    def form(self) -> object:
        return self.columns, self.level_range, self.shades.shape

    def after(self, unsent: "Picture | None") -> "Picture":
        """A frame that is skipped still shows in the next."""
        if unsent is None or unsent.form != self.form:
            return self
        shades = np.maximum(self.shades, unsent.shades)
        return Picture(self.columns, self.level_range, self.faintest, shades, self.traces)


class FrameWriter:
    """Keeps what the browser has, and holds the frames to a steady number of bytes a second."""

    def __init__(self) -> None:
        self._form: object = None
        self._waterfall: object = None
        self._next_line, self._tolerance = 0, 1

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
        if not header:
            return None
        made = packets.packet(header, parts)
        if picture and not header["picture"]["is_whole"]:
            share = len(made) / (BYTES_A_SECOND * FRAME_SECONDS)
            self._tolerance += (share > 1) + (share > 2) - (share < 0.7)
            self._tolerance = min(max(self._tolerance, 0), _MOST_TOLERANCE)
        return made

    def _changes(self, picture: Picture, parts: dict[str, Array]) -> dict[str, Any]:
        if is_whole := picture.form != self._form:
            self._form = picture.form
            self._shades, self._traces = map(np.zeros_like, (picture.shades, picture.traces))
        change = (picture.shades - self._shades).view(np.int8)
        is_sent = np.abs(change) > self._tolerance
        # A first hit, and its end, are always sent.
        is_sent |= (picture.shades == 0) != (self._shades == 0)
        parts["shades"] = change = (change * is_sent).view(np.uint8)
        parts["traces"] = packets.byte_planes(picture.traces - self._traces)
        self._shades += change
        self._traces = picture.traces
        return {
            "is_whole": is_whole,
            "freq": picture.columns[:2],
            "columns": picture.columns[2],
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
