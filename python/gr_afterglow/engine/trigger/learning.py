"""Learns a mask as the max of some seconds of signal, for each centre that a radio hops to."""

import math
from dataclasses import dataclass

import numpy as np

from gr_afterglow.core.mask import Mask
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.comparing import real_differences
from gr_afterglow.core.settings.declaring import names_with
from gr_afterglow.core.settings.effects import Effect
from gr_afterglow.results.floor import smoothed
from gr_afterglow.results.frames import Traces

# From so many independent spectra on, the mask is the plain max and the margin.
_ENOUGH_SPECTRA = 150
# Of fewer, it is raised to this many times the noise. With the usual margin of 6 dB, noise then
# passes the mask once in 10^9 bins or less often.
_LEAST_OVER_NOISE = 5.5
# Lessons are kept for so many bins in all. The centre that was left longest ago goes first.
_MOST_BINS = 2**23


def _raised(max_dbfs: Array, spectra: int, settings: Settings) -> Array:
    """In a short time, some bins happen to see no high value of the noise."""
    independent = max(spectra * min(2 * settings.hop / settings.length * settings.pfb_taps, 1), 1)
    if independent >= _ENOUGH_SPECTRA:
        return max_dbfs
    usual = -math.log(1 - 0.5 ** (1 / independent))  # The median of such a max, over the noise.
    doubt = 1 + 2 / usual**2
    least = smoothed(max_dbfs) + 10 * math.log10(_LEAST_OVER_NOISE / usual * doubt)
    return np.asarray(np.maximum(max_dbfs, least))


@dataclass(frozen=True, eq=False)
class Learned:
    settings: Settings
    max_dbfs: Array
    """Without calibration or margin, so that the mask follows a change of those."""

    def fits(self, settings: Settings) -> bool:
        return not real_differences(self.settings, settings) & names_with(Settings, Effect.LEARNED)

    def mask(self, settings: Settings, margin_db: float) -> Mask:
        return Mask(None, self.max_dbfs + settings.level_offset + settings.gains_db + margin_db)


class Learning:
    """It keeps a max of its own, since the analyzer's may be reset at any moment."""

    def __init__(self, seconds: float, settings: Settings) -> None:
        self._samples = max(round(seconds * settings.samp_rate), settings.length)
        self._spectra_missing = self._spectra = settings.spectra_in(self._samples)
        self._max_dbfs: Array = np.full(settings.bins, -np.inf)
        self.samples_left = self._samples
        """Until `result` is to be asked."""

    def keep(self, traces: Traces, settings: Settings) -> None:
        """Takes in the analyzer's statistics, which are about to start again."""
        self._max_dbfs = self._max_with(traces, settings)
        self._spectra_missing -= traces.spectra

    def result(self, traces: Traces, settings: Settings) -> Learned | None:
        """If gaps or bad samples have left too few spectra, it goes on instead."""
        missing = self._spectra_missing - traces.spectra
        if missing <= 0:
            highest = self._max_with(traces, settings)
            return Learned(settings, _raised(highest, self._spectra - missing, settings))
        # Each look waits for the device, so a stream of bad samples must not cause many.
        self.samples_left = max(missing * settings.hop, self._samples // 8)
        return None

    def _max_with(self, traces: Traces, settings: Settings) -> Array:
        dbfs = traces.max_db.astype(np.float64) - settings.level_offset - settings.gains_db
        return np.asarray(np.maximum(self._max_dbfs, dbfs))


class Lessons:
    """Each centre that is visited before a first mask is finished gets a mask of its own."""

    def __init__(self, seconds: float, settings: Settings) -> None:
        self.seconds, self._settings = seconds, settings
        self.present: Learning | Learned = Learning(seconds, settings)
        self._others: dict[float, Learning | Learned] = {}
        self._latest: Learned | None = None

    def finish(self, learned: Learned) -> None:
        self.present = self._latest = learned

    def fit(self, settings: Settings) -> bool:
        return self._latest is None or self._latest.fits(settings)

    def follow(self, settings: Settings, restarts: bool) -> None:
        """`restarts` says that the spectra to come are of another band, or of another kind."""
        before, self._settings = self._settings, settings
        if not restarts:
            return
        changed = real_differences(before, settings)
        if changed - {"center_freq", "zoom_center"}:
            self._others = {hz: self._afresh(each) for hz, each in self._others.items()}
            self.present = self._afresh(self.present)
        old, new = before.center_freq, settings.center_freq
        if abs(new - old) >= settings.axis.bin_hz:
            self._others[old] = self.present
            known = self._others.pop(new, None)
            self.present = known or self._latest or Learning(self.seconds, settings)
            if len(self._others) * settings.bins > _MOST_BINS:
                del self._others[next(iter(self._others))]
        elif changed == {"zoom_center"}:
            self.present = self._afresh(self.present)

    def _afresh(self, lesson: Learning | Learned) -> Learning | Learned:
        return lesson if isinstance(lesson, Learned) else Learning(self.seconds, self._settings)
