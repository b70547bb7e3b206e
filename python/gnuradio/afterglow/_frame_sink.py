"""The frame_sink block."""

from typing import Any

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.signatures import takes
from gr_afterglow.core.settings.viewing import Looks
from gr_afterglow.live.frame_hub import SENT_TRACES, FrameHub

from ._base import logger_of
from ._messages import tuned_runs
from ._qt_window import address_of_widget, open_window, pop_looks
from ._setters import Changes, with_window_named
from ._stream import StreamBlock, items_in
from ._worker import Tags, Worker


class FrameWorker(Worker):
    def __init__(self, hub: FrameHub) -> None:
        self._hub = hub
        self._changes = Changes(logger_of("frame_sink"), lambda changes: hub.retune(**changes))

    def take(self, items: Array, tags: Tags, position: int) -> None:
        for changes, first, end in tuned_runs(tags, len(items)):
            if changes:
                self._changes.configure(changes)
            if first < end:
                self._hub.add(items[first:end])

    def failed(self, cause: str) -> None:
        self._hub.error = cause


class frame_sink(StreamBlock):
    """The live window, for frames that an `analyzer` made elsewhere. It needs no OpenCL device.

    Input:
        One float vector a frame, of 5 + `levels` rows of `fft_size`: the analyzer's max, min,
        mean, live, hold and persistence, end to end. rx_freq and rx_rate tags are followed.

    Output:
        A double click publishes the pair ("freq", Hz) on the port `freq`.

    Give it the analyzer's settings, from which it takes its axes.
    """

    @takes(Settings, Looks)
    def __init__(self, samp_rate: float, **settings: Any) -> None:
        looks = pop_looks(settings)
        hub = FrameHub(Settings.from_keywords(samp_rate=samp_rate, **with_window_named(settings)))
        item = (np.float32, ((len(SENT_TRACES) + hub.settings.levels) * hub.settings.bins,))
        super().__init__("frame_sink", FrameWorker(hub), item, [], items_in(2**23, item))
        self.widget = open_window(self, hub, looks)
        """A QWidget, to show or to put in a layout."""

    def pyqwidget(self) -> int:
        """The widget's address, for `sip.wrapinstance`."""
        return address_of_widget(self.widget)

    qwidget = pyqwidget
