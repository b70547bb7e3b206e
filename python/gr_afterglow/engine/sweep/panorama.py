"""The statistics of each frequency across sweeps."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.display import FLOOR_DB, FRAMES_PER_SECOND
from gr_afterglow.core.settings.sweep import PanoramaSettings
from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.handles import Buffer
from gr_afterglow.opencl.known_answers.panorama import fault_in_panorama
from gr_afterglow.opencl.known_answers.policy import require
from gr_afterglow.opencl.ops.launch import upload
from gr_afterglow.opencl.ops.panorama import PanoramaHistogram
from gr_afterglow.results.frames import Traces
from gr_afterglow.results.glance import Glance, faintest_shown
from gr_afterglow.results.losses import Losses
from gr_afterglow.results.passes import Pass
from gr_afterglow.results.snapshot import Snapshot
from gr_afterglow.results.style import density_bytes

_LEAST_POWER = 10 ** (FLOOR_DB / 10)


def _bins_of(firsts: Array, widths: Array) -> slice | Array:
    total, places = int(widths.sum()), widths.cumsum() - widths
    if np.array_equal(firsts, firsts[0] + places):  # A slice is several times faster.
        return slice(int(firsts[0]), int(firsts[0]) + total)
    return np.asarray(np.repeat(firsts - places, widths) + np.arange(total))


class Panorama:
    """A bin that has not been seen reads -200 dB."""

    def __init__(self, device: Device, settings: PanoramaSettings) -> None:
        require(device, "panorama", partial(fault_in_panorama, device))
        self.device, self.queue = device, device.queue()
        self._histogram = PanoramaHistogram(device, self.queue, settings)
        self.reset()

    @property
    def settings(self) -> PanoramaSettings:
        return self._histogram.settings

    def adopt(self, settings: PanoramaSettings) -> None:
        """They may differ only in how fast things build and fade."""
        self._histogram.settings = settings

    def reset(self) -> None:
        bins = self.settings.bins
        self._histogram.reset()
        self._spectra, self._power = np.zeros(bins, np.int64), np.zeros(bins)
        self._max, self._hold, self._live = np.full((3, bins), -np.inf, np.float32)
        self._min = np.full(bins, np.inf, np.float32)
        self.bad_spectra = 0

    def add(
        self, db: Buffer, pitch: int, starts: Array, firsts: Array, widths: Array, into: Pass
    ) -> Array:
        """Cuts of dwells, as for `PanoramaHistogram`. Returns the good spectra of each."""
        settings, dwelt = self.settings, self._histogram.add(db, pitch, starts, firsts, widths)
        bins, good = _bins_of(firsts, widths), dwelt.spectra[widths.cumsum() - widths]
        most, least, power, spectra = vars(dwelt).values()
        if not spectra.all():
            bins = np.arange(settings.bins)[bins][spectra > 0]
            most, least, power, spectra = (each[spectra > 0] for each in vars(dwelt).values())
        gains = self._histogram.gains_db[bins]
        most, mean = most + gains, 10 * np.log10(np.maximum(power / spectra, _LEAST_POWER)) + gains
        into.max_db[bins], into.mean_db[bins] = most, mean
        self._max[bins] = np.maximum(self._max[bins], most)
        self._min[bins] = np.minimum(self._min[bins], least + gains)
        fallen = self._hold[bins] - np.float32(settings.hold_decay / FRAMES_PER_SECOND)
        self._hold[bins] = np.maximum(fallen, most)
        live = np.where(self._spectra[bins] > 0, self._live[bins], mean)
        self._live[bins] = mean + (live - mean) * math.exp(
            -1 / FRAMES_PER_SECOND / settings.live_time
        )
        self._power[bins] += power
        self._spectra[bins] += spectra.astype(np.int64)
        return np.asarray(good)

    def add_pass(self, whole: Pass) -> None:
        """One that was measured elsewhere, and has one level for each bin."""
        zero, bins = np.zeros(1, int), np.array([self.settings.bins])
        self.add(upload(self.device, whole.mean_db), 0, zero, zero, bins, whole)

    def traces(self) -> Traces:
        is_seen = self._spectra > 0
        power = np.maximum(self._power / np.maximum(self._spectra, 1), _LEAST_POWER)
        mean = 10 * np.log10(power) + self._histogram.gains_db
        levels = self._max, self._min, mean, self._live, self._hold
        seen = (np.where(is_seen, db, FLOOR_DB).astype(np.float32) for db in levels)
        return Traces(int(self._spectra.max()), self.bad_spectra, *seen)

    def counts(self) -> Array:
        return self._histogram.counts()

    def snapshot(self, losses: Losses) -> Snapshot:
        images: dict[str, Any] = {
            "counts": self.counts(),
            "persistence": self._histogram.persistence(),
        }
        return Snapshot(**vars(self.traces()), **images, settings=self.settings, **vars(losses))

    def glancer(self) -> Callable[[], Glance]:
        """Reads the state now. What it returns makes the picture, and may be called later."""
        settings, traces, persistence = self.settings, self.traces(), self._histogram.persistence()
        faintest = faintest_shown(settings)
        return lambda: Glance(
            settings, traces, np.ascontiguousarray(density_bytes(persistence, faintest)), faintest
        )
