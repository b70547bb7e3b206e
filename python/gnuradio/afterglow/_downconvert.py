"""The downconvert block."""

import math
import threading
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import groupby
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
from ._input_tuning import InputTuning
from ._messages import TUNING_TAGS, is_vouched, key_of, later_time, number_in, tag_with, tuning_tag
from ._origin import Marker
from ._ring import Rings
from ._route import route_to
from ._setters import Changes, with_setters
from ._stream import StreamBlock
from ._tuning_tags import LARGEST_PACKET
from ._wiring import Streams
from ._worker import Made, Tags, Worker


def _marker_in(tag: Any) -> Marker | None:
    return Marker.from_pmt(tag.value) if key_of(tag) == _origin.KEY else None


class DownconvertWorker(Worker):
    """A tag goes to the first output at or after its sample, and says what is true there."""

    def __init__(self, stage: Downconvert, following: Following) -> None:
        self._stage, self._rings = stage, Rings(stage.device)
        self.tuning = InputTuning(following, logger_of("downconvert"))
        self._decimation, self._lock = stage.settings.decimation, threading.Lock()
        self._made: list[Made] = []
        self._next_output, self._tagged_at = 0, -math.inf
        self._told: dict[str, float | None] = {}
        """The last value of each tuning tag that the input has had."""
        self._markers: list[tuple[int, Any, Marker]] = []
        """They wait for the outputs that they are to hold."""

    def configure(self, changes: dict[str, Any]) -> None:
        with self._lock:
            self._stage.configure(**changes)

    def pace(self) -> tuple[float | None, float]:
        return self._stage.settings.samp_rate, 1 / self._decimation

    def items_for(self, room: int) -> int:
        return room * self._decimation

    def start(self, resumes: bool) -> None:
        if not resumes:
            self._stage.skip(0)
            self._next_output = -(-self._stage.samples // self._decimation)
            self._made, self._markers = [], []

    def look_ahead(self, items: Array, tags: Tags, position: int) -> None:
        kind = SAMPLE_TYPES[self._stage.settings.input_type]
        for index, tag in tags:
            if marker := _marker_in(tag):
                samples = kind.to_complex(items[index:][: _origin.SAMPLES])
                self.tuning.study(marker, position + index, samples)

    def take(self, items: Array, tags: Tags, position: int) -> Tags:
        self._rings.pin("input", items)
        self.look_ahead(items, tags, position)
        with self._lock:
            passed, done = [(0, tag) for tag in self._tuning_tags(())], 0  # After a setter.
            for index, pairs in groupby(tags, key=lambda pair: pair[0]):
                here = [tag for _, tag in pairs]
                if (rate := self._rate_from(here)) != self._stage.settings.samp_rate:
                    self._convert(items[done:index])
                    self._follow_rate(rate)
                    done = index
                passed += [(index, each) for each in self._corrected(here, position + index)]
            self._convert(items[done:])
        return passed

    def _rate_from(self, tags: list[Any]) -> float:
        tagged = {
            name: value
            for tag in tags
            if (name := TUNING_TAGS.get(key_of(tag)))
            and (value := number_in(tag.value)) is not None
            and (value > 0 or name == "center_freq")
        }
        marker = next(filter(None, map(_marker_in, reversed(tags))), None)
        rate, vouched = self._stage.settings.samp_rate, any(map(is_vouched, tags))
        return self.tuning.follow(tagged, vouched, marker, rate) if tagged or marker else rate

    def _follow_rate(self, rate: float) -> None:
        try:
            self._stage.configure(samp_rate=rate)
        except SettingsError as error:
            raise SettingsError(f"cannot follow a rate of {rate:.12g}: {error}") from error

    @property
    def _output_center(self) -> float | None:
        center = self.tuning.center_freq
        return None if center is None else center + self._stage.settings.offset_hz

    def _tuning_tags(self, keys: Collection[str]) -> list[Any]:
        """For these keys, and for those whose value has changed."""
        true = {"rx_rate": self._stage.output_rate, "rx_freq": self._output_center}
        due = {key: v for key, v in true.items() if key in keys or v != self._told.get(key, v)}
        self._told |= due
        return [tuning_tag(key, value) for key, value in due.items() if value is not None]

    def _keys_to_repeat(self, tags: list[Any], position: int) -> set[str]:
        """Tags that are sent again mark an overflow, but not if the source tags every packet.

        Only here can the two be told apart: decimation brings any tags close together.
        """
        keys = {key_of(tag) for tag in tags} & set(TUNING_TAGS)
        if keys != set(TUNING_TAGS) or any(map(is_vouched, tags)) or any(map(_marker_in, tags)):
            return keys
        is_routine, self._tagged_at = position - self._tagged_at <= LARGEST_PACKET, position
        return keys - set(self._told) if is_routine else keys

    def _corrected(self, tags: list[Any], position: int) -> list[Any]:
        wait = -position % self._decimation / self._stage.settings.samp_rate
        passed = self._tuning_tags(self._keys_to_repeat(tags, position))
        is_retune = bool(passed)
        for tag in tags:
            if marker := _marker_in(tag):
                rate = self._stage.output_rate
                share = rate / marker.samp_rate if marker.samp_rate else 1 / self._decimation
                true_here = replace(
                    marker,
                    offset=-(-position // self._decimation),
                    samp_rate=rate,
                    center_freq=self._output_center,
                    lost_before=marker.lost_before and max(1, round(marker.lost_before * share)),
                    time=None if marker.time is None else marker.time + wait,
                    begins=marker.begins or is_retune,
                )
                self._markers.append((position, tag, true_here))
            elif key_of(tag) == "rx_time":
                passed.append(tag_with(tag, later_time(tag.value, wait)))
            elif key_of(tag) not in TUNING_TAGS:
                passed.append(tag)
        return passed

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
    _worker: DownconvertWorker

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
        self._takes = input_type
        worker, item = DownconvertWorker(stage, following), signature_of(SAMPLE_TYPES[input_type])
        self._stage, self.device = stage, stage.device
        self._changes = Changes(logger_of("downconvert"), worker.configure)
        super().__init__(
            "downconvert", worker, item, [np.complex64], stage_items(stage.device, item)
        )

    def before_start(self, streams: Streams, resumes: bool) -> None:
        super().before_start(streams, resumes)
        self._worker.tuning.set_route(route_to(self, streams))

    @property
    def settings(self) -> Downconversion:
        return self._stage.settings
