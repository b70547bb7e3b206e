"""Chains a block's lobes into strokes: one signal, at about one level, in consecutive slabs.

This is the part of joining that needs no judgement, so numpy can do it for all lobes at once.
"""

from dataclasses import dataclass

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.scales import SLAB, Scales
from gr_afterglow.results.bands import sums_below

# A stroke ends where its level or its width changes by more than these factors.
_LEVEL_STEP, _WIDTH_STEP = 4.0, 1.8
OFF = 1 / 30
"""A signal that has fallen to this share of its power is off."""
# Standard deviations. Noise beside a signal reaches the first now and then, but not the second.
_LIKELY, _CLEAR = 4.0, 5.5


@dataclass(slots=True)
class Stroke:
    """Spectra count from the first of their tuning. Powers are sums of bins, over the floor."""

    first: int
    end: int
    first_core: tuple[int, int]
    last_core: tuple[int, int]
    first_level: float
    last_level: float
    level: float
    """The mean, while it is on."""
    energy: float
    peak: float
    highest: float
    """Its strongest bin in any slab."""
    noise_density: float
    """The floor of a bin in its core."""
    deviation: float
    """Of the noise in one spectrum of it."""
    is_steady: bool
    """Whether it is what its bins hold even while they are quiet."""
    is_dc: bool
    shared: int
    """Slabs in which it touches another lobe."""
    reach: tuple[int, int]
    """The bins that it touches through those."""
    first_slab: int
    surety: float
    """Its energy, in standard deviations of noise's."""
    is_clear: bool
    is_diffuse: bool
    """Whether it is barely over the floor in all its bins."""
    excess: Array
    """A row for each slab, with the power of each spectrum."""
    low: int
    profile: Array
    """The energy of each bin, from `low` on."""

    @property
    def bins(self) -> tuple[int, int]:
        return self.low, self.low + len(self.profile)

    def could_hide(self, level: float) -> tuple[int, int]:
        """The spectra, from first to end, in which its bins have enough power to hold another."""
        is_enough = self.excess.ravel() > level / 4 - 2 * self.deviation
        first = self.first_slab * SLAB
        return first + int(is_enough.argmax()), first + len(is_enough) - int(
            is_enough[::-1].argmax()
        )


def _on_spectra(excess: Array, deviation: Array) -> tuple[Array, Array, Array]:
    """For each lobe, the first spectrum in which it is on, the end of those, and their level."""
    highest = excess.max(axis=1)
    is_on = excess >= np.maximum(highest * OFF, np.minimum(2.5 * deviation, highest / 4))[:, None]
    is_on[highest < 5 * deviation] = True  # Too weak to tell.
    first, end = is_on.argmax(axis=1), SLAB - is_on[:, ::-1].argmax(axis=1)
    # Among weak spectra, those that seem off are noise's doing.
    spectra = np.where(highest > 20 * deviation, is_on.sum(axis=1), end - first)
    return first, end, np.maximum(excess.sum(axis=1) / spectra, 1e-30)


def _overlapping(lobes: Array, among: Array, slabs_later: int) -> tuple[Array, Array]:
    """For each lobe, the first in another slab whose core overlaps its own, and how many do."""

    def on_one_line(each: Array, later: int, edge: str) -> Array:
        return np.asarray(((each["slab"].astype(np.int64) + later) << 17) + each[edge])

    highs, lows = on_one_line(among, 0, "core_high"), on_one_line(among, 0, "core_low")
    first = np.searchsorted(highs, on_one_line(lobes, slabs_later, "core_low"), "right")
    return first, np.searchsorted(lows, on_one_line(lobes, slabs_later, "core_high")) - first


def worth_joining(lobes: Array, slabs: int, scales: Scales) -> Array:
    """A doubtful lobe counts only as the beginning or the end of a better one."""
    stray = scales.deviation(SLAB) * np.sqrt(scales.bin_spread / (lobes["high"] - lobes["low"]))
    is_likely = lobes["excess"].mean(axis=1) > _LIKELY * stray * lobes["noise"]
    likely = lobes.compress(is_likely)
    is_beside = _overlapping(lobes, likely, -1)[1] + _overlapping(lobes, likely, 1)[1] > 0
    is_at_an_end = (lobes["slab"] == 0) | (lobes["slab"] == slabs - 1)
    return lobes.compress(is_likely | is_beside | is_at_an_end)


