"""From a track, in spectra and bins, to a signal, in seconds and hertz."""

import math

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.scales import SLAB, scales_of
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.results.bands import occupied, own_width
from gr_afterglow.results.signals import Signal

from .track import Track


class Measured:
    def __init__(self, track: Track, settings: Settings) -> None:
        self._track, self._settings = track, settings
        self._noise_bins = scales_of(settings).noise_bins
        self.extent = track.extent(window_reach(settings))
        self._low_bin, self._profile = track.profile()
        spectra = max(self.extent.end - self.extent.first, SLAB)
        noise = track.noise_density * (0.15 * spectra + 2 * math.sqrt(spectra))
        self._low, self._high = occupied(self._low_bin, self._profile, noise)
        width = own_width(self._high - self._low, self._noise_bins)
        self.snr_db = 10 * math.log10(self.extent.level / (track.noise_density * width))
        # A spectrum stands for the hop around its window's middle.
        self._rim = (settings.length - settings.hop) / 2

    @property
    def _is_line(self) -> bool:
        return bool(self._profile.max() * 2 * self._noise_bins > self._profile.sum())

    def lies_in(self, bands: tuple[tuple[float, float], ...]) -> bool:
        """A line does if its middle does, since the window spreads it over several bins."""
        if not bands:
            return False
        axis = self._settings.axis
        hz, half = axis.hz_at(self._low_bin + np.arange(len(self._profile))), axis.bin_hz / 2
        inside: Array = np.zeros(len(hz), bool)
        for low, high in bands:
            inside |= (hz + half > low) & (hz - half < high)
        is_most = 2 * self._profile[inside].sum() > self._profile.sum()
        return bool(is_most or (self._is_line and inside[self._profile.argmax()]))

    def offset(self, run_start: int | None) -> int:
        """`run_start` is the first spectrum of its run, if it was on already then."""
        hop = self._settings.hop
        first = self.extent.first * hop + self._rim if run_start is None else run_start * hop
        return self._track.origins[0] + round(first)

    def signal(self, report: tuple[int, int, float], cut_at: int | None, ongoing: bool) -> Signal:
        """`cut_at` is the end of its run, if it was still on then."""
        track, settings, axis = self._track, self._settings, self._settings.axis
        number, offset, time = report
        end = self.extent.end * settings.hop + self._rim
        if cut_at is not None:
            end = cut_at * settings.hop + 2 * self._rim
        to_unit = settings.level_offset + 10 * math.log10(
            settings.rbw_hz / settings.level_bandwidth_hz
        )
        from_center = (
            self._low_bin + int(self._profile.argmax()) - axis.position_of(settings.center_freq)
        )
        return Signal(
            offset=offset,
            time=time,
            duration=max(track.origins[1] + end - offset, 1) / settings.samp_rate,
            freq_low=axis.hz_at(self._low),
            freq_high=axis.hz_at(self._high),
            center_freq=axis.hz_at((self._low + self._high) / 2),
            bandwidth_hz=(self._high - self._low) * axis.bin_hz,
            power_db=10 * math.log10(self.extent.level / self._noise_bins) + to_unit,
            peak_db=10 * math.log10(max(track.peak, 1e-30)) + to_unit,
            snr_db=self.snr_db,
            ongoing=ongoing,
            dc=track.is_dc or (track.was_always_on and abs(from_center) < 1 and self._is_line),
            number=number,
            unit=settings.power_unit,
        )


def window_reach(settings: Settings) -> int:
    """How many spectra on each side of one see much of its samples."""
    return math.ceil(settings.length / settings.hop / 2)
