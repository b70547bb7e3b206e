"""PowerSpectrum."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.signatures import takes
from gr_afterglow.core.settings.without_histogram import OF_THE_HISTOGRAM
from gr_afterglow.engine.analyzer import TakesSamples
from gr_afterglow.engine.spectra_engine import SpectraEngine
from gr_afterglow.opencl.ops.launch import address_of

from .base import check_out


class PowerSpectrum(TakesSamples[SpectraEngine]):
    """Samples to every spectrum, in dB. A bad spectrum is NaN throughout.

    Calls continue one stream: a spectrum may span two of them.
    """

    @takes(Settings, Placement, without=OF_THE_HISTOGRAM)
    def __init__(self, samp_rate: float, **settings: Any) -> None:
        self._engine = SpectraEngine(samp_rate=samp_rate, **settings)

    def __call__(self, samples: ArrayLike, *, out: Array | None = None) -> Array:
        """The spectra that these samples complete, as (spectra, bins).

        They are put in the first rows of `out`, which may have more than are needed.
        """
        engine, accepted = self._engine, self.settings.sample_type.accept(samples)
        with engine.guard.lock:
            count, bins = engine.spectra_after(len(accepted)), self.settings.bins
            if out is None:
                out = np.empty((count, bins), np.float32)
            check_out(out, np.dtype(np.float32), (*np.shape(out)[:1], bins), accepted)
            if len(out) < count:
                raise InputError(f"out has {len(out)} rows, and these samples give {count} spectra")
            try:
                engine.offer(out)
                engine.feed(accepted)
                batches = engine.spectra()
            finally:
                engine.finish_transfers()
        done = 0
        for db, _ in batches:
            if address_of(db) != address_of(out[done:]):
                out[done : done + len(db)] = db
            done += len(db)
        return out[:done]
