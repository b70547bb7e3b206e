"""The frame_sink block."""

from functools import partial
from typing import Any

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import pop_group
from gr_afterglow.core.settings.derived import as_plain
from gr_afterglow.core.settings.following import Following
from gr_afterglow.core.settings.signatures import takes
from gr_afterglow.core.settings.viewing import Looks
from gr_afterglow.live.frame_hub import SENT_TRACES, FrameHub

from ._base import logger_of
from ._buffers import items_in
from ._messages import tuned_runs
from ._qt_window import address_of_widget, changes_with_looks, open_window, pop_looks
from ._setters import Changes, with_setters, with_window_named
from ._stream import StreamBlock
from ._tuning_tags import ForeignTuning
from ._worker import Tags, Worker


class FrameWorker(Worker):
    longest_wait = 0.01

    def __init__(self, hub: FrameHub, following: Following) -> None:
        self._hub, log = hub, logger_of("frame_sink")
        self._changes = Changes(log, lambda changes: hub.retune(**changes))

        def remark(text: str) -> None:
            log.warn(text)
            hub.remark = text

        self._tuning = ForeignTuning(following, remark)

    def take(self, items: Array, tags: Tags, position: int) -> Tags:
        for tagged, vouched, first, end in tuned_runs(tags, len(items)):
            for name, value in self._tuning.changes(tagged, self._hub.settings, vouched).items():
                self._changes.configure({name: value})
            self._hub.add(items[first:end])
        return []

    def failed(self, error: Exception) -> None:
        self._hub.error = str(error)


@partial(with_setters, only=Looks)
class frame_sink(StreamBlock):
    """The live window, for frames that an `analyzer` made elsewhere. It needs no OpenCL device.

    Input:
        One float vector a frame, of 5 + `levels` rows of bins: the analyzer's max, min,
        mean, live, hold and persistence, end to end. rx_freq and rx_rate tags are followed.

    Output:
        A double click publishes the pair ("freq", Hz) on the port `freq`.

    Give it the analyzer's settings, from which it takes its axes.
    """

    @takes(Settings, Looks, Following)
    def __init__(self, samp_rate: float, **settings: Any) -> None:
        looks, following = pop_looks(settings), pop_group(Following, settings)
        senders = Settings.from_keywords(samp_rate=samp_rate, **with_window_named(settings))
        hub = FrameHub(as_plain(senders))  # Its tags give the bins' own centre and span.
        item = (np.float32, ((len(SENT_TRACES) + hub.settings.levels) * hub.settings.bins,))
        super().__init__("frame_sink", FrameWorker(hub, following), item, [], items_in(2**23, item))
        self.widget = open_window(self, hub, looks)
        """A QWidget, to show or to put in a layout."""
        self._changes = changes_with_looks(logger_of("frame_sink"), self.widget, hub)

    def pyqwidget(self) -> int:
        """The widget's address, for `sip.wrapinstance`."""
        return address_of_widget(self.widget)

    qwidget = pyqwidget
