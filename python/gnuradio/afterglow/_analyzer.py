"""The analyzer block."""

from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import pop_group
from gr_afterglow.core.settings.display import DisplaySettings
from gr_afterglow.core.settings.following import Following
from gr_afterglow.core.settings.placement import Buffering, Placement
from gr_afterglow.core.settings.signatures import takes
from gr_afterglow.engine.analyzer import analyzer_engine
from gr_afterglow.engine.analyzer_engine import AnalyzerEngine
from gr_afterglow.results.snapshot import Snapshot
from gr_afterglow.results.statistics import IMAGE_OUTPUTS

from ._iq import IqBlock, IqWorker
from ._messages import key_of, tuning_tag
from ._setters import with_setters, with_window_named
from ._worker import Made, Tags


def frame_ports(names: tuple[str, ...], settings: DisplaySettings) -> list[Any]:
    rows = [settings.levels if name in IMAGE_OUTPUTS else 1 for name in names]
    return [(np.float32, (count * settings.bins,)) for count in rows]


class AnalyzerWorker(IqWorker[AnalyzerEngine[Settings]]):
    def __init__(self, engine: AnalyzerEngine[Settings], following: Following) -> None:
        fixed: tuple[str, ...] = ("fft_size",) if engine.outputs else ()
        if set(engine.outputs) & set(IMAGE_OUTPUTS):
            fixed += ("levels",)
        super().__init__("analyzer", engine, following, fixed)
        self._announced = engine.settings.center_freq
        self._freq_tags: deque[int] = deque()
        """The positions of the input's rx_freq tags that no frame has passed yet."""

    def items_for(self, room: int) -> int:
        return room * self.engine.settings.frame_spectra * self.engine.settings.hop

    def take(self, items: Array, tags: Tags, position: int) -> Tags:
        tags = super().take(items, tags, position)
        if self.engine.outputs:
            self._freq_tags.extend(position + at for at, tag in tags if key_of(tag) == "rx_freq")
        return tags

    def collect(self, wait: bool) -> Iterable[Made]:
        for frames in self.engine.frames(wait):
            start, end, tags = int(frames.start[0]), int(frames.end[0]), []
            # The first frame of a new frequency gets a tag, unless a tag caused the retune.
            if frames.settings.center_freq != self._announced:
                self._announced = frames.settings.center_freq
                is_tagged = any(start <= at < end for at in self._freq_tags)
                if not (is_tagged or frames.settings.has_own_axis):
                    tags.append((start, tuning_tag("rx_freq", self._announced)))
            while self._freq_tags and self._freq_tags[0] < frames.end[-1]:
                self._freq_tags.popleft()
            yield Made([frames[name] for name in self.engine.outputs], frames.end, tags)


@with_setters
class analyzer(IqBlock):
    """Every sample through an FFT into a persistence histogram.

    Input:
        IQ of `input_type`. It follows rx_time tags, rx_freq and rx_rate as `follow_tags` says, and
        a message ("freq", Hz) on the port `freq`. A retune or a gap ends the frame early.

    Outputs:
        One float vector a frame on each port. max, min, mean, live and hold are a level in dB for
        each bin, and kurtosis a ratio; density and persistence are `levels` rows of bins, the
        weakest row first. There are `fft_size` bins, or half as many if `one_sided` with no zoom.

    `outputs` names the ports wanted, in order. With none the block is a sink: read `snapshot()`.
    `window` also takes GNU Radio's constants.
    """

    _engine: AnalyzerEngine[Settings]

    @takes(Settings, Following, Placement, Buffering)
    def __init__(
        self, samp_rate: float, *, outputs: Iterable[str] = ("max", "mean"), **settings: Any
    ) -> None:
        buffering, following = pop_group(Buffering, settings), pop_group(Following, settings)
        engine = analyzer_engine(with_window_named({"samp_rate": samp_rate, **settings}), outputs)
        ports = frame_ports(engine.outputs, engine.settings)
        super().__init__(AnalyzerWorker(engine, following), ports, buffering)
        self.output_names = engine.outputs

    def snapshot(self) -> Snapshot:
        """Statistics of everything since the last reset or retune. Safe from any thread."""
        return self._engine.snapshot()

    def reset(self) -> None:
        """Forgets all statistics, the hold and the persistence."""
        self._attempt(self._engine.reset)
