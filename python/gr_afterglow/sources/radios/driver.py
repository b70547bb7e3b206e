"""What is particular to one kind of radio."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from gr_afterglow.core.samples import Array, SampleType
from gr_afterglow.core.units import engineering

READ_SECONDS = 0.05
"""How long a driver waits for samples."""
_UNITS = {"center_freq": "Hz", "samp_rate": "S/s"}
_NAMES = {"center_freq": "centre", "samp_rate": "rate", "gain": "gain", "ppm": "correction"}


def in_words(name: str, value: Any) -> str:
    if name in _UNITS:
        return engineering(value, _UNITS[name], 12)
    return value if isinstance(value, str) else f"{value:g} {'dB' if name == 'gain' else name}"


@dataclass
class Taken:
    """What a radio has made of some settings."""

    values: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add(self, name: str, wanted: Any, value: Any) -> None:
        self.values[name] = value
        unnoticed = 0.5 if name == "center_freq" else 1e-3
        if wanted != value and abs(wanted - value) > unnoticed:
            asked, given = in_words(name, wanted), in_words(name, value)
            self.notes.append(f"its {_NAMES[name]} is {given}, where {asked} was asked for")


class Driver(Protocol):
    """One connection. A failure of it is an OSError, and a refused setting a SettingsError."""

    kind: SampleType

    @property
    def buffer_samples(self) -> int:
        """How many the radio hands over at a time."""

    def start(self, wanted: dict[str, Any]) -> Taken:
        """The result has the rate and the centre, whether they are wanted or not."""

    def apply(self, wanted: dict[str, Any]) -> Taken: ...

    def read(self) -> tuple[Array, int | None]:
        """Samples, maybe none. If some were lost before them, how many; 0 if that is unknown."""

    def close(self) -> None: ...
