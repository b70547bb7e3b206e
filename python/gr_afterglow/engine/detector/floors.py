"""Follows one tuning's noise floor from block to block."""

import itertools
import math
import statistics
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.scales import SLAB, TILE, WIDTHS, Scales
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.display import FLOOR_DB
from gr_afterglow.opencl.ops.detection import Floors, Planes
from gr_afterglow.opencl.ops.strokes import Spike
from gr_afterglow.results.bumps import first_under
from gr_afterglow.results.floor import (
    floor_under,
    median_width,
    passband,
    running_least,
    smoothed,
    starts_at_zero,
    with_gaps,
)

# A quiet level is made from at most this many spectra, and a floor remembers this many.
_LOOKED_AT, _REMEMBERED = 512, 2048
# If most of the passband moves by this factor, the gain has changed.
_GAIN_STEP = 1.12
# Further under a steady line there is only float32's rounding.
_DYNAMIC_RANGE = 1e-13
# A steady line that is stronger than this is found by the tests of slabs.
_FAINT = 8.0
# Leaving out the loudest slabs makes a quiet level this much too low.
_MAKE_UP = 1.022
# From one block to the next, the DC spike may grow by this factor. More is a signal on top of it.
_DC_GROWTH = 1.1
# How far it wanders is judged over this many blocks.
_DC_REMEMBERED = 12
_DC_LEAP = math.log(2)
# Beside a steep edge a median is too low, so each bin takes the highest floor this near.
_SLOPE_BINS = 2
# A channel is told from the DC spike's own noise if it reaches this many bins beyond the spike.
_NARROWEST_CHANNEL = 5


@dataclass(frozen=True)
class Levels:
    """One block's powers, for each bin."""

    quiet: Array
    floor: Array
    spectra: int
    """Those behind `quiet`."""
    doubt: float
    """The floor's standard deviation, as a share of it."""
    is_new_gain: bool
    dc: Array
    """The DC spike's power over the floor. It is 0 in all other bins."""
    hump: Array
    """The same for the noise that has always been beside the spike."""

    @cached_property
    def steady(self) -> Array:
        """The power over the floor that each bin has even while it is quiet, but for the spike."""
        return np.where(self.dc > 0, 0, np.maximum(self.quiet - self.floor, 0))


def _is_wide_signal(ratios: Array, floor: Array, deviation: float) -> bool:
    """A change of gain leaves no part of the passband as it was, with a step beside it."""
    near, top = _GAIN_STEP + 2 * deviation, float(np.median(ratios))
    is_same, has_risen = (ratios < near) & (ratios > 1 / near), ratios >= top / 2 / near
    if top <= 3 or is_same.mean() <= 0.08 or np.mean(~is_same & ~has_risen) >= 0.06:
        return False
    # A converter's own noise does not rise with the gain, but it lies a step under all that does.
    return bool(2 * np.percentile(floor[is_same], 90) > np.percentile(floor[has_risen], 5))


