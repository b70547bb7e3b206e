"""Cuts a signal out of its stream, through the down-converter."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.downconversion import Downconversion
from gr_afterglow.core.sigmf import global_object, utc
from gr_afterglow.core.units import engineering
from gr_afterglow.engine.stages.downconvert import checked_downconverter
from gr_afterglow.opencl.device import Device
from gr_afterglow.results.signals import Burst, Signal, annotation

# The rate of a burst is at least this many times its signal's bandwidth.
_ROOM = 2.5
_LONGEST_MARGIN = 0.01
_MOST_DECIMATION = 2**20
# An exact rate is the input's times a fraction with no larger terms.
_LARGEST_TERM = 2**16

Reader = Callable[[int, int], Iterable[Array]]
"""Gives the samples from one position to another, in parts."""


@dataclass(frozen=True)
class Stretch:
    """The unbroken run of samples that a signal lies in, as far as it can be read."""

    settings: Settings
    begin: int
    end: int
    read: Reader


def longest_margin(settings: Settings) -> int:
    return max(round(_LONGEST_MARGIN * settings.samp_rate), 2 * settings.length)


def _resampled(samples: Array, ratio: Fraction) -> Array:
    """To a lower rate, with the outer fifth of the new band tapered off."""
    periods = 1 << (len(samples) // ratio.denominator + 1).bit_length()
    size, new_size = periods * ratio.denominator, periods * ratio.numerator
    bins = np.fft.fftfreq(new_size, 1 / new_size).round().astype(int)
    taper = np.sin(np.pi / 2 * np.clip(5 - 10 * abs(bins) / new_size, 0, 1)) ** 2
    whole = np.fft.ifft(np.fft.fft(samples, size)[bins] * taper) * float(ratio)
    return np.asarray(whole[: math.ceil(len(samples) * ratio)], np.complex64)


def _decimation_up_to(most: float) -> int:
    """One with small factors only, which makes for short filters."""
    return max(
        (
            odd << int(math.log2(min(most, _MOST_DECIMATION) / odd))
            for odd in (1, 3, 5)
            if odd <= most
        ),
        default=1,
    )


class Cutter:
    def __init__(
        self,
        device: Device,
        settings: Settings,
        shape: str | None,
        rate: float | None,
        on_loss: Callable[[str], None],
    ) -> None:
        conversion = Downconversion(samp_rate=1, offset_hz=0, decimation=1).conversion
        self._convert = checked_downconverter(device, settings.sample_type, shape, conversion)
        self._rate, self._on_loss, self._has_complained = rate, on_loss, False

    def _plan(self, signal: Signal, samp_rate: float) -> tuple[int, Fraction]:
        """The decimation, and what the rate is multiplied by after that."""
        if self._rate is None:
            return _decimation_up_to(samp_rate / (_ROOM * signal.bandwidth_hz)), Fraction(1)
        decimation = _decimation_up_to(samp_rate / self._rate * (1 + 1e-9))
        ratio = Fraction(self._rate * decimation / samp_rate)
        return decimation, ratio.limit_denominator(_LARGEST_TERM)

    def rate_for(self, signal: Signal, samp_rate: float) -> float:
        decimation, ratio = self._plan(signal, samp_rate)
        return float(samp_rate / decimation * ratio)

    def cut(self, signal: Signal, stretch: Stretch, longest: float = math.inf) -> Burst:
        """Its first `longest` seconds, and on each side as long again, up to 10 ms."""
        settings = stretch.settings
        if self._rate and self._rate < signal.bandwidth_hz and not self._has_complained:
            self._has_complained, width = True, engineering(signal.bandwidth_hz, "Hz", 3)
            self._on_loss(f"a signal is {width} wide, so at this extract_rate a part of it is lost")
        count = round(min(signal.duration, longest) * settings.samp_rate)
        margin = min(max(count, 2 * settings.length), longest_margin(settings))
        begin = max(signal.offset - margin, stretch.begin)
        # A signal that grew slowly over `snr_db` may have begun before the samples that are kept.
        end = max(min(max(signal.offset, begin) + count + margin, stretch.end), begin)
        decimation, ratio = self._plan(signal, settings.samp_rate)
        half = settings.samp_rate / 2
        offset_hz = min(max(signal.center_freq - settings.center_freq, -half), half)
        conversion = Downconversion(
            samp_rate=settings.samp_rate, offset_hz=offset_hz, decimation=decimation
        ).conversion
        self._convert.tune(conversion)
        self._convert.restart(0)
        parts = [self._convert(part) for part in stretch.read(begin, end)]
        parts.append(self._convert.silence(conversion.length))
        samples = np.concatenate(parts)[: -(-(end - begin) // decimation)]
        if ratio != 1:
            samples = _resampled(np.nan_to_num(samples, posinf=0, neginf=0), ratio)
        return Burst(
            signal,
            samples,
            self.rate_for(signal, settings.samp_rate),
            settings.center_freq + offset_hz,
            begin,
            signal.time - (signal.offset - begin) / settings.samp_rate,
        )


def as_sigmf(burst: Burst, is_dated: bool) -> tuple[str, dict[str, Any]]:
    """A name for its files, and their metadata."""
    signal, rate = burst.signal, burst.samp_rate
    first = min(round((signal.time - burst.time) * rate), len(burst.samples))
    first = max(first, 0)
    count = min(math.ceil(signal.duration * rate), len(burst.samples) - first)
    capture: dict[str, Any] = {"core:sample_start": 0, "core:frequency": burst.center_freq}
    name = f"{signal.offset:012d}_{signal.number}"
    if is_dated:
        capture["core:datetime"] = utc(burst.time)
        name = f"{utc(signal.time, short=True)}_{name}"
    return name, {
        "global": global_object("cf32", rate),
        "captures": [capture],
        "annotations": [annotation(signal, first, count)],
    }
