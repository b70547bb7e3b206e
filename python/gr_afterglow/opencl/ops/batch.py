"""How a batch of spectra is divided. The kernels' side of this is kernels/batch.cl."""

from dataclasses import dataclass

from gr_afterglow.core.samples import Array
from gr_afterglow.opencl.handles import Arguments, Buffer

from .launch import ceil_div, uints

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
        """Spectra in the first segment."""
        return min(self.spectra, self.frame_length - self.already)

    @property
    def later(self) -> int:
        """Spectra in the second, and at most in any after it."""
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
    """What a front end hands to the accumulator, all on the device."""

    rows: Buffer
    """The histogram row of each bin of each spectrum."""
    traces: Buffer
    """Each piece's planes."""
    good: Buffer
    """Each piece's number of good spectra."""
    per_segment: int

    @property
    def outputs(self) -> Arguments:
        return {"rows": self.rows, "piece_traces": self.traces, "piece_good": self.good}


@dataclass(frozen=True)
class DeviceSamples:
    """A batch's samples. Spectra come first from the seam, then from `samples` at `offset`."""

    seam: Buffer
    seam_spectra: int
    samples: Buffer
    offset: int = 0

    @classmethod
    def whole(cls, samples: Buffer, offset: int = 0) -> "DeviceSamples":
        """With no seam."""
        return cls(samples, 0, samples, offset)
