"""How a batch of spectra is divided. The kernels' side of this is kernels/batch.cl."""

from dataclasses import dataclass
from typing import Any

from gr_afterglow.core.samples import Array

from .launch import ceil_div, uints

PLANES = 3
# A piece sums power in plain float32; this many terms keep the mean within 0.0002 dB.
LONGEST_PIECE = 1024


@dataclass(frozen=True)
class Cut:
    """A batch of `spectra`, after `already` spectra of a frame of `frame_length`."""

    spectra: int
    already: int
    frame_length: int

    @property
    def first(self) -> int:
        return min(self.spectra, self.frame_length - self.already)

    @property
    def later(self) -> int:
        return min(self.spectra - self.first, self.frame_length)

    @property
    def segments(self) -> int:
        return max(1, ceil_div(self.already + self.spectra, self.frame_length))

    @property
    def closing(self) -> int:
        """The number of frames that the batch completes."""
        return (self.already + self.spectra) // self.frame_length

    def parts(self, wanted: int, shortest: int, longest: int) -> int:
        """Parts per segment: `wanted` in all at most, unless one would exceed `longest`."""
        segment = max(self.first, self.later)
        parts = min(wanted * segment // max(self.spectra, 1), segment // shortest)
        return max(1, parts, ceil_div(segment, longest))

    def argument(self, parts: int) -> Array:
        return uints(self.spectra, self.first, self.later, parts)


@dataclass(frozen=True)
class Pieces:
    """What a front end hands to the display stage, all on the device."""

    rows: Any
    traces: Any
    good: Any
    per_segment: int


@dataclass(frozen=True)
class Source:
    """Samples on the device. Spectra come first from the seam, then from `samples`."""

    seam: Any
    seam_spectra: int
    samples: Any
    offset: int = 0
