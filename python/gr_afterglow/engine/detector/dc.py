"""Tells the DC spike from the signals that pass over it."""

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.scales import SLAB, Scales
from gr_afterglow.results.bands import sums_below

from .floors import Levels


def take_out_dc(lobes: Array, cells: Array, levels: Levels, scales: Scales) -> Array:
    """Returns which lobes are the spike alone. From the others it is subtracted, in place."""
    is_dc, bins = np.zeros(len(lobes), bool), np.flatnonzero(levels.dc)
    middle = int(levels.dc.argmax())
    at = np.flatnonzero((lobes["low"] <= middle) & (middle < lobes["high"]))
    if not len(bins) or not len(at):
        return is_dc
    own, spike = lobes.take(at), levels.dc.sum()
    is_inside = (own["low"][:, None] <= bins) & (bins < own["high"][:, None])
    places = np.where(is_inside, (own["first_cell"] - own["low"])[:, None] + bins, 0)
    present = (own["excess"] != 0).mean(axis=1)
    inside = (cells[places] * is_inside).sum(axis=1) / present
    outside = own["excess"].mean(axis=1) / present - inside
    # Beside a spike there is often a hump of noise, which belongs to it.
    below = sums_below(np.where(levels.dc > 0, 0, levels.hump))
    hump = np.minimum(below[own["high"]] - below[own["low"]], spike)
    stray = scales.deviation(SLAB) * np.sqrt(scales.bin_spread / (own["high"] - own["low"]))
    noise = 7 * stray * (own["noise"] + hump)
    # A carrier's own modulation takes from it what it puts beside it. A steady channel only
    # seems to, in the slabs in which it beats against the spike.
    steady = sums_below(np.maximum(levels.steady - levels.hump, 0))
    is_channel = steady[own["high"]] - steady[own["low"]] > outside / 3
    is_whole = is_channel | (inside > 0.8 * spike - noise)
    is_beside = (outside > hump + noise + spike * 1e-4) & is_whole
    is_mixed = is_beside | (inside > 2 * spike + noise)
    is_dc[at] = ~is_mixed

    mixed, is_inside, places = at[is_mixed], is_inside[is_mixed], places[is_mixed]
    taken = levels.dc[bins] * is_inside
    cells[places[is_inside]] -= (taken * present[is_mixed, None])[is_inside]
    excess = lobes["excess"][mixed]
    lobes["excess"][mixed] = np.where(excess != 0, excess - taken.sum(axis=1)[:, None], 0)
    # The spike beats with the noise, which then strays further in each spectrum.
    beat = np.sqrt(2 * spike * scales.noise_bins * levels.floor[middle])
    lobes["noise"][mixed] += beat * np.sqrt(
        (lobes["high"] - lobes["low"])[mixed] / scales.bin_spread
    )
    for index in mixed[lobes["highest"][mixed] < 2 * levels.dc[middle]]:
        _measure_again(lobes[index], cells, levels, beat)
    return is_dc


def _measure_again(lobe: np.void, cells: Array, levels: Levels, beat: float) -> None:
    """For a signal that is no stronger than the spike."""
    bins = slice(lobe["low"], lobe["high"])
    own, is_beside = cells[lobe["first_cell"] :][: bins.stop - bins.start], levels.dc[bins] == 0
    if is_beside.sum() > 4 and own.sum() < 8 * beat:  # Only its other bins can be trusted.
        own[:] = np.interp(np.arange(len(own)), np.flatnonzero(is_beside), own[is_beside])
        lobe["excess"], lobe["noise"] = own.sum(), levels.floor[bins].sum()
    core = lobe["low"] + np.flatnonzero(own >= min(own.max() / 100, own.max()))
    lobe["core_low"], lobe["core_high"] = core[0], core[-1] + 1
    lobe["core_noise"] = levels.floor[core[0] : core[-1] + 1].sum()
    lobe["highest"] = lobe["peak"] = own.max()
