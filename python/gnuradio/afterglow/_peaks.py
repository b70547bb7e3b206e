"""The peaks block."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pmt

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.declaring import pop_group
from gr_afterglow.core.settings.following import Following
from gr_afterglow.core.settings.peaks import PeakSettings
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.signatures import takes
from gr_afterglow.engine.stages.peaks import Peaks

from ._base import logger_of
from ._buffers import items_in
from ._messages import tuned_runs
from ._setters import Changes, with_setters, with_window_named
from ._stream import StreamBlock
from ._tuning_tags import ForeignTuning
from ._worker import Message, Tags, Worker


class PeaksWorker(Worker):
    def __init__(self, stage: Peaks, changes: Changes, following: Following) -> None:
        self._stage, self._changes = stage, changes
        self._tuning = ForeignTuning(following, logger_of("peaks").warn)
        self._found: list[Message] = []

    def take(self, items: Array, tags: Tags, position: int) -> Tags:
        for tagged, vouched, first, end in tuned_runs(tags, len(items)):
            for name, value in self._tuning.changes(tagged, self._stage.settings, vouched).items():
                self._changes.configure({name: value})
            for item, found in enumerate(self._stage(items[first:end]), position + first):
                self._found.append(Message("peaks", {"item": item, **vars(found)}))
        return []

    def collect(self, wait: bool) -> Iterable[Message]:
        found, self._found = self._found, []
        return found


@with_setters
class peaks(StreamBlock):
    """Lists the strongest signals in each spectrum.

    Input:
        Vectors of `vlen` levels in dB. rx_freq and rx_rate tags are followed.

    Output:
        On the port `peaks`, one dictionary a vector: `item`, the vector's number, and the float
        vectors `bin` (0 is the centre), `freq_hz` and `db`, interpolated and strongest first.
    """

    @takes(PeakSettings, Following, Placement, without=("qs", "shape"))
    def __init__(self, vlen: int, **settings: Any) -> None:
        following = pop_group(Following, settings)
        stage = Peaks(vlen, **with_window_named(settings))
        self._changes = Changes(logger_of("peaks"), lambda changes: stage.configure(**changes))
        item = (np.float32, (stage.vlen,))
        super().__init__(
            "peaks", PeaksWorker(stage, self._changes, following), item, [], items_in(2**21, item)
        )
        self.device = stage.device
        self.message_port_register_out(pmt.intern("peaks"))

    def configure(self, **changes: Any) -> bool:
        """Changes settings from any thread, all or none. A refusal is logged."""
        return self._changes.configure(changes)
