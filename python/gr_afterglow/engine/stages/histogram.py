"""Histogram: the statistics of spectra from anywhere."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gr_afterglow.core.settings.declaring import pop_group
from gr_afterglow.core.settings.display import VectorSettings
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.signatures import takes
from gr_afterglow.engine.analyzer_engine import AnalyzerEngine
from gr_afterglow.opencl.device import Device
from gr_afterglow.results.frames import Frames, Totals

from .base import as_items


def histogram_engine(
    vlen: int, spectra_per_frame: int | None, outputs: Iterable[str], keywords: dict[str, Any]
) -> AnalyzerEngine[VectorSettings]:
    """From the arguments that `Histogram` takes."""
    placement = pop_group(Placement, keywords)
    own = VectorSettings.from_keywords(vlen=vlen, spectra_per_frame=spectra_per_frame, **keywords)
    return AnalyzerEngine(own, placement, outputs)


class Histogram:
    """Reduces vectors of dB levels to frames and totals, as `Analyzer` does its own spectra.

    `outputs` is as for `Analyzer`. Without `vector_rate`, a frame counts as 1/30 s.
    """

    @takes(VectorSettings, Placement)
    def __init__(
        self,
        vlen: int,
        spectra_per_frame: int | None,
        *,
        outputs: Iterable[str] = (),
        **settings: Any,
    ) -> None:
        self._engine = histogram_engine(vlen, spectra_per_frame, outputs, settings)

    @property
    def device(self) -> Device:
        """The OpenCL device in use."""
        return self._engine.device

    @property
    def settings(self) -> VectorSettings:
        return self._engine.settings

    def feed(self, vectors: ArrayLike) -> None:
        """Takes one vector or many."""
        self._engine.feed(as_items(vectors, (np.dtype(np.float32), (self.settings.vlen,)))[0])

    def frames(self, wait: bool = True) -> list[Frames[VectorSettings]]:
        """The frames completed since the last call, in batches, oldest first."""
        return self._engine.frames(wait)

    def snapshot(self) -> Totals:
        """Statistics of everything since the last reset, the unfinished frame included."""
        return self._engine.totals()

    def reset(self) -> None:
        self._engine.reset()

    def configure(self, **changes: Any) -> None:
        """As `Analyzer.configure`. vlen and levels cannot change."""
        self._engine.configure(**changes)
