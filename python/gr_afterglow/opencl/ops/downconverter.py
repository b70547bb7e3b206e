"""A down-conversion from the caller's samples to an array."""

import math

import numpy as np

from gr_afterglow.core.conversion import Conversion
from gr_afterglow.core.samples import Array, SampleType
from gr_afterglow.opencl.device import Device

from .cutter import Cutter
from .decimator import Decimator
from .inlet import make_inlet
from .launch import ceil_div, download

_SAMPLES_AT_ONCE = 2**24


class Downconverter:
    def __init__(
        self, device: Device, kind: SampleType, lanes: int, conversion: Conversion
    ) -> None:
        self._kind, self._cutter = kind, Cutter(make_inlet(device), kind)
        self._decimator = Decimator(device, device.queue(), kind, lanes, conversion)
        self.tune = self._decimator.tune

    def restart(self, position: int) -> None:
        """The next sample has this number, and silence came before it."""
        conversion = self._decimator.conversion
        first_output = ceil_div(position, conversion.hop)
        self._decimator.restart(first_output)
        self._cutter.held = 0
        self.silence(conversion.delay - (first_output * conversion.hop - position))

    def silence(self, count: int) -> Array:
        """The outputs that this many samples of it complete."""
        silence = self._kind.empty(min(count, _SAMPLES_AT_ONCE))
        silence[...] = math.ceil(self._kind.zero)
        firsts = range(0, max(count, 1), _SAMPLES_AT_ONCE)
        return np.concatenate([self._convert(silence[: count - done]) for done in firsts])

    def __call__(self, samples: Array) -> Array:
        firsts = range(0, max(len(samples), 1), _SAMPLES_AT_ONCE)
        parts = [self._convert(samples[first : first + _SAMPLES_AT_ONCE]) for first in firsts]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _convert(self, samples: Array) -> Array:
        decimator, made = self._decimator, self._decimator.output
        self._cutter.process(samples, decimator.conversion.filters[0], decimator, 0)
        values = download(decimator.queue, made.buffer, len(made), np.complex64)
        made.end = 0
        return values
