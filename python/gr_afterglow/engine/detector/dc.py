"""Tells the DC spike from the signals that pass over it."""

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.scales import SLAB, Scales

from .floors import Levels


def take_out_dc(lobes: Array, cells: Array, levels: Levels, scales: Scales) -> Array:
    """Returns which lobes are the spike alone. From the others it is subtracted, in place."""
    is_dc, bins = np.zeros(len(lobes), bool), np.flatnonzero(levels.dc)
    middle = int(levels.dc.argmax())
    at = np.flatnonzero((lobes["low"] <= middle) & (middle < lobes["high"]))
    if not len(bins) or not len(at):
        return is_dc
    own, spike = lobes[at], levels.dc.sum()
    is_inside = (own["low"][:, None] <= bins) & (bins < own["high"][:, None])
    places = np.where(is_inside, (own["first_cell"] - own["low"])[:, None] + bins, 0)
    present = (own["excess"] != 0).mean(axis=1)
    inside = (cells[places] * is_inside).sum(axis=1) / present
    outside = own["excess"].mean(axis=1) / present - inside
    # Beside a spike there is often a hump of noise, which belongs to it.
    below = np.cumsum(np.append(0, np.maximum(levels.quiet - levels.floor - levels.dc, 0)))
    hump = below[own["high"]] - below[own["low"]]
    stray = scales.deviation(SLAB) * np.sqrt(scales.bin_spread / (own["high"] - own["low"]))
    noise = 7 * stray * (own["noise"] + hump)
    # A carrier's own modulation takes from it what it puts beside it.
    is_beside = (outside > hump + noise + spike * 1e-4) & (inside > 0.8 * spike - noise)
    is_mixed = is_beside | (inside > 2 * spike + noise)
    is_dc[at] = ~is_mixed

    mixed, is_inside, places = at[is_mixed], is_inside[is_mixed], places[is_mixed]
    taken = levels.dc[bins] * is_inside
    cells[places[is_inside]] -= (taken * present[is_mixed, None])[is_inside]
    excess = lobes["excess"][mixed]
    lobes["excess"][mixed] = np.where(excess != 0, excess - taken.sum(axis=1)[:, None], 0)
    # The spike beats with the noise, which then strays further.
    lobes["noise"][mixed] += np.sqrt(2 * spike * lobes["noise"][mixed])
    for index in mixed[lobes["highest"][mixed] < 2 * levels.dc[middle]]:
        _find_core(lobes[index], cells, levels.floor)
    return is_dc


def _find_core(lobe: np.void, cells: Array, floor: Array) -> None:
    """As kernels/lobes.cl does."""
    own = cells[lobe["first_cell"] :][: lobe["high"] - lobe["low"]]
    core = lobe["low"] + np.flatnonzero(own >= min(own.max() / 100, own.max()))
    lobe["core_low"], lobe["core_high"], lobe["highest"] = core[0], core[-1] + 1, own.max()
    lobe["core_noise"] = floor[core[0] : core[-1] + 1].sum()
