"""A source yields chunks of samples, and says where in the signal each is."""

from dataclasses import dataclass
from typing import Protocol

from gr_afterglow.core.samples import Array

from .recordings.recording import Capture


@dataclass(frozen=True)
class Chunk:
    samples: Array
    """There may be none: a pipe can be silent, or turn out to have ended."""
    position: int
    begins: Capture | None
    """The tuning and the time, on the first chunk with samples after a retune, gap or seek."""
    ends: bool
    """The next chunk does not continue this one."""


class Source(Protocol):
    def read(self, most: int, into: Array | None = None) -> Chunk | None:
        """Up to `most` samples, which may be put in `into`. None at the end."""
