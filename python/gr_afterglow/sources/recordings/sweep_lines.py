"""The lines of a sweep's CSV: date, time, low Hz, high Hz, bin width, samples, and the levels."""

import codecs
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import lru_cache
from itertools import chain

import numpy as np

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.files import AROUND_THE_TEXT
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.display import FLOOR_DB

_LONGEST_LINE = 2**25
_HIGHEST_DB = 500
# How Microsoft's C library prints the logarithm of zero.
_WINDOWS_INFINITY = "-1.#J"


@dataclass(frozen=True)
class Writer:
    """What differs between the programs. None of it is in the file."""

    name: str
    window: str
    """Its default."""
    is_in_utc: bool = False
    is_per_hz: bool = False
    stamps_beginning: bool = False
    """A line's time is when its sweep began, and not when it was written."""
    first_bin: float = 0.0
    """How many bins above `low` the first level is."""


RTL_POWER = Writer("rtl_power", "rectangular")
HACKRF_SWEEP = Writer("hackrf_sweep", "hann", first_bin=0.5)
SOAPY_POWER = Writer("soapy_power", "hann", is_in_utc=True, is_per_hz=True)
AFTERGLOW = Writer("afterglow sweep", "flat-top", stamps_beginning=True)


@dataclass(frozen=True, eq=False)
class Line:
    time: float
    first_hz: float
    step_hz: float
    db: Array

    @property
    def key(self) -> tuple[float, int]:
        """The same in each sweep."""
        return self.first_hz, len(self.db)


def lines_of(parts: Iterator[bytes]) -> Iterator[tuple[str, bool]]:
    """Each with whether its end has come."""
    first, held = next(parts, b""), ""
    for text in codecs.iterdecode(chain([first], parts), json.detect_encoding(first), "replace"):
        *whole, held = re.split(r"\r\n|\n|\r", held + text)
        yield from ((line, True) for line in whole)
        if len(held) > _LONGEST_LINE:
            raise InputError(f"it has a line of over {_LONGEST_LINE} characters")
    yield held, False


def fields_of(text: str) -> list[str]:
    """None for a blank line. A spreadsheet adds quotes, and fills up short lines."""
    if ";" in text or ("\t" in text and ", " not in text):  # Then a comma is a decimal mark.
        text = re.sub("[;\t]", ",", text.replace(",", "."))
    bare = text.replace('"', "").replace(_WINDOWS_INFINITY, "-inf").strip(AROUND_THE_TEXT + ", \t")
    return bare.split(",") if bare else []


def check_fields(fields: list[str]) -> None:
    if len(fields) < 7:
        raise ValueError("it has no levels")
    if not re.fullmatch(r" *\d{4}-\d\d-\d\d *", fields[0]):
        raise ValueError(f"its date must be as 2026-12-31, and not {fields[0]!r:.30}")


def writer_of(fields: list[str]) -> Writer:
    low, high, step = map(float, fields[2:5])
    if "." in fields[2]:
        return SOAPY_POWER
    if "." in fields[1]:
        return HACKRF_SWEEP
    # Ours fit to the hertz. rtl_power's step is rounded, and it writes its last level twice.
    excess = (len(fields) - 6) * step - (high - low)
    repeats = fields[-1].strip() == fields[-2].strip()
    return RTL_POWER if abs(excess) > 1 and (repeats or excess > step / 2) else AFTERGLOW


@lru_cache(4)
def _seconds(date: str, time: str, is_in_utc: bool, fold: int) -> float:
    whole, _, fraction = time.strip().partition(".")
    moment = datetime.strptime(f"{date.strip()} {whole}", "%Y-%m-%d %H:%M:%S")
    zoned = moment.replace(tzinfo=timezone.utc) if is_in_utc else moment.replace(fold=fold)
    return zoned.timestamp() + float(f"0.{fraction}")


def read_line(fields: list[str], writer: Writer, latest: float) -> Line:
    """Raises ValueError, with the cause. `latest` is the time of the line before."""
    (low, high, step), db = map(float, fields[2:5]), np.array(fields[6:], np.float64)
    if not (-1e18 < low < high < 1e18 and 1e-6 < step <= 1.01 * (high - low)):
        raise ValueError("its frequencies make no sense")
    # The step is rounded to two decimals, and rtl_power's crop can leave two levels more.
    wanted, slack = (high - low) / step, 0.5 + (high - low) / step * 0.005 / step
    if not wanted - slack <= len(db) <= wanted + slack + 3:
        raise ValueError(f"it has {len(db)} levels, where its frequencies make {wanted:.0f}")
    if writer is RTL_POWER and len(db) > 1 and len(db) - 1 >= wanted - slack:
        db = db[:-1]
    step = (high - low) / len(db) if abs(len(db) - wanted) <= slack else step
    first = (low + high) / 2 + (writer.first_bin - len(db) / 2) * step
    db[db > _HIGHEST_DB] = np.nan
    # When summer time ends, an hour of local time comes twice.
    time, second_time = (_seconds(fields[0], fields[1], writer.is_in_utc, fold) for fold in (0, 1))
    time = max(time, second_time) if time < latest - 1 else time
    return Line(time, first, step, np.maximum(db, FLOOR_DB).astype(np.float32))