def _has_edge(outwards: Array, level: float) -> bool:
    """Whether the powers stay near `level`, and then fall steeply."""
    half = first_under(outwards, level / 2)
    top, beyond = outwards[half // 2 : half], outwards[round(1.3 * half) : round(1.6 * half) + 1]
    if half < _NARROWEST_CHANNEL or not len(beyond):
        return False
    return bool(beyond.mean() < 0.1 * level and np.median(top) > 0.8 * level)


def _is_channel(excess: Array, dc_bins: Array, spike: float) -> bool:
    """The DC spike's own noise is weaker than the spike, and falls away with no edge."""
    beside = 0.0
    for outwards in (excess[: dc_bins[0]][::-1], excess[dc_bins[-1] + 1 :]):
        level = statistics.median(outwards[:_NARROWEST_CHANNEL].tolist() or [0])
        if level > 0:
            if _has_edge(outwards, level):
                return True
            beside += outwards[: first_under(outwards, level / 10)].sum()
    return beside > 0.8 * spike


def _spikes_own(excess: Array, floor: Array, dc_bins: Array) -> Array:
    """The spike's noise only falls with the distance. What rises again is a signal."""
    own = excess.copy()
    for side in (slice(dc_bins[0], None, -1), slice(dc_bins[-1], None)):
        own[side] = np.minimum(own[side], 2 * np.minimum.accumulate(own[side]) + floor[side] / 2)
    return own


class FloorTracker:
    """What rises in a part of the band is a signal, however long it stays. What falls was one."""

    def __init__(self, settings: Settings, scales: Scales) -> None:
        self._scales, self._own, self._bins = scales, settings.unmirrored, settings.bins
        kind = settings.sample_type
        rounding = scales.noise_bins / settings.points / 6 / kind.full_scale**2 if kind.shape else 0
        self._least = max(
            rounding * settings.axis.span_hz / settings.samp_rate, 10 ** (FLOOR_DB / 10)
        )
        # Real samples have no imaginary part at 0 Hz and at half the rate, so noise strays more.
        turns = 2 * (settings.freq_hz - settings.center_freq) / settings.samp_rate
        bins_away = abs(turns - np.rint(turns)) * settings.samp_rate / 2 / settings.axis.bin_hz
        is_real = (settings.input_type == "f32") & (bins_away < scales.noise_bins)
        self._margins = np.where(is_real, 1.8, 1.0)
        self._from_zero = starts_at_zero(settings)
        self._wraps = not settings.has_own_axis and settings.input_type != "f32"
        self._main_lobe = round(2 * scales.noise_bins)
        from_center = abs(settings.freq_hz - settings.center_freq) / settings.axis.bin_hz
        self._dc_bins = np.flatnonzero(from_center <= self._main_lobe)
        self._center_bin = int(from_center.argmin())
        self._dc_lines: deque[float] = deque(maxlen=_DC_REMEMBERED)
        # For each bin, and a few beyond the span, the nearest one that is no mirror.
        beyond = np.arange(-_SLOPE_BINS, settings.bins + _SLOPE_BINS)
        self._padded = np.clip(beyond, self._own.start, self._own.stop - 1) - self._own.start
        self._dc, self._hump = np.zeros((2, settings.bins))
        self._floor: Array | None = None
        self._levels: Levels | None = None
        self._spectra = 0
        self._lines = np.zeros(settings.bins, bool)

    def add(self, quiet: Array, spectra: int, bad_spectra: int) -> Levels:
        """A dropout says nothing about the noise, so the floor then stays."""
        is_dropout = bad_spectra > SLAB or np.mean(quiet[self._own] < self._least / 100) > 0.5
        if not (is_dropout and self._levels):
            self._levels = self._updated(quiet, spectra)
            return self._levels
        return replace(self._levels, is_new_gain=False)

    def _updated(self, quiet: Array, spectra: int) -> Levels:
        spectra = min(max(spectra, 1), _LOOKED_AT)
        quiet = quiet * _MAKE_UP
        least = max(self._least, float(quiet.max()) * _DYNAMIC_RANGE)
        smooth = smoothed(quiet[self._own])
        if spectra >= TILE * SLAB:  # With fewer, noise has gaps of its own.
            smooth = with_gaps(quiet[self._own], smooth)
        smooth = np.maximum(smooth, least).astype(np.float64)
        width = median_width(len(smooth))
        deviation = 1.3 * self._scales.deviation(spectra, width)
        doubt = 1.3 * self._scales.deviation(max(self._spectra, 1), width)
        had_floor = self._floor is not None
        followed = self._followed(smooth, spectra, float(np.hypot(deviation, doubt)))
        if followed is None:
            self._floor, self._spectra = floor_under(smooth, deviation, self._from_zero), spectra
        else:
            self._floor, self._spectra = followed, min(self._spectra + spectra, _REMEMBERED)
        floor = -running_least(-self._floor[self._padded], 2 * _SLOPE_BINS + 1)
        if self._wraps:  # The window leaks from each end of the span into the other.
            ends = np.arange(-self._main_lobe, self._main_lobe)
            floor[ends] = floor[ends].max()
        self._follow_dc(quiet, floor, is_afresh=followed is None)
        doubt = 1.3 * self._scales.deviation(self._spectra, width)
        is_new_gain = had_floor and followed is None
        return Levels(
            quiet, floor * self._margins, spectra, doubt, is_new_gain, self._dc, self._hump
        )

    def _follow_dc(self, quiet: Array, floor: Array, is_afresh: bool) -> None:
        bins, before = self._dc_bins, self._dc
        self._dc = np.zeros(self._bins)
        if not len(bins):
            return
        hump = np.maximum(quiet - floor, 0)
        # All or nothing: with a part of a channel counted, chance would decide each slab.
        held = np.zeros(self._bins) if is_afresh else self._hump
        is_channel = _is_channel(np.maximum(hump - held, 0), bins, hump[bins].sum())
        if is_channel:
            self._hump = held
        else:
            grown = np.minimum(hump, _DC_GROWTH * self._hump + floor / 20)
            self._hump = _spikes_own(hump if is_afresh else grown, floor, bins)
        line, middle = np.maximum(quiet[bins] / _MAKE_UP - floor[bins], 0), self._center_bin
        least = max(floor[middle] / 2, 0.8 * line.max(), 8 * line[[0, -1]].min())
        if line[middle - bins[0]] > least:
            self._dc_lines.append(math.log(line.sum()))
            if is_channel:  # It goes on under the spike.
                line = np.maximum(line - line[[0, -1]].min(), 0)
            share = 1 if is_afresh else min(1, _DC_GROWTH * before.sum() / line.sum())
            self._dc[bins] = line * share
        elif not is_afresh:  # A signal covers it, or it has gone.
            self._dc[bins] = np.minimum(before[bins], line)

    def _followed(self, smooth: Array, spectra: int, deviation: float) -> Array | None:
        """None if the floor must be found afresh."""
        if self._floor is None:
            return None
        ratios, inside = smooth / self._floor, passband(self._floor)
        ordered = np.sort(ratios[inside])
        common = ordered[len(ordered) // 4] * np.exp(0.67 * deviation)
        if abs(np.log(common)) > np.log(_GAIN_STEP) + deviation:
            if not _is_wide_signal(ratios[inside], self._floor[inside], deviation):
                return None
            common = 1.0
        allowed = 1.1 + 4 * deviation
        is_noise = ratios < common * allowed
        drift = float(ordered[np.searchsorted(ordered, common * allowed) // 2])
        floor = self._floor * drift
        floor += np.where(is_noise, (smooth - floor) * (spectra / (spectra + self._spectra)), 0)
        floor = np.where(ratios < drift / allowed**2, smooth, floor)
        return np.maximum(floor, np.minimum(self._floor * drift, floor.max() * 10**-3.5))

    def to_test(
        self,
        own: Levels,
        around: list[Levels],
        least_ratio: float,
        slabs: int,
        read_slabs: Callable[[], Array],
    ) -> Floors:
        """`around` has the block's own levels, and those of its neighbours in the same run."""
        gains = np.zeros(slabs + 2 * TILE, np.float32)
        lowest, doubt = own.floor, own.doubt
        rise = always = np.zeros(self._bins)
        if any(each.is_new_gain for each in around[1:]):
            floors = np.array([each.floor for each in around])
            lowest, rise = floors.min(axis=0), np.ptp(floors, axis=0)
            doubt = max(each.doubt for each in around)
            gains[:] = np.pad(self._gains(read_slabs(), floors), TILE, constant_values=1)
        else:
            always = self._faint_lines(around, least_ratio)
        margins = 1 + 2.5 * doubt * np.sqrt(np.minimum(16 / np.array(WIDTHS), 1))
        limits = np.maximum(self._scales.limits * margins, least_ratio).astype(np.float32)
        planes = Planes(
            lowest,
            rise,
            always,
            steady=np.min([each.steady for each in around], axis=0),
            spike=own.dc,
            hump=np.where(own.dc > 0, 0, own.hump),
            channel=np.maximum(own.steady - own.hump, 0),
        )
        middle, power = int(own.dc.argmax()), float(own.dc.sum())
        beat = math.sqrt(2 * power * self._scales.noise_bins * own.floor[middle])
        spike = Spike(middle, power, beat, power * self._dc_headroom())
        return Floors(planes, gains, limits[0], limits[1], spike)

    def _dc_headroom(self) -> float:
        """How far the spike may rise by itself, as a factor."""
        changes = (abs(new - old) for old, new in itertools.pairwise(self._dc_lines))
        # A leap is a signal that comes or goes, and a step or two is no wandering.
        usual = statistics.median_low([each for each in changes if each < _DC_LEAP] or [0])
        # Between weaker signals, a steady spike comes back to the same lowest level.
        lowest = sorted(self._dc_lines)[: max(len(self._dc_lines) // 3, 2)] or [0]
        return 2 * math.exp(min(8 * usual, 8 * (lowest[-1] - lowest[0]), 3))

    def _gains(self, slabs: Array, floors: Array) -> Array:
        """For each slab, how far its floor is from the lowest of some blocks' to the highest."""
        low, high = floors.min(axis=0), floors.max(axis=0)
        inside = np.flatnonzero(passband(high[self._own])) + self._own.start
        middle = np.median(slabs[:, inside] / high[inside], axis=1)
        # A median of noise is a little under its mean, and the step may lie within a slab.
        before, after = np.median(floors[[0, -1]][:, inside] / high[inside], axis=1)
        middle = np.r_[before, middle * (1.03 + self._scales.deviation(SLAB) ** 2 / 3), after]
        level = np.maximum(np.maximum(middle[2:], middle[:-2]), middle[1:-1])
        lowest = float(np.median(low[inside] / high[inside]))
        return np.asarray(np.clip((level - lowest) / max(1 - lowest, 1e-3), 0, 1))

    def _faint_lines(self, around: list[Levels], least_ratio: float) -> Array:
        """Bins steadily over the floor. They stay so at half the excess, or they would flicker."""
        ratios = np.min([each.quiet / each.floor for each in around], axis=0)
        surest = max(around, key=lambda each: each.spectra)
        deviation = np.hypot(self._scales.deviation(surest.spectra), surest.doubt)
        excess = max(least_ratio - 1, np.expm1(7.5 * deviation))
        self._lines = (ratios > 1 + np.where(self._lines, excess / 2, excess)) & (ratios < _FAINT)
        return np.asarray(self._lines)
