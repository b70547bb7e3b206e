"""What a trigger reports."""

import csv
import io
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields

from gr_afterglow.core.files import PathLike, whole_file


@dataclass(frozen=True)
class Event:
    """What a trigger saw. docs/triggers.md defines each field."""

    offset: int
    time: float
    duration: float
    freq_low: float
    freq_high: float
    peak_freq: float
    peak_db: float
    ongoing: bool


def save_events(path: PathLike, events: Iterable[Event]) -> None:
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(field.name for field in fields(Event))
    table.writerows((*astuple(event)[:-1], int(event.ongoing)) for event in events)
    with whole_file(path) as file:
        file.write(text.getvalue().encode())
