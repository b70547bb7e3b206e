"""Gathers the dwells of several tunings for one launch, since a launch each would cost too much."""

from functools import partial

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.sweep import SweepSettings
from gr_afterglow.opencl.autotune.plan import fft_plans
from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.handles import Buffer, Queue
from gr_afterglow.opencl.known_answers.policy import first_sound
from gr_afterglow.opencl.known_answers.spectra import require_right_spectra
from gr_afterglow.opencl.ops.dwells import DwellSpectra
from gr_afterglow.opencl.ops.launch import ceil_div
from gr_afterglow.opencl.ops.parameters import CpuFft, GpuFft

# The spectra of a launch should stay in a CPU's cache.
_LEVELS_A_LAUNCH = 2**20


class Dwells:
    """They lie a whole number of hops apart. The spectra that straddle two are not used."""

    def __init__(
        self, device: Device, queue: Queue, settings: SweepSettings, shape: str | None
    ) -> None:
        fft_settings = settings.of_one_tuning
        self._length, self._kind = settings.dwell_samples, settings.sample_type
        self.spectra_apart = ceil_div(self._length, settings.hop)
        self._stride = self.spectra_apart * settings.hop
        self._most = max(_LEVELS_A_LAUNCH // (self.spectra_apart * settings.fft_size), 1)
        self._samples = np.zeros((self._most * self._stride, *self._kind.shape), self._kind.dtype)
        build = partial(_spectra, device, queue, fft_settings)
        self._spectra = first_sound(device, fft_plans(device, settings.points, shape, False), build)
        self._spectra(self._samples[: settings.length])  # Some drivers compile only now.
        self.whole = self.filled = 0
        """The dwells that are whole, and the samples of the next."""

    @property
    def missing(self) -> int:
        return self._length - self.filled

    @property
    def is_full(self) -> bool:
        return self.whole == self._most

    def add(self, samples: Array) -> None:
        """No more than are missing."""
        at = self.whole * self._stride + self.filled
        self._samples[at : at + len(samples)] = samples
        self.filled += len(samples)

    def close(self) -> None:
        self.whole, self.filled = self.whole + 1, 0

    def launch(self) -> Buffer:
        """The spectra of the whole dwells, in dB. The unfinished one becomes the first."""
        end = self.whole * self._stride
        db = self._spectra(self._samples[: end - self._stride + self._length])
        self._samples[: self.filled] = self._samples[end : end + self.filled]
        self.whole = 0
        return db


def _spectra(
    device: Device, queue: Queue, settings: Settings, fft: GpuFft | CpuFft
) -> DwellSpectra:
    require_right_spectra(device, settings, fft)
    return DwellSpectra(device, queue, settings, fft)
