"""An excursion is a stay over a mask, or in a box. This is what both kinds of finder share."""

from dataclasses import dataclass

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.opencl.ops.watch import Sightings

NO_BIN = 2**32
RISE_DB = 1 / 16
"""For each spectrum. A power of two, so that no rounding depends on how the stream is cut."""


@dataclass(frozen=True, slots=True)
class Excursion:
    """Consecutive spectra, numbered [first, end), and what was over the mask in them."""

    first: int
    end: int
    low_bin: int = NO_BIN
    high_bin: int = -1
    peak_dbfs: float = -np.inf
    peak_bin: int = 0

    def joined(self, other: "Excursion") -> "Excursion":
        return Excursion(
            min(self.first, other.first),
            max(self.end, other.end),
            min(self.low_bin, other.low_bin),
            max(self.high_bin, other.high_bin),
            *max((self.peak_dbfs, self.peak_bin), (other.peak_dbfs, other.peak_bin)),
        )


@dataclass(frozen=True, slots=True)
class Line:
    """A carrier, as far as it has been seen alone. Its level may fall at once, but rises slowly, so
    that a burst in its own bins is not taken for it."""

    lowest: tuple[float, int]
    """A level, less `RISE_DB` for each spectrum before it, and its bin."""
    last: int
    """The spectrum in which it was last seen."""

    def joined(self, other: "Line") -> "Line":
        return Line(min(self.lowest, other.lowest), max(self.last, other.last))

    @property
    def peak_dbfs(self) -> float:
        return self.lowest[0] + RISE_DB * self.last

    @property
    def peak_bin(self) -> int:
        return self.lowest[1]


Found = list[tuple[Excursion, bool]]
"""Each with whether it is ongoing."""


def summary(seen: Sightings, which: Array, first: int, end: int) -> Excursion:
    """Of some sightings, which lie in the spectra [first, end)."""
    over = which[seen.over[which]]
    if not len(over):
        return Excursion(first, end)
    # The strongest, and of equal ones the highest bin, as `Excursion.joined` chooses.
    top = over[np.argmax(seen.peak_dbfs[over] * 2**32 + seen.peak_bin[over])]
    edges = int(seen.low_bin[over].min()), int(seen.high_bin[over].max())
    return Excursion(first, end, *edges, float(seen.peak_dbfs[top]), int(seen.peak_bin[top]))
