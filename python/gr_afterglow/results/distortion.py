"""The purity of the strongest tone in a trace of mean power."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.tapers import MainLobe, folded

_HIGHEST_HARMONIC = 10
_WIDEST_LOBE = 24
_CLEAR_OF_THE_NOISE = 10
_HARMONIC_OVER_NOISE = 3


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
    level: float
    """Of a tone with the power of the whole lobe."""
    noise_gain: float
    """How many times the floor is in that level."""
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
        self._bins = int(self._is_free.sum())
        self.take(settings.axis.position_of(settings.center_freq))  # DC is no signal.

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
            return _Lobe(0, 0, 0)
        response = _response(self._settings, place - round(place))
        inside = response[free - round(place)].sum()
        outside = np.delete(response, np.arange(-self._reach, self._reach + 1) % len(response))
        leakage = outside.sum() / response.sum()
        return _Lobe(self._power[free].sum() / inside, len(free) / inside, leakage)

    def floor(self) -> float:
        """The mean level of the bins that are left."""
        return float(self._power[self._is_free].mean())

    def noise(self) -> float:
        """As the level of a tone of the same power. The floor stands in for the bins taken."""
        return self.floor() * self._bins * self._settings.axis.bin_hz / self._settings.rbw_hz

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
    place, _ = trace.strongest()
    main = trace.take(place)
    spur, freq_hz = trace.strongest()[1], settings.axis.hz_at(place)
    lobes = [
        (order, trace.take(each))
        for order in range(2, _HIGHEST_HARMONIC + 1)
        for each in _harmonic_places(settings, freq_hz - settings.center_freq, order)
        if trace.holds(each)
    ]
    if not trace.has_free_bins:
        raise InputError("the tone and its harmonics leave no bins for the noise; raise fft_size")
    floor, harmonics, too_faint = trace.floor(), dict[int, float](), 0.0
    for order, lobe in lobes:
        under = floor * lobe.noise_gain
        if lobe.level > _HARMONIC_OVER_NOISE * under:
            harmonics[order] = harmonics.get(order, 0) + lobe.level - under
        else:
            too_faint += lobe.level - under
    tone, noise = main.level - floor * main.noise_gain, trace.noise() + too_faint
    if tone <= 0 or noise <= 0:
        raise InputError("the noise is too uneven to be told from the tone")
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
