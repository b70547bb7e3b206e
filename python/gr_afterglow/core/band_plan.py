"""Band plans, as gqrx keeps them in bandplan.csv."""

import csv
import math
from dataclasses import dataclass
from pathlib import Path

from .errors import InputError
from .files import PathLike, decode_text
from .units import printable, read_quantity

_COLUMNS = ("lowest Hz", "highest Hz", "mode", "step", "colour", "name")
_MOST_BYTES = 2**22


@dataclass(frozen=True)
class Band:
    low_hz: float
    high_hz: float
    colour: str
    name: str


def load_band_plan(path: PathLike) -> list[Band]:
    try:
        with Path(path).open("rb") as file:
            raw = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the band plan {path}: {error.strerror}") from error
    if len(raw) > _MOST_BYTES:
        raise InputError(f"the band plan {path} is larger than {_MOST_BYTES // 2**20} MiB")
    bands = []
    for number, line in enumerate(decode_text(raw, "replace").splitlines(), 1):
        if line.strip(" \t,") and not line.lstrip(' \t"').startswith("#"):
            try:
                bands.append(_band(next(csv.reader([line], skipinitialspace=True))))
            except (ValueError, csv.Error) as error:
                raise InputError(f"{path}, line {number}: {error}") from error
    if not bands:
        raise InputError(f"the band plan {path} has no bands")
    return bands


def _band(fields: list[str]) -> Band:
    if len(fields) < len(_COLUMNS):
        raise ValueError(f"a band needs these, with commas between: {', '.join(_COLUMNS)}")
    low, high = (_hertz(text) for text in fields[:2])
    if low > high:
        raise ValueError("the lowest frequency is above the highest")
    name = ", ".join(filter(None, map(str.strip, fields[5:])))
    return Band(low, high, fields[4].strip(), printable(name))


def _hertz(text: str) -> float:
    quantity = read_quantity(text)
    if quantity is None or not math.isfinite(quantity.value):
        raise ValueError(f"{text[:40]!r} is not a frequency")
    return quantity.value
