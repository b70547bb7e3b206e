"""The log's rows: how their levels are packed, and how several become one."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gr_afterglow.core.axis import Axis
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings

SPECTRA, DENSITY = "spectra", "density"
SCALES, COARSER = 11, 4
_FINEST_SECONDS = 0.25
_UNSEEN, _STEPS_A_DB = -(2**15), 100
_STEPS_AN_OCTAVE, _OCTAVES = 32, 64


def slot_seconds(scale: int) -> float:
    return _FINEST_SECONDS * float(COARSER**scale)


def slot_of(time: float, scale: int) -> int:
    return math.floor(time / slot_seconds(scale))


@dataclass(frozen=True)
class Tuning:
    """One set of bins in a log. A retune, or another FFT size, window or unit, makes another."""

    center_freq: float
    span_hz: float
    bins: int
    unit: str
    rbw_hz: float

    @property
    def freq_hz(self) -> Array:
        return axis_of(self).freq_hz


def axis_of(tuning: Tuning) -> Axis:
    return Axis(tuning.center_freq, tuning.span_hz, tuning.bins)


@dataclass(frozen=True)
class Grid:
    """What a row's values stand for. Only rows of one grid can merge."""

    tuning: Tuning
    base_db: float
    """What levels count from: for a density, the bottom of its lowest row."""
    range_db: float = 0.0
    levels: int = 0
    bins_per_column: int = 0

    @classmethod
    def of_spectra(cls, settings: Settings) -> "Grid":
        axis = settings.axis
        tuning = Tuning(axis.center_freq, axis.span_hz, axis.bins, settings.unit, settings.rbw_hz)
        return cls(tuning, 100.0 * round(settings.level_offset / 100))

    @classmethod
    def of_density(cls, settings: Settings, most_columns: int) -> "Grid":
        tuning, each = cls.of_spectra(settings).tuning, -(-settings.bins // most_columns)
        return cls(tuning, settings.bottom_level, settings.range_db, settings.levels, each)

    @property
    def kind(self) -> str:
        return DENSITY if self.levels else SPECTRA


@dataclass(frozen=True)
class Row:
    grid: Grid
    scale: int
    time: float
    until: float
    seconds: float
    """Of signal in it, which is its weight in a mean."""
    data: bytes


def scale_for(duration: float, least: int) -> int:
    """A row is shorter than four slots of its scale, so a search knows how far back to look."""
    while least < SCALES - 1 and duration >= slot_seconds(least + 1):
        least += 1
    return least


def pack_spectra(grid: Grid, max_db: Array, mean_db: Array) -> bytes:
    """NaN is a bin that was not seen."""
    steps = np.rint((np.stack([max_db, mean_db]) - np.float32(grid.base_db)) * _STEPS_A_DB)
    return bytes(np.fmax(np.clip(steps, _UNSEEN + 1, -_UNSEEN - 1), _UNSEEN).astype("<i2").data)


def levels_of(rows: Sequence[Row], trace: int) -> Array:
    """(rows, bins) in dB. Trace 0 is the max, and 1 the mean."""
    bins = rows[0].grid.tuning.bins
    steps = np.stack([np.frombuffer(row.data, "<i2", bins, 2 * bins * trace) for row in rows])
    db = steps / np.float32(_STEPS_A_DB)
    db += np.array([[row.grid.base_db] for row in rows], np.float32)
    db[steps == _UNSEEN] = np.nan
    return np.asarray(db)


class SpectraSum:
    """The max, and the mean of power, of all that is added."""

    def __init__(self, grid: Grid) -> None:
        self._grid, bins = grid, grid.tuning.bins
        self.max_db = np.full(bins, np.nan, np.float32)
        self._energy, self._seconds = np.zeros(bins), np.zeros(bins)

    def add(self, max_db: Array, mean_db: Array, seconds: Array) -> None:
        """Rows of levels, and the seconds of signal in each."""
        np.fmax(self.max_db, np.fmax.reduce(max_db), out=self.max_db)
        power = np.exp((mean_db - np.float32(self._grid.base_db)) * np.float32(math.log(10) / 10))
        weights = seconds[:, None]
        if (is_unseen := np.isnan(power)).any():
            power[is_unseen], weights = 0, weights * ~is_unseen
        self._energy += (power * weights).sum(axis=0)
        self._seconds += weights.sum(axis=0)

    def add_rows(self, rows: Sequence[Row]) -> "SpectraSum":
        self.add(levels_of(rows, 0), levels_of(rows, 1), np.array([row.seconds for row in rows]))
        return self

    @property
    def mean_db(self) -> Array:
        with np.errstate(invalid="ignore", divide="ignore"):
            db = 10 * np.log10((self._energy / self._seconds).astype(np.float32))
        return np.asarray(db + np.float32(self._grid.base_db))

    def packed(self) -> bytes:
        return pack_spectra(self._grid, self.max_db, self.mean_db)


def pack_density(share: Array) -> bytes:
    """On a log scale, on which one hit never becomes none."""
    octaves = np.log2(np.maximum(share, np.float32(2.0 ** (1 - _OCTAVES)))) + _OCTAVES
    steps = np.where(share > 0, np.rint(octaves * _STEPS_AN_OCTAVE), 0)
    return zlib.compress(steps.astype("<u2").data, 1)


def mean_density(rows: Sequence[Row]) -> Array:
    """(levels, columns), of rows on one grid."""
    shares = np.exp2(np.arange(_OCTAVES * _STEPS_AN_OCTAVE + 1) / _STEPS_AN_OCTAVE - _OCTAVES)
    shares[0], seconds = 0, sum(row.seconds for row in rows)
    total = sum(
        (shares * row.seconds / seconds).take(
            np.frombuffer(zlib.decompress(row.data), "<u2"), mode="clip"
        )
        for row in rows
    )
    return np.asarray(total, np.float32).reshape(rows[0].grid.levels, -1)


def merged(rows: Sequence[Row], scale: int) -> Row:
    grid = rows[0].grid
    if len(rows) == 1:
        data = rows[0].data
    elif grid.kind == DENSITY:
        data = pack_density(mean_density(rows))
    else:
        data = SpectraSum(grid).add_rows(rows).packed()
    time, until = min(row.time for row in rows), max(row.until for row in rows)
    return Row(grid, scale, time, until, sum(row.seconds for row in rows), data)
