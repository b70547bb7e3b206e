"""What a viewer may ask of a hub. Commands are plain data, so they can come from anywhere."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Configure:
    changes: Mapping[str, Any]


@dataclass(frozen=True)
class Refit:
    """A new scale for the histogram that no user asked for, so it leaves the notice alone."""

    ref_level: float
    range_db: float


@dataclass(frozen=True)
class Reset:
    pass


@dataclass(frozen=True, eq=False)
class SetMask:
    mask_db: Any
    """Whatever `Trigger.set_mask` takes."""


@dataclass(frozen=True)
class Learn:
    seconds: float


@dataclass(frozen=True)
class Arm:
    armed: bool


@dataclass(frozen=True)
class SetCapturing:
    changes: Mapping[str, Any]


@dataclass(frozen=True)
class Tune:
    changes: Mapping[str, Any]
    """Of the values in the status's `radio`."""


@dataclass(frozen=True)
class StopAt:
    """For a sweep. With None it goes on."""

    freq_hz: float | None


Command = Configure | Refit | Reset | SetMask | Learn | Arm | SetCapturing | Tune | StopAt
