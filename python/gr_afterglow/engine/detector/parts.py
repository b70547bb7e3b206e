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
# Ratios of power.
_ALIKE, _FAR_WEAKER, _SPUR = 10, 100, 3000
# The tones of FSK are no more than this many of their own widths apart.
_WIDEST_SHIFT = 40
# Enough to tell whether two take turns. More would stall a band of many long signals.
_COMPARED_SLABS = 256


def is_brief(track: Track) -> bool:
    """Noise just before or after it may have made it longer."""
    if not 2 * SLAB < track.end - track.first <= 5 * SLAB:
        return track.end - track.first <= 2 * SLAB
    series = track.series()[1]
    return bool(series.sum() ** 2 < SLAB * (series**2).sum())


def is_part_of(part: Track, whole: Track, run: tuple[int, int]) -> bool:
    """`run` is the first spectrum of theirs, and the end of those that have been seen."""
    together = min(part.end, whole.end) - max(part.first, whole.first)
    if together < -2 * SAME_TIME or part.energy >= whole.energy:
        return False
    if part.report or part.is_dc or whole.is_dc:
        return False
    gap, width = gap_between(part.span, whole.span), width_of(whole.span)
    if part.is_diffuse and whole.is_diffuse and gap <= min(width, BETWEEN_PATCHES) and part.is_sure:
        return True
    if _is_speckle(part, whole):
        return True
    if whole.usual_level > _ALIKE * part.usual_level:
        return _is_splatter(part, whole, run)
    if together >= 2 * SLAB and take_turns(part, whole):
        return True
    begins, ends, is_within = _edges(part, whole, run)
    is_scrap = (part.slabs <= 2 or not part.is_sure) and width_of(part.span) < 4 * width
    if gap < 0 and (begins or ends):
        return is_within
    return is_within and _touches(part, whole) and gap <= width and (begins or ends or is_scrap)


def _is_faint(track: Track) -> bool:
    return track.highest < 10 * track.noise_density


def _touches(part: Track, whole: Track) -> bool:
    """Whether, most of the time, there is no clean noise between them."""
    return part.shared > 0.75 * part.slabs and gap_between(part.reach, whole.span) < 0


def _edges(part: Track, whole: Track, run: tuple[int, int]) -> tuple[bool, bool, bool]:
    """Whether they begin together; end together; and the part lies within the other's time.

    Two signals that were both on from the start, or still are, need not belong together.
    """
    slack = 2 * SAME_TIME if _is_faint(part) else SAME_TIME // 4
    begins = whole.first > run[0] + 1 and abs(part.first - whole.first) <= slack
    ends = abs(part.end - whole.end) <= slack and (begins or whole.end + 1 < run[1])
    outside = max(whole.first - part.first, part.end - whole.end)
    is_after = part.first >= whole.end - 1 and outside > slack + 1
    is_after |= part.first > whole.end + SLAB // 2 and part.is_sure and not part.is_diffuse
    return begins, ends, outside <= max(slack, SAME_TIME) and not is_after


def _is_speckle(part: Track, whole: Track) -> bool:
    """A burst of one or two spectra has deep holes at random, and shows in patches."""
    if whole.highest > 2 * _ALIKE * part.highest:
        return False
    are_simultaneous = min(part.end, whole.end) > max(part.first, whole.first)
    widths = width_of(whole.span) + width_of(part.span)
    is_near = gap_between(part.span, whole.span) <= max(2 * BETWEEN_PATCHES, widths)
    if not (are_simultaneous and is_near and widths > BETWEEN_PATCHES):
        return False
    return is_brief(part) and is_brief(whole) and abs(_middle(part) - _middle(whole)) < 1.5


def _middle(track: Track) -> float:
    """The spectrum about which its power lies."""
    slabs, series = track.series()
    weights = np.maximum(series, 0) ** 2 + 1e-60
    return float(np.average(slabs[:, None] * SLAB + np.arange(SLAB), weights=weights))


def _is_splatter(part: Track, whole: Track, run: tuple[int, int]) -> bool:
    """For a part that is much weaker."""
    begins, ends, is_within = _edges(part, whole, run)
    if not is_within or (part.is_steady and not whole.is_steady):
        return False
    gap, width = gap_between(part.span, whole.span), width_of(whole.span)
    is_faint, touches = _is_faint(part), _touches(part, whole)
    is_far_weaker = whole.usual_level > _FAR_WEAKER * part.usual_level
    is_patchy = 2 * part.slabs * SLAB < part.end - part.first
    is_wide = width_of(part.span) > BETWEEN_PATCHES
    is_spur = begins and ends and whole.usual_level > _SPUR * part.usual_level
    is_click = is_brief(part) and (begins or ends) and is_far_weaker
    if is_wide and (is_spur or is_click):
        return True
    is_apart = not touches and gap > max(2 * width, BETWEEN_PATCHES * (begins and ends))
    if is_apart and part.slabs >= _SHORT_SLABS and not (is_patchy or is_faint):
        return False
    # Keying and modulation spread power that falls with the square of the distance.
    skirt = whole.usual_level * max(1, width / 4) / (max(gap, 0) + width / 2) ** 2
    is_likely = is_faint or gap <= width or is_far_weaker or (begins and ends)
    if touches or (part.highest < skirt and is_likely):
        is_scrap = part.slabs <= 2 or not part.is_sure
        is_short = whole.slabs < _SHORT_SLABS and (is_faint or is_far_weaker)
        is_sidelobe = is_far_weaker and gap <= width and width_of(part.span) > max(width / 5, 7)
        is_haze = is_far_weaker and is_wide and part.is_diffuse and whole.is_keyed
        return any((begins, ends, is_scrap, is_patchy, is_short, is_sidelobe, is_haze))
    # A receiver that is driven hard spreads a little over all its band.
    is_outshone = whole.usual_level > DYNAMIC_RANGE * part.usual_level and not whole.is_steady
    is_spread = is_outshone and is_wide
    return is_faint and (is_spread or (is_far_weaker and part.is_diffuse and begins and ends))


def take_turns(part: Track, whole: Track) -> bool:
    """Whether each is strong when the other is weak."""
    widths = sorted((width_of(part.span), width_of(whole.span)))
    if widths[1] > 4 * widths[0] or gap_between(part.span, whole.span) > _WIDEST_SHIFT * widths[0]:
        return False
    if part.usual_level > _ALIKE * whole.usual_level or not (part.is_keyed and whole.is_keyed):
        return False
    (slabs, series), (whole_slabs, whole_series) = part.series(), whole.series()
    end = slabs.searchsorted(whole_slabs[-1], "right")
    inside = slice(max(slabs.searchsorted(whole_slabs[0]), end - _COMPARED_SLABS), end)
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
    if turns < 3:
        return False
    (own, shared), (_, others) = np.cov(both / means[:, None])
    least = min(max(0.6, 4.5 / math.sqrt(count)), 0.9)
    return bool(own > 0.1 and shared < -least * math.sqrt(own * others))
