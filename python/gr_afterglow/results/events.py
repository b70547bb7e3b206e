"""What a trigger reports."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields

from gr_afterglow.core.files import PathLike, row_of, save_csv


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
    unit: str = field(default="dBFS", compare=False)


def event_columns(*units: str) -> list[str]:
    """In dBFS there is no column for the unit, so the table is all numbers."""
    has_unit = any(not unit.startswith("dBFS") for unit in units)
    return [each.name for each in fields(Event)][: None if has_unit else -1]


def save_events(path: PathLike, events: Sequence[Event]) -> None:
    names = event_columns(*{event.unit for event in events})
    save_csv(path, names, (row_of(event, names) for event in events))
