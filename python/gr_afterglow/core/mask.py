"""Frequency masks, and their two-column CSV."""

import csv
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .errors import InputError, SettingsError
from .files import PathLike, decode_text, whole_file
from .samples import Array
from .settings import Settings

_LARGEST_FILE = 2**24
_MULTIPLIERS = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9}
_NUMBER = re.compile(r"([-+]?[\d.,]*\d[\d.,]*(?:e[-+]?\d+)?)(?:([kmg]?)hz|db[a-z/]*)?", re.I)
_STARTS_LIKE_NUMBER = re.compile(r"[-+(]?[.,]?\d")


@dataclass(frozen=True, eq=False)
class Mask:
    """Levels at frequencies, joined by straight lines, and level beyond the first and last.

    Without frequencies, the levels are spread over the bins, and follow a retune.
    """

    freq_hz: Array | None
    db: Array

    @classmethod
    def of(cls, value: Any, bins: int) -> "Mask":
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
            raise SettingsError(
                f"mask_db must be one level, {bins} levels or (frequency, level) points, "
                f"not of shape {given.shape}"
            )
        if np.isnan(given).any():
            raise SettingsError("mask_db must not hold NaN")
        return cls(None, np.atleast_1d(given))

    def levels(self, settings: Settings) -> Array:
        if self.freq_hz is not None:
            return np.asarray(np.interp(settings.freq_hz, self.freq_hz, self.db))
        return np.asarray(self.db[np.arange(settings.bins) * len(self.db) // settings.bins])

    def points(self, settings: Settings) -> Array:
        if self.freq_hz is not None:
            return np.column_stack([self.freq_hz, self.db])
        points = np.column_stack([settings.freq_hz, np.clip(self.levels(settings), -2000, 2000)])
        return points[[0, -1]] if len(self.db) == 1 else points


def save_mask(path: PathLike, points: Any) -> None:
    """Writes (frequency in Hz, level) points as CSV."""
    mask = Mask.of(points, 0)
    if mask.freq_hz is None:
        raise SettingsError("a saved mask is (frequency, level) points")
    rows = zip(mask.freq_hz.tolist(), mask.db.tolist(), strict=True)
    with whole_file(path) as file:
        file.write("".join(["freq_hz,level_db\n", *(f"{f!r},{db!r}\n" for f, db in rows)]).encode())


def load_mask(path: PathLike) -> Array:
    """Reads (frequency in Hz, level) points from CSV, as people and spreadsheets write it."""
    try:
        with Path(path).open("rb") as file:
            raw = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    try:
        if len(raw) > _LARGEST_FILE:
            raise InputError(f"it is over {_LARGEST_FILE >> 20} MiB")
        return _points(decode_text(raw).replace("\u2212", "-").splitlines())
    except (InputError, csv.Error) as error:
        raise InputError(f"mask {path}: {error}") from None


def _points(lines: list[str]) -> Array:
    data = [line for line in lines if _STARTS_LIKE_NUMBER.match(line.lstrip("\"' \t;,|"))]
    delimiter = next((d for d in ";\t|," if data and d in data[-1].strip()), " ")
    header: list[str] = []
    rows: list[tuple[int, list[str]]] = []
    # A word beside a number is a note if a header follows, and else a damaged first point.
    doubtful: list[tuple[int, list[str]]] = []
    for number, line in enumerate(lines, 1):
        fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        cells = [cell.strip() for cell in fields if cell.strip()]
        numeric = [bool(_NUMBER.fullmatch(_squeezed(cell))) for cell in cells]
        comment = not cells or (cells[0].startswith("#") and numeric != [False, True])
        if not comment and (rows or numeric[0]):
            # Further columns are notes, unless they could be the far side of a decimal comma.
            if len(cells) < 2 or (any(numeric[2:]) and len(cells) != len(header)):
                hint = "; with decimal commas, part them with semicolons"
                raise InputError(
                    f"line {number} has {len(cells)} value{'s' * (len(cells) > 1)}, "
                    "not a frequency and a level" + hint * (len(cells) > 2 and delimiter == ",")
                )
            rows.append((number, cells[:2]))
        elif numeric == [False, True]:
            doubtful.append((number, cells))
        elif len(cells) >= 2 and not rows:
            header, doubtful = cells, []
    rows = doubtful + rows
    if not rows:
        raise InputError("it has no lines of frequency and level")

    swapped = bool(header and "hz" not in header[0].lower().replace("/hz", "")
                   and re.search("freq|(?<!/)hz", header[1], re.I))  # fmt: skip
    unit = re.search(r"(?<![a-z])([kmg])hz", header[swapped], re.I) if header else None
    mark = _decimal_mark([cell for _, cells in rows for cell in cells])
    points = []
    for number, cells in rows:
        frequency, own_unit = _value(cells[swapped], number, mark)
        prefix = own_unit if own_unit is not None else unit[1] if unit else ""
        level = _value(cells[not swapped], number, mark)[0]
        points.append((frequency * _MULTIPLIERS[prefix.lower()], level))
    return np.array(points)


def _squeezed(cell: str) -> str:
    return re.sub(r"[\s'\u2019]", "", cell)


def _reading(digits: str, mark: str) -> float | None:
    """The value if `mark` is the decimal mark, and the other one groups thousands."""
    point, group = re.escape(mark), re.escape("," if mark == "." else ".")
    whole = rf"(\d*|[1-9]\d{{0,2}}({group}\d{{3}})+)"
    if not re.fullmatch(rf"[-+]?{whole}({point}\d*)?(e[-+]?\d+)?", digits, re.I):
        return None
    return float(re.sub(group, "", digits).replace(mark, "."))


def _decimal_mark(cells: list[str]) -> str | None:
    """The mark that the file shows to be its decimal one, if it shows only one."""
    numbers = [match[1] for cell in cells if (match := _NUMBER.fullmatch(_squeezed(cell)))]
    possible = [mark for mark in ".," if all(_reading(n, mark) is not None for n in numbers)]
    if len(possible) == 2 and not any("," in number for number in numbers):
        return "."
    return possible[0] if len(possible) == 1 else None


def _value(cell: str, line: int, mark: str | None) -> tuple[float, str | None]:
    match = _NUMBER.fullmatch(_squeezed(cell))
    readings = {_reading(match[1], each) for each in mark or ".,"} if match else set()
    values = [value for value in readings if value is not None and np.isfinite(value)]
    if not match or not values:
        raise InputError(f"line {line}: {cell!r:.40} is not a number")
    if len(values) > 1:
        raise InputError(
            f"line {line}: {cell!r} could be {min(values):g} or {max(values):g}; "
            "write it without thousands marks, and with a decimal point"
        )
    return values[0], match[2]
