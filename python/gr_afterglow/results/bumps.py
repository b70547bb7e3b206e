"""The bumps of a trace that stand clear of its floor, and of each other."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gr_afterglow.core.samples import Array

VALLEY_DB = 12.0
"""As for the detector's lobes: a valley this deep parts two signals, unless it is very narrow."""


@dataclass(frozen=True)
class Bump:
    """Its highest bin, and those around that which are above its valleys."""

    peak: int
    low: int
    high: int


def first_under(trace: Array, level: float) -> int:
    """Its length if there is none. It looks no further than it must, in a million bins."""
    done, size = 0, 64
    while done < len(trace):
        if (found := np.flatnonzero(trace[done : done + size] < level)).size:
            return done + int(found[0])
        done, size = done + size, 4 * size
    return len(trace)


def _reach(outwards: Array, level: float, floor: float, width: int) -> int | None:
    """From a peak to its first wide valley under `level`. None if something higher comes first.

    The nulls between sidelobes are deep too, but narrow. A guard band has a flat bottom.
    """
    at = 0
    while at < len(outwards):
        valley = at + first_under(outwards[at:], level)
        if valley > at and outwards[at:valley].max() > outwards[0]:
            return None
        wide_enough = outwards[valley : valley + max(width // 3, 1)]
        if not len(wide_enough) or wide_enough.max() < level:
            return valley
        beyond = outwards[valley : valley + width]
        is_channel = abs(beyond.max() - outwards[0]) < 6 and np.mean(beyond > outwards[0] - 6) > 0.5
        if is_channel and width > 8:  # Its neighbour is as strong, and has a flat top.
            return valley
        if np.sum(wide_enough < floor + 3) >= max(width // 16, 12):
            return valley
        at = valley + int(np.argmax(wide_enough >= level))
    return at


def bumps(db: Array, floor_db: Array, least_db: float, valley_db: float) -> Iterator[Bump]:
    """Strongest first. Each is `least_db` over the floor, and has a valley on either side."""
    beside = np.pad(db, 1, constant_values=-np.inf)
    peaks = np.flatnonzero((db >= beside[:-2]) & (db >= beside[2:]) & (db > floor_db + least_db))
    is_taken = np.zeros(len(db), bool)
    for peak in peaks[np.argsort(-db[peaks], kind="stable")].tolist():
        if is_taken[peak]:
            continue
        # Between weak signals, the valley can be no deeper than the floor.
        level = db[peak] - max(min(valley_db, 0.75 * (db[peak] - floor_db[peak])), 0.75 * least_db)
        sides = db[peak::-1], db[peak:]
        left, right = (first_under(side, level) for side in sides)
        reaches = [_reach(side, level, floor_db[peak], left + right - 1) for side in sides]
        low, high = peak + 1 - (reaches[0] or left), peak + (reaches[1] or right)
        if None not in reaches and not is_taken[low:high].any():
            yield Bump(peak, low, high)
        is_taken[low:high] = True
