"""A log's contents as the lines of a CSV file."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from gr_afterglow.core.files import row_of
from gr_afterglow.core.sigmf import utc

from .lists import KINDS
from .queries import Spectra

TRACES = ("max", "mean")
NAMES = (*TRACES, *KINDS)
Table = tuple[Sequence[str], Iterator[Sequence[object]]]


def of_spectra(spectra: Spectra, trace: str) -> Table:
    """A column for each bin, headed by its frequency. One that was not seen is empty."""
    header = ["utc", "time", "duration", *(f"{hz:.15g}" for hz in spectra.freq_hz)]
    rows = zip(spectra.time, spectra.duration, getattr(spectra, f"{trace}_db"), strict=True)
    return header, (
        [utc(time), f"{time:.6f}", f"{duration:.6f}"]
        + [f"{level:.2f}".replace("nan", "") for level in levels.tolist()]
        for time, duration, levels in rows
    )


def of_entries(table: str, entries: Iterable[Any], by_name: bool = False) -> Table:
    """With `by_name`, a capture is given without its folder."""

    def cell(value: object) -> object:
        return value.name if isinstance(value, Path) and by_name else value

    names = [each.name for each in fields(KINDS[table])]
    return ["utc", *names], ([utc(each.time), *map(cell, row_of(each, names))] for each in entries)
