"""Calibration tables: decibels to add, at frequencies."""

import os
from functools import cached_property
from typing import Any

import numpy as np

from .errors import SettingsError
from .mask_file import load_points
from .samples import Array

_LARGEST_DB = 1000
# The kernels multiply by the table, less its middle, in float32.
_WIDEST_SPREAD_DB = 300


class Calibration(tuple[tuple[float, float], ...]):
    """(frequency, dB) points, ascending, joined by straight lines and level beyond the ends."""

    has_warned = False

    @cached_property
    def _columns(self) -> Array:
        return np.array(self).T.copy()

    @cached_property
    def _hash(self) -> int:
        return super().__hash__()

    def __hash__(self) -> int:  # Settings are keys in the window, and a table can be long.
        return self._hash

    @cached_property
    def middle_db(self) -> float:
        return float(self._columns[1].min() + self._columns[1].max()) / 2

    def db_at(self, freq_hz: Array) -> Array:
        return np.asarray(np.interp(freq_hz, *self._columns))


def check_calibration(name: str, value: Any) -> Calibration:
    """From points, or the path of a CSV file."""
    if isinstance(value, Calibration):
        return value
    if isinstance(value, str | os.PathLike):
        value = load_points(value, name)
    try:
        points = np.asarray(value)
    except ValueError:
        points = np.array(None)
    if points.dtype.kind not in "fiu" or points.shape[1:] != (2,) or not len(points):
        raise SettingsError(
            f"{name} must be (frequency, dB) points or a CSV file's path, not {value!r:.60}"
        )
    points = points[np.argsort(points[:, 0], kind="stable")].astype(np.float64)
    if not np.isfinite(points).all():
        raise SettingsError(f"{name}'s points must be finite")
    db = points[:, 1]
    if abs(db).max() > _LARGEST_DB or np.ptp(db) > _WIDEST_SPREAD_DB:
        raise SettingsError(
            f"{name} runs from {db.min():g} to {db.max():g} dB; it must stay within "
            f"{_LARGEST_DB} dB of 0, and vary by {_WIDEST_SPREAD_DB} dB at most"
        )
    return Calibration(map(tuple, points.tolist()))
