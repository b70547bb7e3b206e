"""Learns a mask as the max of some seconds of signal."""

from dataclasses import dataclass

import numpy as np

from gr_afterglow.core.mask import Mask
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.comparing import real_differences
from gr_afterglow.core.settings.declaring import names_with
from gr_afterglow.core.settings.effects import Effect
from gr_afterglow.results.frames import Traces


@dataclass(frozen=True, eq=False)
class Learned:
    seconds: float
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
        self.seconds = seconds
        self._samples = max(round(seconds * settings.samp_rate), settings.length)
        self._spectra_missing = settings.spectra_in(self._samples)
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
            return Learned(self.seconds, settings, self._max_with(traces, settings))
        # Each look waits for the device, so a stream of bad samples must not cause many.
        self.samples_left = max(missing * settings.hop, self._samples // 8)
        return None

    def _max_with(self, traces: Traces, settings: Settings) -> Array:
        dbfs = traces.max_db.astype(np.float64) - settings.level_offset - settings.gains_db
        return np.asarray(np.maximum(self._max_dbfs, dbfs))
