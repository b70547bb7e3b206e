"""Reads the two-column CSV of a mask or a calibration."""

import csv
import re
from pathlib import Path

import numpy as np

from .errors import InputError
from .files import AROUND_THE_TEXT, PathLike, decode_text
from .samples import Array
from .units import read_quantity

_LARGEST_FILE = 2**24
_NUMBER = re.compile(
    r"(?P<digits>[-+]?[\d.,]*\d[\d.,]*(?:e[-+]?\d+)?)(?:(?P<hertz>[kmg]?hz)|db[a-z/]*)?", re.I
)
_STARTS_LIKE_NUMBER = re.compile(r"[-+(]?[.,]?\d")
# Spreadsheets group thousands with spaces and apostrophes. A byte of an older code page is decoded
# as \xNN, and the last two here are those signs in Windows' one.
_GROUPING = re.compile(r"[\s'\u2019]|\\xa0|\\x92")
_UNIT_IN_HEADER = re.compile(r"(?:^|[^a-z]|\\x..)([kmg]hz)", re.I)
_TRUE_MINUS = "\u2212"

_Row = tuple[int, list[str]]
"""A line's number, and its first two cells."""


def load_mask(path: PathLike) -> Array:
    """Reads (frequency in Hz, level) points from CSV, as people and spreadsheets write it."""
    return load_points(path, "mask")


def load_points(path: PathLike, kind: str) -> Array:
    """`kind` names the file in errors."""
    try:
        with Path(path).open("rb") as file:
            raw = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    try:
        if len(raw) > _LARGEST_FILE:
            raise InputError(f"it is over {_LARGEST_FILE >> 20} MiB")
        text = decode_text(raw, "backslashreplace").strip(AROUND_THE_TEXT)
        return _points(text.replace(_TRUE_MINUS, "-").splitlines())
    except (InputError, csv.Error) as error:
        raise InputError(f"{kind} {path}: {error}") from None


def _header_and_rows(lines: list[str]) -> tuple[list[str], list[_Row]]:
    data = [line for line in lines if _STARTS_LIKE_NUMBER.match(line.lstrip("\"' \t;,|"))]
    delimiter = next((d for d in ";\t|," if data and d in data[-1].strip()), " ")
    header: list[str] = []
    rows: list[_Row] = []
    # A word beside a number is a note if a header follows, and else a damaged first point.
    doubtful: list[_Row] = []
    for number, line in enumerate(lines, 1):
        fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        cells = [cell.strip() for cell in fields if cell.strip()]
        numeric = [bool(_NUMBER.fullmatch(_squeezed(cell))) for cell in cells]
        comment = not cells or (cells[0].startswith("#") and numeric != [False, True])
        if not comment and (rows or numeric[0]):
            # Further columns are notes, unless they could be the far side of a decimal comma.
            if len(cells) < 2 or (any(numeric[2:]) and len(cells) != len(header)):
                raise _wrong_count(number, len(cells), delimiter)
            rows.append((number, cells[:2]))
        elif numeric == [False, True]:
            doubtful.append((number, cells))
        elif len(cells) >= 2 and not rows:
            header, doubtful = cells, []
    return header, doubtful + rows


def _wrong_count(line: int, cells: int, delimiter: str) -> InputError:
    values = "1 value" if cells == 1 else f"{cells} values"
    text = f"line {line} has {values}, not a frequency and a level"
    if cells > 2 and delimiter == ",":
        text += "; with decimal commas, part them with semicolons"
    return InputError(text)


def _level_comes_first(header: list[str]) -> bool:
    if not header or "hz" in header[0].lower().replace("/hz", ""):
        return False
    return bool(re.search("freq|(?<!/)hz", header[1], re.I))


def _points(lines: list[str]) -> Array:
    header, rows = _header_and_rows(lines)
    if not rows:
        raise InputError("it has no lines of frequency and level")
    freq_at, level_at = (1, 0) if _level_comes_first(header) else (0, 1)
    unit = _UNIT_IN_HEADER.search(header[freq_at]) if header else None
    mark = _decimal_mark([cell for _, cells in rows for cell in cells])
    return np.array(
        [
            (
                _value(cells[freq_at], line, mark, unit[1] if unit else "Hz"),
                _value(cells[level_at], line, mark),
            )
            for line, cells in rows
        ]
    )


def _squeezed(cell: str) -> str:
    return _GROUPING.sub("", cell)


def _reading(digits: str, mark: str, unit: str = "") -> float | None:
    """The value if `mark` is the decimal mark, and the other one groups thousands."""
    point, group = re.escape(mark), re.escape("," if mark == "." else ".")
    whole = rf"(\d*|[1-9]\d{{0,2}}({group}\d{{3}})+)"
    if not re.fullmatch(rf"[-+]?{whole}({point}\d*)?(e[-+]?\d+)?", digits, re.I):
        return None
    quantity = read_quantity(re.sub(group, "", digits).replace(mark, ".") + unit)
    return quantity.value if quantity else None


def _decimal_mark(cells: list[str]) -> str | None:
    """The mark that the file shows to be its decimal one, if it shows only one."""
    numbers = [match["digits"] for cell in cells if (match := _NUMBER.fullmatch(_squeezed(cell)))]
    possible = [mark for mark in ".," if all(_reading(n, mark) is not None for n in numbers)]
    if len(possible) == 2 and not any("," in number for number in numbers):
        return "."
    return possible[0] if len(possible) == 1 else None


def _value(cell: str, line: int, mark: str | None, hertz: str = "") -> float:
    """For a frequency, `hertz` is the unit of a cell that names none."""
    values = set()
    if match := _NUMBER.fullmatch(_squeezed(cell)):
        unit = (match["hertz"] or hertz) if hertz else ""
        readings = (_reading(match["digits"], each, unit) for each in mark or ".,")
        values = {value for value in readings if value is not None and np.isfinite(value)}
    if not values:
        raise InputError(f"line {line}: {cell!r:.40} is not a number")
    if len(values) > 1:
        raise InputError(
            f"line {line}: {cell!r} could be {min(values):g} or {max(values):g}; "
            "write it without thousands marks, and with a decimal point"
        )
    return values.pop()
