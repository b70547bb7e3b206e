"""The signals in a snapshot's traces, by the detector's notion of a floor and of a band."""

import math
from dataclasses import dataclass
from itertools import islice

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.scales import scales_of
from gr_afterglow.core.tapers import MainLobe

from .bands import occupied, own_width
from .bumps import VALLEY_DB, Bump, bumps, first_under
from .floor import floor_of_trace, runs_of, smoothed, starts_at_zero
from .snapshot import Snapshot

# Steady carriers are told apart by a dip of this much.
_RESOLVED_DB = 3.0
# Over the floor. The floor itself has wide ripples.
_FAINTEST_DB, _FAINTEST_WIDE_DB = 0.5, 2.0
# Lines that are this little under a burst's peak, and part of the same hill, are its keying.
_KEYING_DB = 40.0
# Half-way between two bins of a rectangular window, a tone fills three.
_MOST_FILLED_BY_A_TONE = 3.5


@dataclass(frozen=True)
class Emission:
    """`bin`, `freq_hz` and `db` are of its peak. The rest is of the mean, less the floor."""

    bin: float
    freq_hz: float
    db: float
    freq_low: float
    freq_high: float
    bandwidth_hz: float
    power_db: float
    snr_db: float


def _deviation(snapshot: Snapshot) -> float:
    """Of noise's mean in one bin, as a share of it."""
    return min(scales_of(snapshot.settings).deviation(max(snapshot.spectra, 1)), 1)


def _raw_floor(snapshot: Snapshot, db: Array, deviation: float) -> Array:
    own, from_zero = snapshot.settings.unmirrored, starts_at_zero(snapshot.settings)
    return np.pad(
        floor_of_trace(db[own], deviation, from_zero), (own.start, len(db) - own.stop), "reflect"
    )


def floor_of(snapshot: Snapshot) -> Array:
    """The mean level of noise in each bin."""
    deviation = _deviation(snapshot)
    # The median of an average of few spectra is under its mean.
    return _raw_floor(snapshot, snapshot.mean_db, deviation) - 30 * math.log10(1 - deviation**2 / 9)


class _Traces:
    """Only the bins that are no mirror of others."""

    def __init__(self, snapshot: Snapshot) -> None:
        settings = self.settings = snapshot.settings
        self.own, self._spectra = settings.unmirrored, max(snapshot.spectra, 1)
        # The bin at 0 Hz gains less than its neighbours, and one of them would be the peak of DC.
        dent = 10 * math.log10(2) * settings.one_sided * settings.is_at_center
        self.dent = np.broadcast_to(dent, settings.bins)[self.own]
        self.max, self.mean = (
            db[self.own] + self.dent for db in (snapshot.max_db, snapshot.mean_db)
        )
        self.floor, self._deviation = floor_of(snapshot)[self.own], _deviation(snapshot)
        self._crest_db = 10 * math.log10(math.log(self._spectra) + 0.7)
        """How far the max of noise is over its mean."""
        self._max_floor = np.maximum(
            self.floor + self._crest_db,
            floor_of_trace(self.max, 10 ** (-self._crest_db / 10), starts_at_zero(settings)),
        )
        # Converters and amplifiers are tested with real input, for harmonics this far down.
        self._lowest = self.max.max() - (85 if settings.input_type == "f32" else 80)

    def _least_in_mean(self) -> float:
        """What noise cannot do, nor the ripple that bursts leave in the trace."""
        ripple = abs(self.mean - smoothed(self.mean))[self.mean < self.floor + 3]
        seen = 1.5 * float(np.median(ripple)) if len(ripple) else 0
        expected = 10 * math.log10(1 + 6 * self._deviation + 40 * self._deviation**2)
        return max(expected, 8 * seen, _FAINTEST_DB)

    def signals(self, most: int) -> list[tuple[Bump, bool]]:
        """Each with whether it shows only in the mean."""
        # The max of n spectra of noise is less rough the larger n is.
        margin = 6 + 9 * self._deviation
        in_max = list(islice(bumps(self.max, self._max_floor, margin, VALLEY_DB), most))
        in_max = [
            b
            for n, b in enumerate(in_max)
            if not any(self._is_sidelobe(b, of) for of in in_max[:n])
        ]
        is_of_burst, is_listed = np.zeros((2, len(self.max)), bool)
        for bump in in_max:
            level = max(self.max[bump.peak] - _KEYING_DB, self._max_floor[bump.peak] + 2)
            left, right = (first_under(self.max[bump.peak :: step], level) for step in (-1, 1))
            is_of_burst[min(bump.peak + 1 - left, bump.low) : max(bump.peak + right, bump.high)] = 1
            is_listed[bump.peak] = True
        found, least = [(bump, False) for bump in in_max], self._least_in_mean()
        is_steady = self.max - self.mean < max(self._crest_db / 2, 1)
        # What is mostly off, and yet no signal in the max, is a sidelobe of a burst.
        is_of_burst |= (self.max - self.mean > self._crest_db + 5) & (
            self.max > smoothed(self.max) + 2
        )
        apart = (
            b
            for b in bumps(self.mean, self.floor, least, VALLEY_DB)
            if not is_of_burst[b.peak]
            and (self._is_narrow(b) or self.mean[b.peak] > self.floor[b.peak] + _FAINTEST_WIDE_DB)
        )
        lines = (b for b in bumps(self.mean, self.floor, least, _RESOLVED_DB) if is_steady[b.peak])
        for some in (apart, filter(self._is_narrow, lines)):
            for bump in islice(some, 2 * most):
                if not is_listed[max(bump.low - 1, 0) : bump.high + 1].any():
                    found.append((bump, not is_steady[bump.peak]))
                    is_listed[bump.peak] = True
        return [each for each in found if self.max[each[0].peak] >= self._lowest]

    def _is_sidelobe(self, bump: Bump, of: Bump) -> bool:
        """Of a burst: as rarely on, no higher than keying explains, and with no floor between."""
        own, others = (self.max[at] - self.mean[at] for at in (bump.peak, of.peak))
        width, (low, high) = of.high - of.low, sorted((bump.peak, of.peak))
        skirt = self.max[of.peak] - max(20 * math.log10((high - low) / width) + 4, 9)
        if min(own, others) < self._crest_db + 2 or self.max[bump.peak] > skirt:
            return False
        is_floor = self.max[low:high] < self.floor[low:high] + self._crest_db + 3
        return max((end - first for first, end in runs_of(is_floor)), default=0) < max(width / 2, 4)

    def _is_narrow(self, bump: Bump) -> bool:
        return bump.high - bump.low <= 2 * scales_of(self.settings).noise_bins + 1

    def band_of(self, bump: Bump, neighbours: list[int]) -> slice:
        """Down to the floor on each side, or to the lowest point before a neighbour's peak."""
        over, reaches = self.mean - self.floor, []
        for step, neighbour in zip((-1, 1), neighbours, strict=True):
            outwards = self.mean[bump.peak :: step][: abs(neighbour - bump.peak)]
            end = int(outwards.argmin()) + 1 if 0 <= neighbour < len(over) else len(outwards)
            own = bump.peak + 1 - bump.low if step < 0 else bump.high - bump.peak
            beyond = over[bump.peak :: step][own:end]
            reaches.append(min(own + first_under(beyond, 4 * self._deviation), end))
        return slice(bump.peak + 1 - reaches[0], bump.peak + reaches[1])


