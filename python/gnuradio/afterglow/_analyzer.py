"""The analyzer block."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pmt
from gnuradio import gr

from gr_afterglow.core import checks
from gr_afterglow.core.settings.analysis import DisplaySettings
from gr_afterglow.engine.analyzer import Analyzer
from gr_afterglow.results.frames import FRAME_OUTPUTS, IMAGE_OUTPUTS
from gr_afterglow.results.snapshot import Snapshot

from ._iq import IqBlock, engine_keywords
from ._setters import DisplaySetters
from ._stream import Made


def frame_ports(names: tuple[str, ...], settings: DisplaySettings) -> list[Any]:
    rows = [settings.levels if name in IMAGE_OUTPUTS else 1 for name in names]
    return [(np.float32, (count * settings.bins,)) for count in rows]


class analyzer(IqBlock[Analyzer], DisplaySetters):
    """Every sample through an FFT into a persistence histogram.

    Input:
        IQ of `input_type`. rx_freq, rx_rate and rx_time tags are followed, and so is a message
        ("freq", Hz) on the port `freq`. A retune or a gap ends the frame early.

    Outputs:
        One float vector a frame on each port. max, min, mean, live and hold are `fft_size` levels
        in dB; density and persistence are `levels` rows of `fft_size`, the weakest row first.

    Args:
        samp_rate: Samples per second.
        outputs: The ports wanted, in order. With none the block is a sink: read `snapshot()`.
        buffer_items: The size of the input buffer, which trades memory for rate. 0 is automatic.
        **settings: As for `gr_afterglow.Analyzer`. `window` also takes GNU Radio's constants.
    """

    def __init__(
        self,
        samp_rate: float,
        *,
        outputs: Iterable[str] = ("max", "mean"),
        buffer_items: int = 0,
        **settings: Any,
    ) -> None:
        names = checks.outputs(outputs, FRAME_OUTPUTS)
        engine = Analyzer(samp_rate, outputs=names, **engine_keywords(settings))
        super().__init__("analyzer", engine, frame_ports(names, engine.settings), buffer_items)
        self._names = names
        if set(names) & set(IMAGE_OUTPUTS):
            self._fixed = ("fft_size", "levels")
        self._announced = engine.settings.center_freq

    def snapshot(self) -> Snapshot:
        """Statistics of everything since the last reset or retune. Safe from any thread."""
        return self._engine.snapshot()

    def reset(self) -> None:
        """Forgets all statistics, the hold and the persistence."""
        self._attempt(self._engine.reset)

    def _items_for(self, room: int) -> int:
        return room * self.settings.frame_spectra * self.settings.hop

    def _collect(self, wait: bool) -> Iterable[Made]:
        for frames in self._engine.frames(wait):
            if frames.settings.center_freq != self._announced:
                self._announced = frames.settings.center_freq
                self._announce_retune(int(frames.start[0]), int(frames.end[0]))
            yield Made([frames[name] for name in self._names], frames.end)

    def _announce_retune(self, start: int, end: int) -> None:
        """Tags the first frame of a new frequency, unless the tag that caused it is on its way."""
        key = pmt.intern("rx_freq")
        if not any(start <= at < end and pmt.eq(tag.key, key) for at, tag in self._tags):
            tag = gr.tag_t()
            tag.key, tag.value, tag.srcid = key, pmt.from_double(self._announced), pmt.PMT_F
            self._tags.insert(sum(at <= start for at, _ in self._tags), (start, tag))
