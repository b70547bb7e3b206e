"""What a viewer may ask of a hub. Commands are plain data, so they can come from anywhere."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

_RANGES_DB = (10, 20, 50, 100, 120, 150, 200)
_DIVISIONS = 10


@dataclass(frozen=True)
class Configure:
    changes: Mapping[str, Any]


@dataclass(frozen=True)
class StepReference:
    """Steps start from the settings as they are at their turn, so quick key presses add up."""

    divisions: int

    def applied_to(self, ref_level: float, range_db: float) -> float:
        return ref_level + self.divisions * range_db / _DIVISIONS


@dataclass(frozen=True)
class StepRange:
    wider: bool

    def applied_to(self, range_db: float) -> float:
        if self.wider:
            return min((each for each in _RANGES_DB if each > range_db), default=range_db)
        return max((each for each in _RANGES_DB if each < range_db), default=range_db)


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


Command = Configure | StepReference | StepRange | Reset | SetMask | Learn | Arm