def _measured(traces: _Traces, bump: Bump, band: slice, is_faint: bool, lobe: MainLobe) -> Emission:
    settings, at, first = traces.settings, bump.peak, traces.own.start
    scale = 10 ** (-traces.dent[band] / 10)
    noise, top = 10 ** (traces.floor[band] / 10) * scale, traces.mean if is_faint else traces.max
    profile = np.maximum(10 ** (traces.mean[band] / 10) * scale - noise, noise * 1e-6)
    three = np.pad(top, 1, constant_values=-np.inf)[at : at + 3].astype(np.float64)
    shift, db = (float(each) for each in lobe.place(*three))
    low, high = occupied(first + band.start, profile, float(noise.mean()) / 10)
    noise_bins, axis = scales_of(settings).noise_bins, settings.axis
    width = own_width(high - low, noise_bins)
    # Levels over a reference are ratios, and those are averaged, not summed. Each bin is
    # weighted by its power, so that a tone's leakage does not thin it out.
    filled = profile.sum() ** 2 / (profile**2).sum()
    is_wide = filled > max(2.2 * noise_bins, _MOST_FILLED_BY_A_TONE)
    bins = filled if settings.is_ratio and is_wide else noise_bins
    to_power = 10 * math.log10(settings.rbw_hz / settings.level_bandwidth_hz / bins)
    return Emission(
        bin=first + at + shift - settings.zero_bin,
        freq_hz=float(axis.hz_at(first + at + shift)),
        db=float((traces.max[at] if is_faint else db) - traces.dent[at]),
        freq_low=float(axis.hz_at(low)),
        freq_high=float(axis.hz_at(high)),
        bandwidth_hz=(high - low) * axis.bin_hz,
        power_db=10 * math.log10(profile.sum()) + to_power,
        snr_db=10 * math.log10(profile.sum() / noise.mean() / width),
    )


def emissions(snapshot: Snapshot, most: int) -> list[Emission]:
    """Those with the highest peaks, highest first. The mirror of a real signal is not one."""
    traces, settings = _Traces(snapshot), snapshot.settings
    # More than are asked for, since each bounds its neighbours.
    found = sorted(traces.signals(most + 64), key=lambda each: each[0].peak)
    peaks, lobe = (
        [-1, *(b.peak for b, _ in found), len(traces.max)],
        MainLobe(settings.taps, settings.points),
    )
    measured = [
        _measured(traces, bump, traces.band_of(bump, peaks[number : number + 3 : 2]), faint, lobe)
        for number, (bump, faint) in enumerate(found)
    ]
    return sorted(measured, key=lambda each: -each.db)[:most]
