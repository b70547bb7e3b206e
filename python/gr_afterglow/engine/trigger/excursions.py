"""An excursion is a stay over a mask, or in a box. This is what both kinds of finder share."""

from dataclasses import dataclass

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.opencl.ops.watch import Sightings

NO_BIN = 2**32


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
