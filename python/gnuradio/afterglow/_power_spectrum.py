"""The power_spectrum block."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gr_afterglow.engine.stages.power_spectrum import PowerSpectrum

from ._iq import IqBlock, engine_keywords
from ._stream import Made


class power_spectrum(IqBlock[PowerSpectrum]):
    """Every spectrum of a stream, calibrated, in dB.

    Input:
        IQ of `input_type`.

    Output:
        `fft_size` floats a spectrum, ascending in frequency. A bad spectrum is NaN throughout.
        A tag goes to the last spectrum that begins at or before its sample.

    Args:
        samp_rate: Samples per second.
        buffer_items: The size of the input buffer. 0 is automatic.
        **settings: input_type, fft_size, window, window_length, overlap, unit, offset_db,
            center_freq, device and shape, as for `analyzer`.
    """

    def __init__(self, samp_rate: float, *, buffer_items: int = 0, **settings: Any) -> None:
        engine = PowerSpectrum(samp_rate, **engine_keywords(settings))
        port = (np.float32, (engine.settings.fft_size,))
        super().__init__("power_spectrum", engine, [port], buffer_items)

    def _items_for(self, room: int) -> int:
        return room * self.settings.hop

    def _collect(self, wait: bool) -> Iterable[Made]:
        return [Made([db], ends) for db, ends in self._engine._take(wait)]
