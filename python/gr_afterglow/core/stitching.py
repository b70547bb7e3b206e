"""Which of several tunings gives each frequency of a panorama.

A tuning is worst at its centre, where the DC spike is, and at its edges, where its filter droops.
So each has two sides, and a frequency comes from the side whose best place is nearest.
"""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from .samples import Array

USUAL_CROP = 0.4
_FAR_OFF = 1e30
_Width = TypeVar("_Width", float, Array)


@dataclass(frozen=True)
class Cuts:
    """In order of frequency: from `low` to `high`, the panorama is that of `source`."""

    source: Array
    low: Array
    high: Array

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, which: slice | Array) -> "Cuts":
        return Cuts(self.source[which], self.low[which], self.high[which])


def side_width(span: _Width, crop: float) -> _Width:
    """Of each side's good part, which is also how far its middle is from the centre.

    Between the two is a hole of the same width, which one side of the next tuning fills.
    """
    return span * (1 - crop) / 3


def stitch(lows: Array, highs: Array, bests: Array) -> Cuts:
    """Of bands that are each best at one frequency. What none covers is left out."""
    ordered = np.sort(bests)
    edges = np.unique(np.concatenate([lows, highs, (ordered[1:] + ordered[:-1]) / 2]))
    middles = (edges[1:] + edges[:-1]) / 2
    nearest, source = np.full(len(middles), np.inf), np.full(len(middles), -1)
    firsts, ends = edges.searchsorted(lows).tolist(), edges.searchsorted(highs).tolist()
    for number, covered in enumerate(map(slice, firsts, ends)):
        distance = abs(middles[covered] - bests[number])
        source[covered][distance < nearest[covered]] = number
        np.minimum(nearest[covered], distance, out=nearest[covered])
    begins = np.flatnonzero(np.diff(source, prepend=-2))
    cuts = Cuts(source[begins], edges[begins], edges[np.append(begins[1:], len(source))])
    return cuts[cuts.source >= 0]


def stitch_tunings(lows: Array, highs: Array, centers: Array, sides: Array, spikes: Array) -> Cuts:
    """`sides` are their `side_width`, and `spikes` how far their DC spikes reach.

    A tuning's centre serves only where no other tuning reaches at all.
    """
    below, above = (np.clip(centers + way * spikes, lows, highs) for way in (-1, 1))
    cuts = stitch(
        np.concatenate([lows, above, below]),
        np.concatenate([below, highs, above]),
        np.concatenate([centers - sides, centers + sides, np.full(len(centers), _FAR_OFF)]),
    )
    return Cuts(cuts.source % len(centers), cuts.low, cuts.high)
