"""The peaks block."""

from typing import Any

import numpy as np
import pmt

from gr_afterglow.core.samples import Array
from gr_afterglow.engine.stages.peaks import Peaks

from ._iq import engine_keywords
from ._messages import to_message, tuned_runs
from ._stream import StreamBlock, Tags, items_in

_PORT = pmt.intern("peaks")


class peaks(StreamBlock):
    """Lists the strongest signals in each spectrum.

    Input:
        Vectors of `vlen` levels in dB. rx_freq and rx_rate tags are followed.

    Output:
        On the port `peaks`, one dictionary a vector: `item`, the vector's number, and the float
        vectors `bin` (0 is the centre), `freq_hz` and `db`, interpolated and strongest first.

    Args:
        **settings: As for `gr_afterglow.Peaks`: max_peaks, within_db, floor_db, spacing,
            samp_rate, center_freq, window, window_length and device.
    """

    def __init__(self, vlen: int, **settings: Any) -> None:
        stage = Peaks(vlen, **engine_keywords(settings))
        item = (np.float32, (stage.vlen,))
        super().__init__("peaks", item, [], 0, items_in(2**21, item))
        self._stage, self.device = stage, stage.device
        self.message_port_register_out(_PORT)

    def configure(self, **changes: Any) -> bool:
        """Changes within_db, floor_db, spacing, samp_rate or center_freq, from any thread."""
        return self._attempt(lambda: self._stage.configure(**changes))

    def set_within_db(self, within_db: float) -> bool:
        return self.configure(within_db=within_db)

    def set_floor_db(self, floor_db: float) -> bool:
        return self.configure(floor_db=floor_db)

    def set_spacing(self, spacing: int) -> bool:
        return self.configure(spacing=spacing)

    def set_samp_rate(self, samp_rate: float) -> bool:
        return self.configure(samp_rate=samp_rate)

    def set_center_freq(self, center_freq: float) -> bool:
        return self.configure(center_freq=center_freq)

    def _take(self, items: Array, tags: Tags) -> None:
        for changes, first, end in tuned_runs(tags, len(items)):
            self.configure(**changes)
            for item, found in enumerate(self._stage(items[first:end]), self._position + first):
                self.message_port_pub(_PORT, to_message({"item": item, **vars(found)}))
