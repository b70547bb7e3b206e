"""Whether one track is only a part of another: its splatter, a sidelobe, or a tone of its FSK."""

import math

import numpy as np

from gr_afterglow.core.scales import SLAB

from .track import Track, gap_between, width_of

SAME_TIME = SLAB + SLAB // 2
"""Edges of faint signals that are no more spectra apart than this may be at the same time."""
DYNAMIC_RANGE = 1e5
"""While a burst this much stronger lasts, a slight rise of the floor is its doing."""
BETWEEN_PATCHES = 16
"""Bins. A wide signal that is barely over the floor shows in patches, up to this far apart."""
_SHORT_SLABS = 8


def is_part_of(part: Track, whole: Track, run: tuple[int, int]) -> bool:
    """`run` is the first spectrum of theirs; and its end once it has ended, or else -1."""
    together = min(part.end, whole.end) - max(part.first, whole.first)
    if together < -2 * SAME_TIME or part.energy >= whole.energy:
        return False
    if part.report or part.is_dc or whole.is_dc:
        return False
    gap, width = gap_between(part.span, whole.span), width_of(whole.span)
    if part.is_diffuse and whole.is_diffuse and gap <= min(width, BETWEEN_PATCHES) and part.is_sure:
        return True
    weaker = whole.usual_level / part.usual_level
    if 0.1 < weaker < 10 and together >= 2 * SLAB and _take_turns(part, whole):
        return True

    is_faint = part.highest < 10 * part.noise_density
    slack = 2 * SAME_TIME if is_faint else SAME_TIME // 4
    if max(whole.first - part.first, part.end - whole.end) > max(slack, SAME_TIME):
        return False
    # Two signals that were both on from the start, or still are, need not belong together.
    begins = whole.first > run[0] + 1 and abs(part.first - whole.first) <= slack
    ends = abs(part.end - whole.end) <= slack and (begins or not 0 <= run[1] <= whole.end + 1)
    is_brief = part.slabs <= 2 or not part.is_sure
    touches = part.shared > 0.75 * part.slabs and gap_between(part.reach, whole.span) < 0
    if weaker < 10:
        return touches and gap <= width and (begins or ends or is_brief)
    if part.is_steady and not whole.is_steady:
        return False
    # Keying and modulation spread power that falls with the square of the distance.
    skirt = whole.usual_level * max(1, width / 4) / (max(gap, 0) + width / 2) ** 2
    is_likely = is_faint or gap <= width or weaker > 100 or (begins and ends)
    if touches or (part.highest < skirt and is_likely):
        is_patchy = 2 * part.slabs * SLAB < part.end - part.first
        is_short = whole.slabs < _SHORT_SLABS and (is_faint or weaker > 100)
        is_sidelobe = weaker > 100 and gap <= width and width_of(part.span) > max(width / 5, 7)
        return begins or ends or is_brief or is_patchy or is_short or is_sidelobe
    # A receiver that is driven hard spreads a little over all its band.
    is_outshone = weaker > DYNAMIC_RANGE and width_of(part.span) > 16 and not whole.is_steady
    return is_faint and (is_outshone or (weaker > 100 and part.is_diffuse and begins and ends))


def _take_turns(part: Track, whole: Track) -> bool:
    """Whether each is strong when the other is weak."""
    (slabs, series), (whole_slabs, whole_series) = part.series(), whole.series()
    inside = (whole_slabs[0] <= slabs) & (slabs <= whole_slabs[-1])
    slabs, series = slabs[inside], series[inside]
    if len(slabs) < 2:
        return False
    places = np.searchsorted(whole_slabs, slabs)
    both = np.stack([series, whole_series[places] * (whole_slabs[places] == slabs)[:, None]])
    sums = both.sum(axis=0)
    both = both[:, sums > np.median(sums) / 4]
    count = both.shape[1]
    if count < 2 * SLAB or both.sum(axis=1).min() * 10 <= both.sum():
        return False
    means = both.mean(axis=1)
    # One that fades in as another fades out, somewhere else, takes no turns with it.
    turns = np.count_nonzero(np.diff(both[0] * means[1] > both[1] * means[0]))
    widths = sorted((width_of(part.span), width_of(whole.span)))
    if turns < 3 or widths[1] > 4 * widths[0]:
        return False
    (own, shared), (_, others) = np.cov(both / means[:, None])
    least = min(max(0.6, 4.5 / math.sqrt(count)), 0.9)
    return bool(own > 0.1 and shared < -least * math.sqrt(own * others))
