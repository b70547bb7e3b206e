"""What a file's name may say about its samples."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

_T = TypeVar("_T", str, float)


@dataclass(frozen=True)
class Guess(Generic[_T]):
    value: _T
    part: str
    """Of the name, in words."""
    step: float = 1.0
    """What its last digit is worth."""

    def could_be(self: "Guess[float]", exact: float) -> bool:
        """Names round, or cut off."""
        return abs(exact - self.value) < max(self.step, 2.0)


@dataclass
class NameHints:
    datatype: Guess[str] | None = None
    samp_rate: Guess[float] | None = None
    center_freq: Guess[float] | None = None
    audio: str | None = None
    """The part that says that this is a receiver's sound."""
    is_about_another: bool = False
    """A recording's whole name with one more suffix, as in NAME.cu8.xcf."""
    doubts: dict[str, str] = field(default_factory=dict)
    """For a setting, why its guess may be wrong or was not made."""

    def complete_from(self, other: "NameHints") -> None:
        self.audio = self.audio or other.audio
        for setting in ("datatype", "samp_rate", "center_freq"):
            if getattr(self, setting) is None and setting not in self.doubts:
                setattr(self, setting, getattr(other, setting))
                if setting in other.doubts:
                    self.doubts[setting] = other.doubts[setting]
