"""What the reader of any header is given, and the checks that they all make."""

from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from gr_afterglow.core.errors import InputError

from .encoding import Encoding
from .guesses import NameHints
from .names import hints_in
from .recording import warn

_EARLIEST_DATE = 1e8  # 1973. Before it, a clock counts from when its radio was switched on.


class NotSamples(InputError):
    """The file is whole, and is something other than a recording that can be read."""


@dataclass
class Request:
    """One call of `open_recording`."""

    name: str
    """For messages."""
    override: Encoding | None
    files: ExitStack
    file_names: list[str] = field(default_factory=list)
    """Of the file, and then of what was found inside it."""
    inputs: list[Path] = field(default_factory=list)
    members: list[Path] = field(default_factory=list)
    guesses: list[str] = field(default_factory=list)

    def warn(self, text: str) -> None:
        warn(self.name, text)

    @property
    def hints(self) -> NameHints:
        """A member's name counts for more than its archive's."""
        hints = NameHints()
        for name in reversed(self.file_names):
            hints.complete_from(hints_in(name))
        return hints

    def encoding(self, header: Encoding) -> Encoding:
        """The user's, or else the header's."""
        if self.override is None or self.override.datatype == header.datatype:
            return header
        self.warn(f"its header says {header}, and it is read as {self.override}, as asked")
        return self.override

    def paired_if_named(self, header: Encoding) -> Encoding:
        """For writers that know I and Q in turn only as a plain list of numbers."""
        paired, named = replace(header, is_complex=True), self.hints.datatype
        if not header.is_complex and self.override and self.override.datatype == paired.datatype:
            return paired
        if self.override or header.is_complex:
            return self.encoding(header)
        if named and Encoding.named(named.value).datatype == paired.datatype:
            self.guesses.append(f"I and Q in turn, from {named.part}")
            return paired
        if header.kind != "f":
            self.warn(f"its integers are read as real; for I and Q in turn, give --format {paired}")
        return header

    def rate(self, value: float | None) -> float | None:
        if not value or 1e-6 <= value <= 1e15:
            return value or None
        self.warn(f"ignoring its sample rate, since {value:g} is not a rate")
        return None

    def center(self, value: float | None) -> float | None:
        if value is None or abs(value) < 1e18:
            return value
        self.warn(f"ignoring its centre, since {value:g} is not a frequency")
        return None

    def extent(self, start: int, declared: int, end: int) -> tuple[int, int]:
        """The samples from `start`, of a header that says how many bytes there are."""
        there = max(end - start, 0)
        if there < declared:
            self.warn(f"it is cut short: {declared - there} bytes of its samples are missing")
        elif there > declared:
            self.warn(f"{there - declared} bytes after its samples are left out")
        return start, min(declared, there)


def as_date(seconds: float) -> float | None:
    return seconds if _EARLIEST_DATE < seconds < 1e11 else None
