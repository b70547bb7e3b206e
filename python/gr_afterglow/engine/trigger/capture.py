"""Keeps recent samples, and cuts from them the capture of each event."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from gr_afterglow.core.errors import SettingsConflict
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.trigger import Capturing
from gr_afterglow.core.sigmf import global_object, utc
from gr_afterglow.core.timeline import Timeline
from gr_afterglow.engine.recent import RecentSamples
from gr_afterglow.results.events import Event
from gr_afterglow.results.losses import Losses

from .writer import CaptureWriter

MAX_CAPTURE_BYTES = 2**32
# SigMF's own keys cannot mark a gap of unknown length.
_GAP_KEY, _EXTENSION = "afterglow:gap", {"name": "afterglow", "version": "1.0.0", "optional": True}


@dataclass(frozen=True)
class _Wanted:
    event: Event
    span: int
    begin: int
    end: int
    settings: Settings


class Capturer:
    """Positions count samples from the first one fed."""

    def __init__(
        self,
        wanted: Capturing,
        settings: Settings,
        timeline: Timeline,
        writer: CaptureWriter,
    ) -> None:
        self._pre, self._post, self._timeline = wanted.pre, wanted.post, timeline
        self._samp_rate = settings.samp_rate
        self.writer = writer
        self.recent = RecentSamples()
        self._breaks = deque([(0, settings.center_freq, Losses())])
        """Where each unbroken run of the samples held begins, its centre, and the losses so far."""
        self._wanted: deque[_Wanted] = deque()

    def note_break(self, position: int, settings: Settings, losses: Losses, skips: bool) -> None:
        """A gap or a retune before the sample `position`. No capture spans a skip or a new rate."""
        if skips or settings.samp_rate != self._samp_rate:
            self.flush()
            self.recent.restart(position)
            self._breaks.clear()
        elif self._breaks[-1][0] == position:
            self._breaks.pop()
        self._breaks.append((position, settings.center_freq, losses))
        self._samp_rate = settings.samp_rate

    def want(self, event: Event, span: int, settings: Settings) -> None:
        pre, post = (round(seconds * settings.samp_rate) for seconds in (self._pre, self._post))
        end = event.offset + span + post
        self._wanted.append(_Wanted(event, span, event.offset - pre, end, settings))

    def settle(self, undecided_from: int) -> None:
        """Saves the captures that are complete, and copies what later ones may need."""
        begins = [undecided_from - round(self._pre * self._samp_rate)]
        while self._wanted and self._wanted[0].end <= self.recent.end:
            self._save(self._wanted.popleft())
        keep_from = min(begins + [wanted.begin for wanted in self._wanted])
        self.recent.keep_from(keep_from)
        while len(self._breaks) > 1 and self._breaks[1][0] <= keep_from:
            self._breaks.popleft()

    def flush(self) -> None:
        """Saves the captures that are still waiting, as far as the stream goes."""
        while self._wanted:
            self._save(self._wanted.popleft())

    def _save(self, wanted: _Wanted) -> None:
        begin, end = max(wanted.begin, self.recent.begin), min(wanted.end, self.recent.end)
        if begin >= end:
            self.writer.lose("the event came before capturing began")
            return
        name = f"{wanted.event.offset:012d}"
        if self._timeline.absolute:
            name = f"{utc(wanted.event.time, short=True)}_{name}"
        parts = self.recent.parts(begin, end)
        if self.writer.has_room(sum(part.nbytes for part in parts)):
            # A copy, since a view would keep all of a long call's samples alive.
            metadata = self._metadata(wanted, begin, end)
            self.writer.submit(name, np.concatenate(parts), metadata, wanted.event)

    def _metadata(self, wanted: _Wanted, begin: int, end: int) -> dict[str, Any]:
        event, settings = wanted.event, wanted.settings
        captures = self._segments(begin, end)
        peak_hz = f"{event.peak_freq:.{settings.axis.decimals}f}"
        annotation = {
            "core:sample_start": max(event.offset - begin, 0),
            "core:sample_count": min(event.offset + wanted.span, end) - max(event.offset, begin),
            "core:freq_lower_edge": event.freq_low,
            "core:freq_upper_edge": event.freq_high,
            "core:label": "trigger",
            "core:comment": f"peak {event.peak_db:.2f} {event.unit} at {peak_hz} Hz",
        }
        recording = global_object(settings.input_type, settings.samp_rate)
        if any(_GAP_KEY in capture for capture in captures):
            recording["core:extensions"] = [_EXTENSION]
        return {"global": recording, "captures": captures, "annotations": [annotation]}

    def _segments(self, begin: int, end: int) -> list[dict[str, Any]]:
        starts = {max(at, begin): (freq, losses) for at, freq, losses in self._breaks if at < end}
        first = before = next(iter(starts.values()))[1]
        segments = []
        for at, (freq, losses) in starts.items():
            segment: dict[str, Any] = {
                "core:sample_start": at - begin,
                "core:global_index": at + losses.lost_samples - first.lost_samples,
                "core:frequency": freq,
            }
            if self._timeline.absolute:
                segment["core:datetime"] = utc(self._timeline.time_at(at))
            if losses.gaps > before.gaps and losses.lost_samples == before.lost_samples:
                segment[_GAP_KEY] = True
            segments.append(segment)
            before = losses
        return segments


def check_capture_size(seconds: float, settings: Settings) -> None:
    if (
        settings.zoom
        and (window := settings.length * settings.sample_type.size) > MAX_CAPTURE_BYTES
    ):
        raise SettingsConflict(
            f"with this zoom_span one window is {window / 2**30:.1f} GiB of samples; the limit for "
            f"a capture_dir is {MAX_CAPTURE_BYTES >> 30} GiB"
        )
    size = seconds * settings.samp_rate * settings.sample_type.size
    if size > MAX_CAPTURE_BYTES:
        raise SettingsConflict(
            f"pre + max_duration + post is {seconds:g} s, which needs {size / 2**30:.1f} GiB of "
            f"memory at this rate; the limit is {MAX_CAPTURE_BYTES >> 30} GiB"
        )