def _heads(
    lobes: Array, first: Array, end: Array, level: Array, is_dc: Array, most_gap: int
) -> Array:
    """For each lobe, the one with which its stroke begins."""
    before, before_count = _overlapping(lobes, lobes, -1)
    after_count, width = (
        _overlapping(lobes, lobes, 1)[1],
        lobes["core_high"] - lobes["core_low"] + 4,
    )
    own, before = np.arange(len(lobes)), np.minimum(before, len(lobes) - 1)
    continues = (before_count == 1) & (after_count[before] == 1) & (first - end[before] <= most_gap)
    for values, step in ((level, _LEVEL_STEP), (width, _WIDTH_STEP)):
        continues &= (values < step * values[before]) & (values[before] < step * values)
    heads = np.where(continues & (is_dc == is_dc[before]), before, own)
    while not np.array_equal(further := heads[heads], heads):
        heads = further
    return heads


def strokes_of(
    lobes: Array,
    cells: Array,
    is_dc: Array,
    steady: Array,
    origin: int,
    most_gap: int,
    scales: Scales,
) -> list[Stroke]:
    """In order of their beginnings. `origin` numbers the block's first spectrum.

    `steady` is the power over the floor that each bin has even while it is quiet.
    """
    if not len(lobes):
        return []
    widths, excess = lobes["high"] - lobes["low"], lobes["excess"].astype(np.float64)
    deviation = lobes["noise"] * np.sqrt(np.minimum(scales.bin_spread / widths, 1))
    first, end, level = _on_spectra(excess, deviation)
    first, end = (origin + SLAB * lobes["slab"].astype(np.int64) + edge for edge in (first, end))
    heads = _heads(lobes, first, end, level, is_dc, most_gap)

    order = np.argsort(heads, kind="stable")
    lobes, widths, excess, deviation = (
        lobes.take(order),
        widths[order],
        excess[order],
        deviation[order],
    )
    first, end, level, is_dc = first[order], end[order], level[order], is_dc[order]
    starts = np.flatnonzero(np.diff(heads[order], prepend=-1))
    stops = np.append(starts[1:], len(lobes))
    lasts, counts = stops - 1, stops - starts

    low, high = (
        np.minimum.reduceat(lobes["low"], starts),
        np.maximum.reduceat(lobes["high"], starts),
    )
    places = np.concatenate([[0], np.cumsum(high - low)])
    lobe_places = np.repeat(places[:-1] - low, counts) + lobes["low"]
    within = np.arange(widths.sum()) - np.repeat(np.cumsum(widths) - widths, widths)
    in_order = cells[np.repeat(lobes["first_cell"], widths) + within]
    profiles = np.bincount(np.repeat(lobe_places, widths) + within, in_order) * SLAB

    def total(values: Array) -> Array:
        return np.asarray(np.add.reduceat(values, starts, dtype=np.float64))

    energy, below = total(excess.sum(axis=1)), sums_below(steady)
    expected = total(below[lobes["high"]] - below[lobes["low"]]) * SLAB
    is_shared = widths < lobes["run_high"] - lobes["run_low"]
    core_low, core_high = lobes["core_low"], lobes["core_high"]
    noise_density = total(lobes["core_noise"]) / total(core_high - core_low)
    mean_deviation = total(deviation) / counts
    surety = energy / mean_deviation / np.sqrt(counts * SLAB)
    columns = (
        first[starts],
        end[lasts],
        np.stack([core_low[starts], core_high[starts]], axis=1),
        np.stack([core_low[lasts], core_high[lasts]], axis=1),
        # The slab at a stroke's end may hold only a part of it.
        np.maximum(level[starts], level[np.minimum(starts + 1, lasts)]),
        np.maximum(level[lasts], level[np.maximum(lasts - 1, starts)]),
        total(level) / counts,
        energy,
        np.maximum.reduceat(lobes["peak"], starts),
        np.maximum.reduceat(lobes["highest"], starts),
        noise_density,
        mean_deviation,
        is_dc[starts] | (0.5 * energy < expected) & (expected < 2 * energy),
        is_dc[starts],
        np.add.reduceat(is_shared, starts, dtype=np.int64),
        np.stack(
            [
                np.minimum.reduceat(lobes["run_low"], starts),
                np.maximum.reduceat(lobes["run_high"], starts),
            ],
            axis=1,
        ),
        origin // SLAB + lobes["slab"][starts].astype(np.int64),
        surety,
        surety > _CLEAR,
        np.maximum.reduceat(profiles, places[:-1]) < 3.5 * noise_density * counts * SLAB,
    )
    edges = (each.tolist() for each in (starts, stops, low, places[:-1], places[1:]))
    strokes = [
        Stroke(*fields, excess[start:stop], lowest, profiles[begin:after])  # type: ignore[call-arg]
        for fields, start, stop, lowest, begin, after in zip(
            zip(*(column.tolist() for column in columns), strict=True), *edges, strict=True
        )
    ]
    # In each slab the strongest go first, so that they claim their own signals.
    return sorted(strokes, key=lambda stroke: (stroke.first_slab, -stroke.first_level))
