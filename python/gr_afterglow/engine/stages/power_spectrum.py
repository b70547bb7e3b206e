"""PowerSpectrum."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.signatures import takes
from gr_afterglow.engine.analyzer import TakesSamples
from gr_afterglow.engine.spectra_engine import OF_THE_HISTOGRAM, SpectraEngine


class PowerSpectrum(TakesSamples[SpectraEngine]):
    """Samples to every spectrum, in dB. A bad spectrum is NaN throughout.

    Calls continue one stream: a spectrum may span two of them.
    """

    @takes(Settings, Placement, without=OF_THE_HISTOGRAM)
    def __init__(self, samp_rate: float, **settings: Any) -> None:
        self._engine = SpectraEngine(samp_rate=samp_rate, **settings)

    def __call__(self, samples: ArrayLike) -> Array:
        """The spectra that these samples complete, as (spectra, fft_size)."""
        with self._engine.guard.lock:
            self.feed(samples)
            batches = [db for db, _ in self._engine.spectra(wait=True)]
            return np.concatenate([np.empty((0, self.settings.bins), np.float32), *batches])
