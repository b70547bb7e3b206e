"""The power_spectrum block."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import pop_group
from gr_afterglow.core.settings.following import Following
from gr_afterglow.core.settings.placement import Buffering, Placement
from gr_afterglow.core.settings.signatures import takes
from gr_afterglow.core.settings.without_histogram import OF_THE_HISTOGRAM
from gr_afterglow.engine.spectra_engine import SpectraEngine

from ._buffers import stage_items
from ._iq import IqBlock, IqWorker
from ._setters import with_setters, with_window_named
from ._worker import Made


class SpectraWorker(IqWorker[SpectraEngine]):
    def items_for(self, room: int) -> int:
        return room * self.engine.settings.hop

    def offer(self, outputs: list[Array]) -> None:
        self._rings.pin(0, outputs[0])
        self.engine.offer(outputs[0])

    def collect(self, wait: bool) -> Iterable[Made]:
        return [Made([db], ends) for db, ends in self.engine.spectra()]


@with_setters
class power_spectrum(IqBlock):
    """Every spectrum of a stream, calibrated, in dB.

    Input:
        IQ of `input_type`. Tags and the port `freq` are followed, as by `analyzer`.

    Output:
        A float for each bin, ascending in frequency. A bad spectrum is NaN throughout.
        A tag goes to the last spectrum that begins at or before its sample.
    """

    @takes(Settings, Following, Placement, Buffering, without=OF_THE_HISTOGRAM)
    def __init__(self, samp_rate: float, **settings: Any) -> None:
        buffering, following = pop_group(Buffering, settings), pop_group(Following, settings)
        engine = SpectraEngine(samp_rate=samp_rate, **with_window_named(settings))
        worker = SpectraWorker("power_spectrum", engine, following, fixed=("fft_size",))
        port = np.float32, (engine.settings.bins,)
        super().__init__(worker, [port], buffering, stage_items(engine.device, port))
