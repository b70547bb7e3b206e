"""The qt_sink block."""

import time
from collections.abc import Iterable
from typing import Any

from gr_afterglow.core import checks
from gr_afterglow.core.samples import Array
from gr_afterglow.live.hub import WINDOW_LEVELS, LiveFeed

from ._setters import DisplaySetters
from ._stream import Made, Tags
from ._trigger import TriggerBlock
from ._window import WindowBlock, take_window_keywords

# While it may drop, the block looks at its input again at least this often.
_LONGEST_CALL = 0.005


class qt_sink(TriggerBlock, WindowBlock, DisplaySetters):
    """The live window: persistence and traces above a waterfall.

    Input:
        IQ of `input_type`. Tags and the port `freq` are followed, as by `analyzer`.

    Output:
        A double click publishes the pair ("freq", Hz) on the port `freq`. A mask's events go
        to the port `event`, as from `trigger`.

    Args:
        samp_rate: Samples per second.
        drop: Sheds load, and counts it in `dropped`, instead of holding up the source.
        waterfall: "max" or "mean": what a row holds.
        buffer_items: The size of the input buffer. 0 is automatic.
        **settings: title, colormap, waterfall_span (seconds), waterfall_rows (kept for scrolling
            back), auto_range, and all that `trigger` takes. `levels` is 256 by default.
    """

    def __init__(
        self,
        samp_rate: float = 1.0e6,
        *,
        drop: bool = False,
        waterfall: str = "max",
        buffer_items: int = 0,
        **settings: Any,
    ) -> None:
        looks = take_window_keywords(settings)
        outputs = (checks.choice("waterfall", waterfall, ("max", "mean")),)
        keywords = {"levels": WINDOW_LEVELS, **settings, "outputs": outputs}
        super().__init__("qt_sink", samp_rate, buffer_items, keywords)
        self._live = LiveFeed(self._engine, waterfall)
        self._drop, self._shedding, self._budget = bool(drop), False, 2**16
        self._open_window(self._live, looks)

    @property
    def dropped(self) -> int:
        """Samples shed so far."""
        return self._live.dropped

    def set_fft_size(self, fft_size: int) -> bool:
        """Takes effect once the kernels are built: GRC calls this on the window's own thread."""
        possible = self._attempt(lambda: self.settings.replace(fft_size=fft_size))
        if possible:
            self._live.configure(fft_size=fft_size)
        return possible

    def set_fft_window(self, window: Any) -> bool:
        return self.set_window(window)

    def set_frequency_range(self, center: float, span: float) -> bool:
        return self.configure(center_freq=center, samp_rate=span)

    def set_frequency_center(self, center: float) -> bool:
        return self.set_center_freq(center)

    def set_frequency_span(self, span: float) -> bool:
        return self.set_samp_rate(span)

    def reset(self) -> None:
        self._attempt(self._engine.reset)

    def _share(self, available: int) -> int:
        if not self._drop:
            return available
        # In turns, so that however great the overload, something is still shown.
        self._shedding = not self._shedding and available > self._buffer_items // 4
        return available if self._shedding else max(self._budget, 4 * self.settings.length)

    def _take(self, items: Array, tags: Tags) -> None:
        began = time.monotonic()
        super()._take(items, tags)
        if self._drop and not self._shedding and len(items) >= self._budget:
            faster = time.monotonic() - began < _LONGEST_CALL
            self._budget = max(2**16, round(self._budget * (1.25 if faster else 0.8)))

    def _feed(self, samples: Array) -> None:
        if not self._shedding:
            super()._feed(samples)
            self._live.processed += len(samples)
        elif len(samples):
            self._engine.skip(len(samples))
            self._live.dropped += len(samples)

    def _collect(self, wait: bool) -> Iterable[Made]:
        self._publish(self._live.gather(wait))
        return ()

    def _stopping(self) -> None:
        if self.error is None:
            self._engine.end_frame()
        super()._stopping()
