"""The purity of the strongest tone in a trace of mean power."""

import math
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

import numpy as np

from gr_afterglow.core.errors import InputError, warn
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.tapers import MainLobe, folded

_HIGHEST_HARMONIC = 10
_WIDEST_LOBE = 24
_CLEAR_OF_THE_NOISE = 10
_HARMONIC_OVER_NOISE = 3
_LOBES_OF_NOISE = 3


@dataclass(frozen=True)
class Distortion:
    """docs/measurements.md defines each field."""

    freq_hz: float
    power_db: float
    snr_db: float
    sfdr_db: float
    thd_db: float | None
    sinad_db: float
    harmonics_dbc: dict[int, float]
    window_limit_db: float


def _db(ratio: float) -> float:
    return 10 * math.log10(max(ratio, 1e-40))


def _response(settings: Settings, shift: float) -> Array:
    """The power in each bin, from bin 0 round, of a tone of power 1 that is `shift` above it."""
    tone = np.exp(2j * np.pi * shift * np.arange(settings.fft_length) / settings.points)
    return np.asarray(abs(np.fft.fft(folded(settings.taps * tone, settings.points))) ** 2)


def _lobe_reach(settings: Settings) -> int:
    """How many bins each side of a tone's nearest hold its main lobe."""
    taps = settings.taps[:: max(1, settings.fft_length // 2048) | 1]
    places = np.linspace(0, _WIDEST_LOBE, 16 * _WIDEST_LOBE + 1)
    turns = np.outer(places, np.arange(len(taps)) * settings.pfb_taps / len(taps))
    gain = abs(np.exp(2j * np.pi * turns) @ taps / taps.sum())
    nulls = np.flatnonzero((gain[:-1] < 0.05) & (np.diff(gain) > 0))
    first_null = float(places[nulls[0] if len(nulls) else -1])
    return math.ceil(first_null * settings.fft_size / settings.window_size + 0.5)


class _Lobe(NamedTuple):
    bins: Array
    gain: float
    """The sum over those bins, for a tone of level 1."""
    leakage: float
    """The share of the tone that falls outside the lobe."""


class _Trace:
    """Tones are taken out of it one by one. What is left is the noise."""

    def __init__(self, db: Array, settings: Settings) -> None:
        self._db, self._settings = db.astype(np.float64), settings
        self._power = 10 ** (self._db / 10)
        self._lobe, self._reach = MainLobe(settings.taps, settings.points), _lobe_reach(settings)
        self._is_free = np.zeros(settings.bins, bool)
        self._is_free[settings.unmirrored] = True
        self._center = settings.axis.position_of(settings.center_freq)
        self.dc = self.take(self._center)

    @property
    def has_free_bins(self) -> bool:
        return bool(self._is_free.any())

    def strongest(self) -> tuple[float, float]:
        """The place and the level of the highest bin that is left."""
        at = int(np.where(self._is_free, self._db, -np.inf).argmax())
        around = self._db[max(at - 1, 0) : at + 2]
        if len(around) < 3 or around.argmax() != 1:
            return at, self._power[at]
        shift, level = self._lobe.place(*around[:, None])
        return at + shift[0], 10 ** (level[0] / 10)

    def is_peak(self, place: float) -> bool:
        """Whether the trace falls on both sides. If not, this is the slope of something else."""
        at = max(math.floor(place), math.ceil(place), key=lambda each: self._db[each])
        return 0 < at < len(self._db) - 1 and bool(self._db[at] >= self._db[at - 1 : at + 2].max())

    def meets_its_mirror(self, place: float) -> bool:
        settings = self._settings
        to_half_rate = settings.samp_rate / 2 - abs(
            settings.axis.hz_at(place) - settings.center_freq
        )
        return settings.input_type == "f32" and to_half_rate < self._reach * settings.axis.bin_hz

    def crowded_orders(self, place: float, harmonics: dict[int, list[float]]) -> set[int]:
        """Those whose lobes overlap another order's. DC is order 0, and the tone order 1."""
        lines = [(0, self._center), (1, place)] + [
            (order, each)
            for order, places in harmonics.items()
            for each in places
            if self.holds(each) or round(each) in self.dc.bins
        ]
        return {
            order
            for (order, at), (other, others) in permutations(lines, 2)
            if order != other and abs(at - others) < 2 * self._reach
        }

    def highest_in(self, lobe: _Lobe) -> float:
        return float(self._power[lobe.bins].max(initial=0))

    def _lobe_at(self, place: float) -> Array:
        bins = round(place) + np.arange(-self._reach, self._reach + 1)
        if not self._settings.has_own_axis:
            bins %= len(self._db)
        return np.asarray(np.unique(bins[(bins >= 0) & (bins < len(self._db))]))

    def holds(self, place: float) -> bool:
        """Whether a tone there is clear of those that have been taken, and of the edges."""
        return -0.5 <= place < len(self._db) - 0.5 and bool(self._is_free[round(place)])

    def take(self, place: float) -> _Lobe:
        bins = self._lobe_at(place)
        free = bins[self._is_free[bins]]
        self._is_free[bins] = False
        if not len(free):
            return _Lobe(free, 1, 0)
        response = _response(self._settings, place - round(place))
        outside = np.delete(response, np.arange(-self._reach, self._reach + 1) % len(response))
        return _Lobe(free, response[free - round(place)].sum(), outside.sum() / response.sum())

    def power_in(self, lobe: _Lobe) -> float:
        return float(self._power[lobe.bins].sum())

    def sidelobes_of(self, place: float, level: float) -> Array:
        """What a tone there puts in each bin."""
        response = _response(self._settings, place - round(place))
        return np.asarray(level * response[np.arange(len(self._db)) - round(place)])

    def noise_under(self, lobe: _Lobe, sidelobes: Array | None = None) -> float:
        """Judged by the nearest bins that are left, since noise is seldom white.

        `sidelobes` are known, and fall off too steeply to be averaged with the noise.
        """
        if not len(lobe.bins):
            return 0.0
        free = np.flatnonzero(self._is_free)
        at, each_side = np.searchsorted(free, lobe.bins[0]), _LOBES_OF_NOISE * self._reach
        near = free[max(at - each_side, 0) : at + each_side]
        known = np.zeros(len(self._db)) if sidelobes is None else sidelobes
        noise = max(float((self._power[near] - known[near]).mean()), 0)
        return noise * len(lobe.bins) + float(known[lobe.bins].sum())

    def power_left(self) -> float:
        return float(self._power[self._is_free].sum())

    def median(self) -> float:
        return float(np.median(self._power[self._is_free]))


def _harmonic_places(settings: Settings, offset_hz: float, order: int) -> list[float]:
    """Where sampling puts a harmonic. Of I and Q, distortion can put it on either side of 0."""
    half = settings.samp_rate / 2
    aliased = (order * offset_hz + half) % settings.samp_rate - half
    return [settings.axis.position_of(settings.center_freq + hz) for hz in (aliased, -aliased)]


def distortion(mean_db: Array, settings: Settings) -> Distortion:
    trace = _Trace(mean_db, settings)
    if not trace.has_free_bins or trace.strongest()[1] < _CLEAR_OF_THE_NOISE * trace.median():
        raise InputError("no tone stands 10 dB over the noise, clear of the centre frequency")
    place, level = trace.strongest()
    if not trace.is_peak(place) or trace.meets_its_mirror(place):
        raise InputError(
            "the strongest tone is too near the centre frequency or the end of the bins; "
            "raise fft_size, or zoom"
        )
    if (dc := trace.highest_in(trace.dc)) > level:
        warn(
            f"the lobe at the centre frequency is left out as DC, and is {_db(dc / level):.0f} dB "
            "over the tone that is measured; a tone near the centre needs a larger fft_size"
        )
    freq_hz = settings.axis.hz_at(place)
    places = {
        order: _harmonic_places(settings, freq_hz - settings.center_freq, order)
        for order in range(2, _HIGHEST_HARMONIC + 1)
    }
    crowded = trace.crowded_orders(place, places)
    main, sidelobes = trace.take(place), trace.sidelobes_of(place, level)
    spur = trace.strongest()[1]
    lobes = [
        (order, trace.take(each)) for order in places for each in places[order] if trace.holds(each)
    ]
    if not trace.has_free_bins:
        raise InputError("the tone and its harmonics leave no bins for the noise; raise fft_size")
    harmonics = dict[int, float]()
    noise = trace.power_left() + trace.noise_under(main) + trace.noise_under(trace.dc)
    for order, lobe in lobes:
        power, under = trace.power_in(lobe), trace.noise_under(lobe, sidelobes)
        if power > _HARMONIC_OVER_NOISE * under:
            harmonics[order] = harmonics.get(order, 0) + (power - under) / lobe.gain
            power = under
        noise += power
    noise *= settings.axis.bin_hz / settings.rbw_hz  # As the level of a tone of the same power.
    tone = (trace.power_in(main) - trace.noise_under(main)) / main.gain
    if tone <= 0 or noise <= 0:
        raise InputError("the noise is too uneven to be told from the tone")
    if crowded & {0, 1, *harmonics}:
        warn(
            "the harmonics' lobes overlap each other, the tone or DC, so they may read wrong; "
            "raise fft_size, or move the tone off a simple fraction of the sample rate"
        )
    harmonic_sum = sum(harmonics.values())
    return Distortion(
        freq_hz=float(freq_hz),
        power_db=_db(tone * settings.rbw_hz / settings.level_bandwidth_hz),
        snr_db=_db(tone / noise),
        sfdr_db=_db(tone / spur),
        thd_db=_db(harmonic_sum / tone) if harmonics else None,
        sinad_db=_db(tone / (noise + harmonic_sum)),
        harmonics_dbc={order: _db(level / tone) for order, level in harmonics.items()},
        window_limit_db=-_db(main.leakage),
    )
