"""The frame_sink block."""

from functools import partial
from typing import Any

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.live.frame_hub import FrameFeed
from gr_afterglow.results.frames import TRACE_OUTPUTS

from ._iq import engine_keywords
from ._messages import tuned_runs
from ._stream import StreamBlock, Tags, items_in
from ._window import WindowBlock, take_window_keywords


class frame_sink(StreamBlock, WindowBlock):
    """The live window, for frames that an `analyzer` made elsewhere. It needs no OpenCL device.

    Input:
        One float vector a frame, of 5 + `levels` rows of `fft_size`: the analyzer's max, min,
        mean, live, hold and persistence, end to end. rx_freq and rx_rate tags are followed.

    Output:
        A double click publishes the pair ("freq", Hz) on the port `freq`.

    Args:
        samp_rate, **settings: Those of the analyzer, which give the axes; and title, colormap,
            waterfall_span and waterfall_rows, as for `qt_sink`.
    """

    def __init__(self, samp_rate: float, **settings: Any) -> None:
        looks = take_window_keywords(settings)
        feed = FrameFeed(Settings.from_keywords(samp_rate=samp_rate, **engine_keywords(settings)))
        item = (np.float32, ((len(TRACE_OUTPUTS) + feed.settings.levels) * feed.settings.bins,))
        super().__init__("frame_sink", item, [], 0, items_in(2**23, item))
        self._frames = feed
        self._open_window(feed, looks)

    def _retune(self, changes: dict[str, float]) -> None:
        self._frames.settings = self._frames.settings.replace(**changes)

    def _take(self, items: Array, tags: Tags) -> None:
        for changes, first, end in tuned_runs(tags, len(items)):
            if changes:
                self._attempt(partial(self._retune, changes))
            if first < end:
                self._frames.add(items[first:end])
