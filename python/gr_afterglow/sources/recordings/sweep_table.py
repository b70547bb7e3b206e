"""Sweeps that rtl_power, hackrf_sweep, soapy_power or `afterglow sweep` has written as CSV."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.display import FLOOR_DB
from gr_afterglow.core.settings.sweep import MOST_BINS, PanoramaSettings
from gr_afterglow.core.stitching import stitch

from .pipe import Flow, Stoppable
from .recording import reading, warn
from .storage import Storage
from .sweep_lines import Line, Writer, check_fields, fields_of, lines_of, read_line, writer_of

_READ_BYTES = 2**20
# The settings need an FFT whose bins are as far apart as the table's. Any size will do.
_STAND_IN_SIZE = 1024
_ROOM_ABOVE_DB, _ROOM_BELOW_DB = 30, 30
_SHORTEST_SWEEP = 1e-3
_PASSES_COMPARED = 3
_MOST_AVERAGES = 1000


@dataclass(frozen=True, eq=False)
class TableSweep:
    db: Array
    """NaN where it has no level."""
    begin: float
    end: float


class _Grid:
    """The bins of the first sweep. Where its lines overlap, the nearer middle counts."""

    def __init__(self, lines: list[Line]) -> None:
        self.step = float(np.median([line.step_hz for line in lines]))
        lows = np.array([line.first_hz - line.step_hz / 2 for line in lines])
        highs = lows + [len(line.db) * line.step_hz for line in lines]
        self.first_hz = float(lows.min()) + self.step / 2
        self.bins = max(round((highs.max() - lows.min()) / self.step), 2)
        if self.bins > MOST_BINS:
            raise InputError(f"its sweeps have {self.bins:,} bins, and {MOST_BINS:,} is the most")
        # Rounded frequencies leave slits between the lines.
        cuts = stitch(lows - self.step / 4, highs + self.step / 4, (lows + highs) / 2)
        self.places: dict[tuple[float, int], tuple[slice, Array]] = {}
        for line in lines:
            self._note(line, 0, 0)
        for number, low, high in zip(cuts.source, cuts.low, cuts.high, strict=True):
            self._note(lines[number], low, high)

    def _note(self, line: Line, low: float, high: float) -> None:
        ends = (math.ceil((hz - self.first_hz) / self.step) for hz in (low, high))
        bins = slice(*(min(max(end, 0), self.bins) for end in ends))
        hz = self.first_hz + np.arange(bins.start, bins.stop) * self.step
        nearest = np.rint((hz - line.first_hz) / line.step_hz).astype(int)
        self.places[line.key] = bins, np.clip(nearest, 0, len(line.db) - 1)

    def put(self, line: Line, db: Array) -> bool:
        """Returns whether it belongs among these bins."""
        if line.key not in self.places:
            low = line.first_hz - line.step_hz / 2
            high, start = low + len(line.db) * line.step_hz, self.first_hz - self.step
            fits = start < low and high < start + (self.bins + 1) * self.step
            if not fits or abs(line.step_hz / self.step - 1) > 1e-3 or len(self.places) > self.bins:
                return False
            self._note(line, low, high)  # The first sweep has lost this line.
        bins, nearest = self.places[line.key]
        db[bins] = line.db[nearest]
        return True


class SweepTable:
    """`begin` reads the first sweep, which decides the bins."""

    def __init__(self, name: str, storage: Storage | Flow, files: ExitStack) -> None:
        self.name, self._storage, self._files = name, storage, files
        self.is_file, self.is_stopped = isinstance(storage, Storage), False
        if not isinstance(storage, Storage):
            self._storage = Stoppable(storage, lambda: self.is_stopped)
        self.left_out = Counter[str]()
        """Lines, by what is wrong with them."""
        self._writer: Writer | None = None
        self._lines = self._read_lines()

    def __enter__(self) -> "SweepTable":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._files.close()

    def stop(self) -> None:
        """Ends `sweeps` as the end of the text would."""
        self.is_stopped = True

    @property
    def is_live(self) -> bool:
        return not self.is_file

    @property
    def writer(self) -> Writer:
        assert self._writer
        return self._writer

    def _parts(self) -> Iterator[bytes]:
        storage, done = self._storage, 0
        while not (self.is_stopped and self.is_file):
            if isinstance(storage, Storage):
                if not len(raw := np.empty(min(storage.size - done, _READ_BYTES), np.uint8)):
                    return
                storage.fill(done, raw)
            elif (raw := storage.read(_READ_BYTES, 1, 0.1)) is None:  # type: ignore[assignment]
                return
            done += len(raw)
            if len(raw):
                yield raw.tobytes()

    def _leave_out(self, kind: str, text: str) -> None:
        if not self.left_out[kind]:
            warn(self.name, f"{text}. Such lines are left out, and counted")
        self.left_out[kind] += 1

    def _read_lines(self) -> Iterator[Line]:
        decimals, latest = 0, -math.inf
        for number, (text, is_whole) in enumerate(lines_of(self._parts()), 1):
            if not (fields := fields_of(text)) or (self.is_stopped and not is_whole):
                continue
            try:
                check_fields(fields)
                writer = self._writer or writer_of(fields)
                line, own = read_line(fields, writer, latest), len(fields[-1].partition(".")[2])
                if not is_whole and own < min(decimals, 1) and "n" not in fields[-1]:
                    raise ValueError("it ends within a level")
            except (ValueError, ArithmeticError, OSError) as error:
                self._leave_out("damaged", f"line {number} cannot be read: {error!s:.100}")
                continue
            self._writer, decimals, latest = writer, own, line.time
            yield line

    def begin(self, keywords: dict[str, Any]) -> PanoramaSettings:
        """`keywords` are settings that the user has given."""
        with reading(self.name):
            # A file's first sweep may have been cut short. A pipe's picture should not wait.
            passes, following = self._first_passes(_PASSES_COMPARED if self.is_file else 1)
            if not passes[0]:
                raise InputError("it has no line that can be read")
            longest = 0
            for number, each in enumerate(passes):
                is_alike = all(
                    math.isclose(line.step_hz, passes[0][0].step_hz, rel_tol=1e-3) for line in each
                )
                if is_alike and {line.key for line in each} > {
                    line.key for line in passes[longest]
                }:
                    longest = number
            lines = passes[longest]
            self._grid, self._order = _Grid(lines), {line.key: n for n, line in enumerate(lines)}
        self._lines = chain(*passes, following, self._lines)
        later = [*chain(*passes[longest + 1 :]), *following, lines[0]]
        self._usual = max(later[0].time - lines[0].time, 0) or 1.0
        levels = np.concatenate([line.db for line in lines])
        self.averages = _averages(levels := levels[levels > FLOOR_DB])
        return self._settings(levels, keywords)

    def _first_passes(self, most: int) -> tuple[list[list[Line]], list[Line]]:
        """With the line after them, if there is one."""
        passes, keys, levels = [list[Line]()], set[tuple[float, int]](), 0
        for line in self._lines:
            if line.key in keys:
                if len(passes) == most:
                    return passes, [line]
                passes.append([])
                keys, levels = set(), 0
            passes[-1].append(line)
            keys.add(line.key)
            if (levels := levels + len(line.db)) > 4 * MOST_BINS:
                raise InputError(f"its sweeps have over {MOST_BINS:,} bins, which is the most")
        return passes, []

    def _settings(self, levels: Array, keywords: dict[str, Any]) -> PanoramaSettings:
        grid, writer = self._grid, self.writer
        settings = PanoramaSettings.from_keywords(
            samp_rate=grid.step * _STAND_IN_SIZE,
            fft_size=_STAND_IN_SIZE,
            overlap=0,
            freq_low=grid.first_hz,
            freq_high=grid.first_hz + (grid.bins - 1.25) * grid.step,
            **{"window": writer.window, "unit": "dBFS/Hz" if writer.is_per_hz else "dB"} | keywords,
        )
        # The engine takes the level of a bin, and makes a density of it where that is the unit.
        self._to_bin_db = 10 * math.log10(settings.rbw_hz) * writer.is_per_hz
        low, high = np.percentile(levels, [5, 100]) if len(levels) else (-100, 0)
        top = 10 * math.ceil((high + _ROOM_ABOVE_DB) / 10)
        fitted = {
            "ref_level": top + round(self._to_bin_db + settings.level_offset),
            "range_db": top - 10 * math.floor((low - _ROOM_BELOW_DB) / 10),
        }
        return settings.replace(**fitted | keywords)

    def sweeps(self) -> Iterator[TableSweep]:
        """Each lasts from the end of the one before to its last line's time."""
        end = stamp_before = -math.inf
        shift = self._usual if self.writer.stamps_beginning else 0.0
        with reading(self.name):
            for db, stamp in self._gathered():
                if stamp < stamp_before - 1:
                    warn(self.name, "its clock goes back; later times are moved on to follow")
                    shift += stamp_before - stamp + self._usual
                passed, stamp_before = stamp + shift - end, stamp
                is_pause = passed > 4 * max(self._usual, 1)
                begin = stamp + shift - self._usual if is_pause else end
                end = max(stamp + shift, begin + _SHORTEST_SWEEP)
                self._usual = self._usual if is_pause else max(end - begin, self._usual / 2)
                yield TableSweep(db + np.float32(self._to_bin_db), begin, end)

    def _gathered(self) -> Iterator[tuple[Array, float]]:
        """A sweep ends with the first one's last line, or where that order goes back."""
        grid, order, reached, stamp = self._grid, self._order, -1, None
        db = np.full(grid.bins, np.nan, np.float32)
        for line in self._lines:
            place = order.get(line.key)
            if stamp is not None and place is not None and place <= reached:
                yield db, stamp
                db, stamp = np.full_like(db, np.nan), None
            if not grid.put(line, db):
                text = f"a line from {line.first_hz:.0f} Hz is not of the first sweep's bins"
                self._leave_out("other", text)
                continue
            reached, stamp = reached if place is None else place, line.time
            if place == len(order) - 1:  # A pipe's next sweep may be long in coming.
                yield db, stamp
                db, reached, stamp = np.full_like(db, np.nan), -1, None
        if stamp is not None:
            yield db, stamp


def _averages(db: Array) -> float:
    """How many spectra of noise would be as smooth as these levels are, four bins apart."""
    if len(db) < 32:
        return 1.0
    deviation = 1.4826 * float(np.median(abs(db[4:] - db[:-4]))) / 2**0.5 * math.log(10) / 10
    return min(max(max(deviation, 1e-3) ** -2, 1.0), _MOST_AVERAGES)
