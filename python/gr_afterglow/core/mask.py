"""Frequency masks."""

import os
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .axis import Axis
from .errors import SettingsConflict, SettingsError
from .files import PathLike, whole_file
from .mask_file import load_mask
from .samples import Array


@dataclass(frozen=True, eq=False)
class Mask:
    """Levels at frequencies, joined by straight lines, and level beyond the first and last.

    Without frequencies, the levels are spread over the bins, and follow a retune.
    """

    freq_hz: Array | None
    db: Array

    @classmethod
    def of(cls, value: "Mask | ArrayLike | PathLike", bins: int) -> "Mask":
        """From one level, one for each bin, (frequency, level) points, or a CSV file's path."""
        if isinstance(value, Mask):
            return value
        if isinstance(value, str | os.PathLike):
            value = load_mask(value)
        try:
            given = np.asarray(value)
        except ValueError:
            given = np.array(None)
        if given.dtype.kind not in "fiu" or given.size == 0:
            raise SettingsError(f"mask_db must hold numbers, not {value!r:.60}")
        given = given.astype(np.float64)
        if given.ndim == 2 and given.shape[1] == 2:
            if not np.isfinite(given).all():
                raise SettingsError("mask_db's points must be finite")
            points = given[np.argsort(given[:, 0], kind="stable")]
            return cls(points[:, 0], points[:, 1])
        if given.shape not in ((), (1,), (bins,)):
            # A row of levels would fit another FFT size.
            refusal = SettingsConflict if given.ndim == 1 else SettingsError
            raise refusal(
                f"mask_db must be one level, {bins} levels or (frequency, level) points, "
                f"not of shape {given.shape}"
            )
        if np.isnan(given).any():
            raise SettingsError("mask_db must not hold NaN")
        return cls(None, np.atleast_1d(given))

    def levels(self, axis: Axis) -> Array:
        if self.freq_hz is not None:
            return np.asarray(np.interp(axis.freq_hz, self.freq_hz, self.db))
        return np.asarray(self.db[np.arange(axis.bins) * len(self.db) // axis.bins])

    def points(self, axis: Axis) -> Array:
        if self.freq_hz is not None:
            return np.column_stack([self.freq_hz, self.db])
        points = np.column_stack([axis.freq_hz, np.clip(self.levels(axis), -2000, 2000)])
        return points[[0, -1]] if len(self.db) == 1 else points


def save_mask(path: PathLike, points: ArrayLike) -> None:
    """Writes (frequency in Hz, level) points as CSV."""
    mask = Mask.of(points, 0)
    if mask.freq_hz is None:
        raise SettingsError("a saved mask is (frequency, level) points")
    rows = zip(mask.freq_hz.tolist(), mask.db.tolist(), strict=True)
    with whole_file(path) as file:
        file.write("".join(["freq_hz,level_db\n", *(f"{f!r},{db!r}\n" for f, db in rows)]).encode())
