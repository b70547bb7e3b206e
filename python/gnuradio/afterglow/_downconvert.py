"""The downconvert block."""

import threading
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.samples import SAMPLE_TYPES, Array
from gr_afterglow.core.settings.declaring import pop_group
from gr_afterglow.core.settings.downconversion import Downconversion
from gr_afterglow.core.settings.following import Following
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.signatures import takes
from gr_afterglow.engine.stages.downconvert import Downconvert

from . import _origin
from ._base import logger_of, signature_of
from ._buffers import stage_items
from ._messages import is_vouched, key_of, later_time, number_in, tag_with, tuning_tag
from ._origin import Marker
from ._ring import Rings
from ._setters import Changes, with_setters
from ._stream import StreamBlock
from ._tuning_tags import ForeignTuning
from ._worker import Made, Tags, Worker


class DownconvertWorker(Worker):
    """A tag goes to the first output at or after its sample, and says what is true there."""

    def __init__(self, stage: Downconvert, following: Following) -> None:
        self._stage, self._rings, self._log = stage, Rings(stage.device), logger_of("downconvert")
        self._tuning = ForeignTuning(following, self._log.warn)
        self._decimation, self._lock = stage.settings.decimation, threading.Lock()
        self._made: list[Made] = []
        self._next_output = 0
        self._center_freq: float | None = None
        """Of the input, once a tag has given it."""
        self._is_retuned = False
        self._markers: list[tuple[int, Any, Marker]] = []
        """They wait for the outputs that they are to hold."""

    def configure(self, changes: dict[str, Any]) -> None:
        with self._lock:
            before = self._stage.settings
            self._stage.configure(**changes)
            self._is_retuned |= self._stage.settings != before

    def pace(self) -> tuple[float | None, float]:
        return self._stage.settings.samp_rate, 1 / self._decimation

    def items_for(self, room: int) -> int:
        return room * self._decimation

    def start(self, resumes: bool) -> None:
        if not resumes:
            self._stage.skip(0)
            self._next_output = -(-self._stage.samples // self._decimation)
            self._made, self._markers = [], []

    def take(self, items: Array, tags: Tags, position: int) -> Tags:
        self._rings.pin("input", items)
        with self._lock:
            passed, done = self._tags_of_retune(), 0
            # The rate comes first, since the other tags of its sample are corrected by it.
            for index, tag in sorted(
                tags, key=lambda pair: (pair[0], key_of(pair[1]) != "rx_rate")
            ):
                if key_of(tag) == "rx_rate" and (rate := self._new_rate(tag)):
                    self._convert(items[done:index])
                    self._follow_rate(rate)
                    done = index
                passed += [(index, each) for each in self._corrected(tag, position + index)]
            self._convert(items[done:])
        return passed

    def _tags_of_retune(self) -> Tags:
        is_due, self._is_retuned = self._is_retuned and self._center_freq is not None, False
        if not is_due:
            return []
        return [(0, tuning_tag("rx_rate", self._stage.output_rate)), (0, self._freq_tag())]

    def _freq_tag(self) -> Any:
        return tuning_tag("rx_freq", (self._center_freq or 0) + self._stage.settings.offset_hz)

    def _new_rate(self, tag: Any) -> float | None:
        rate, settings = number_in(tag.value), self._stage.settings
        if rate is None or rate <= 0 or not self._tuning.follows:
            return None
        rate = self._tuning.changes({"samp_rate": rate}, settings, is_vouched(tag))["samp_rate"]
        return None if rate == settings.samp_rate else rate

    def _follow_rate(self, rate: float) -> None:
        try:
            self._stage.configure(samp_rate=rate)
        except SettingsError as error:
            raise SettingsError(f"cannot follow an rx_rate tag of {rate:.12g}: {error}") from error

    def _corrected(self, tag: Any, position: int) -> list[Any]:
        key, settings = key_of(tag), self._stage.settings
        wait = -position % self._decimation / settings.samp_rate
        if key == "rx_rate":
            return [tuning_tag(key, self._stage.output_rate)]
        if key == "rx_freq" and (center := number_in(tag.value)) is not None:
            self._center_freq = center
            return [self._freq_tag()] if self._tuning.follows else []
        if key == "rx_time":
            return [tag_with(tag, later_time(tag.value, wait))]
        if key != _origin.KEY:
            return [tag]
        if marker := Marker.from_pmt(tag.value):
            center = marker.center_freq if self._tuning.follows else None
            true_here = replace(
                marker,
                offset=-(-position // self._decimation),
                samp_rate=self._stage.output_rate,
                center_freq=None if center is None else center + settings.offset_hz,
                lost_before=marker.lost_before and -(-marker.lost_before // self._decimation),
                time=None if marker.time is None else marker.time + wait,
            )
            self._markers.append((position, tag, true_here))
        return []

    def _convert(self, samples: Array) -> None:
        values, first, step = self._stage(samples), self._next_output, self._decimation
        self._next_output += len(values)
        tags = []
        while self._markers and self._markers[0][2].offset < self._next_output:
            position, tag, marker = self._markers.pop(0)
            own = values[marker.offset - first :][: _origin.SAMPLES]
            tags.append((position, tag_with(tag, replace(marker, samples=own).to_pmt())))
        if len(values):
            ends = range(first * step + 1, self._next_output * step + 1, step)
            self._made.append(Made([values], ends, tags))

    def collect(self, wait: bool) -> Iterable[Made]:
        made, self._made = self._made, []
        return made

    def let_go(self) -> None:
        self._rings.unpin()


@with_setters
class downconvert(StreamBlock):
    """Moves `offset_hz` to 0 Hz, filters and decimates.

    Input:
        IQ of `input_type`. It follows rx_rate as `follow_tags` says.

    Output:
        cf32 at `samp_rate / decimation`, flat over the middle 80% of that, with aliases 100 dB
        down. Output m is the signal at input sample m * decimation. The tags rx_rate, rx_freq and
        rx_time are corrected.
    """

    writes_markers = True

    @takes(Downconversion, Following, Placement, without=("qs",))
    def __init__(
        self,
        samp_rate: float,
        offset_hz: float,
        decimation: int,
        input_type: str = "cf32",
        **settings: Any,
    ) -> None:
        following = pop_group(Following, settings)
        stage = Downconvert(samp_rate, offset_hz, decimation, input_type, **settings)
        worker, item = DownconvertWorker(stage, following), signature_of(SAMPLE_TYPES[input_type])
        self._stage, self.device = stage, stage.device
        self._changes = Changes(logger_of("downconvert"), worker.configure)
        super().__init__(
            "downconvert", worker, item, [np.complex64], stage_items(stage.device, item)
        )

    @property
    def settings(self) -> Downconversion:
        return self._stage.settings
