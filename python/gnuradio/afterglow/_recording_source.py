"""The recording_source block."""

import math
import random
import time
import weakref
from typing import Any

import numpy as np
import pmt

from gr_afterglow.core.errors import InputError, SettingsError
from gr_afterglow.core.files import PathLike
from gr_afterglow.core.samples import SAMPLE_TYPES, Array
from gr_afterglow.core.settings.declaring import declarations, pop_group
from gr_afterglow.core.settings.reading import Overrides, Span
from gr_afterglow.core.settings.signatures import takes
from gr_afterglow.sources.chunk import Chunk
from gr_afterglow.sources.recordings.opening import open_recording
from gr_afterglow.sources.recordings.recording import Capture, Recording
from gr_afterglow.sources.scene import open_scene
from gr_afterglow.sources.source import RecordingSource

from . import _origin
from ._base import WORK_DONE, Block, signature_of
from ._buffers import SECONDS
from ._origin import Marker
from ._wiring import Streams

# In one call. Their tags wait in the buffer, where each costs its readers time.
_MOST_STRETCHES = 64
_WIDEST_SPACING = 2**22
_STEP = 0.01
DEMO = "demo:"
_runs = random.SystemRandom()


def _without_flags(text: str) -> str:
    """A reader's advice names the command's flags, and here they are settings."""
    for name, declared in declarations(Overrides).items():
        text = text.replace(f" {declared.flag_name(name)}", f" `{name}`")
    return text


def _opened(path: PathLike, overrides: dict[str, Any], is_endless: bool) -> Recording:
    if path == "":  # As Companion places the block.
        raise InputError(f"recording_source has no file: choose one, or {DEMO} for the demo scene")
    if path != DEMO:
        try:
            return open_recording(path, **overrides)
        except InputError as error:
            raise type(error)(_without_flags(str(error))) from error
    if given := sorted(name for name, value in overrides.items() if value):
        raise SettingsError(f"{given[0]} cannot be given for the demo scene")
    return open_scene(2**20 if is_endless else 1)  # Starting again would count as a gap.


class _Metronome:
    def __init__(self) -> None:
        self._due = time.monotonic()

    def allowed(self, rate: float) -> int:
        """Waits for the next step. Gives 0 after a short while, so that the flowgraph can stop."""
        early = self._due - time.monotonic()
        time.sleep(min(max(early, 0), 2 * _STEP))
        return 0 if early > 2 * _STEP else math.ceil(rate * (_STEP + max(-early, 0)))

    def played(self, seconds: float) -> None:
        # After a hold-up it goes on at its speed; it does not race to catch up.
        self._due = max(self._due + seconds, time.monotonic() - SECONDS)


class recording_source(Block):
    """Plays a recording's samples. "-" is standard input, and "demo:" the demo scene.

    Output:
        Packed samples of `output_type`. The first sample, and the first after each retune or gap,
        carries rx_rate, rx_freq and rx_time tags, as far as those are known. Tags named
        afterglow_origin let our other blocks see through filters on the way.

    `output_type` is the type that the flowgraph expects: the recording's own, which is also the
    default, or cf32, to which any converts. With `repeat` it starts again at the end. It plays as
    fast as the samples are taken, or with `real_time` at the recording's own rate. Where the
    rate is unknown, `start` and `duration` count samples.
    """

    reads_a_recording = writes_markers = True
    _marker_spacing = _WIDEST_SPACING

    @takes(Span, Overrides)
    def __init__(
        self,
        path: PathLike,
        *,
        output_type: str | None = None,
        repeat: bool = False,
        real_time: bool = False,
        **settings: Any,
    ) -> None:
        span = pop_group(Span, settings)
        recording = _opened(path, settings, repeat and not span.differences(Span()))
        try:
            self.output_type = output_type or recording.input_type
            if self.output_type not in (recording.input_type, "cf32"):
                raise SettingsError(
                    f"{recording.name} holds {recording.input_type}, so output_type must be that "
                    f"or cf32, not {output_type!r}"
                )
            if repeat and recording.samples is None:
                raise InputError(f"{recording.name} is a pipe, and cannot repeat")
            if real_time and recording.samp_rate is None:
                raise InputError(f"{recording.name}: real_time needs its rate; give samp_rate")
            self._stretches = recording.stretches(*recording.span(span.start, span.duration))
        except Exception:
            recording.close()
            raise
        super().__init__("recording_source", [], [signature_of(SAMPLE_TYPES[self.output_type])])
        self.samp_rate, self.center_freq = recording.samp_rate, recording.center_freq
        """Those of the first sample. Each is None where unknown."""
        self._recording, self._repeat = recording, bool(repeat)
        self.sets_the_pace = bool(real_time)
        weakref.finalize(self, recording.close)
        self._source = RecordingSource(recording, self._stretches)
        if recording.guesses:
            self._log.info(f"guessed {'; '.join(recording.guesses)}")
        if recording.overridden:
            self._log.info(
                f"overriding the header, which gives {' and '.join(recording.overridden)}"
            )
        self._capture, self._has_looped = Capture(0), False

    def pace(self) -> tuple[float | None, float]:
        return self.samp_rate, 1.0

    def before_start(self, streams: Streams, resumes: bool) -> None:
        super().before_start(streams, resumes)
        # Where it is played in real time, someone may switch sources, and should soon see that.
        pace = self._flowgraphs_pace
        paced = max(round((pace.rate or 0) * SECONDS), 2**12)
        self._marker_spacing = _WIDEST_SPACING if pace.is_free else min(paced, _WIDEST_SPACING)

    def start(self) -> bool:
        # A restart drops what was in the buffers, tags too, and may bring new readers.
        self._run, self._written = _runs.getrandbits(48), 0
        self._next_marker, self._is_silent = 2 * _origin.SAMPLES, True
        self._metronome = _Metronome() if self.sets_the_pace else None
        return super().start()

    def _work(self, input_items: list[Array], output_items: list[Array]) -> int:
        out, done, metronome = output_items[0], 0, self._metronome
        if metronome:
            out = out[: metronome.allowed(self._capture.samp_rate or self.samp_rate or 1)]
            if not len(out):
                return 0
        for _ in range(_MOST_STRETCHES):
            chunk = self._read(out[done:])
            if chunk is None:
                return done or WORK_DONE
            if len(chunk.samples):
                self._chunk_offset = self.nitems_written(0) + done
                self._tag(chunk)
                self._written += len(chunk.samples)
                done += len(chunk.samples)
                if metronome:
                    metronome.played(len(chunk.samples) / (self._capture.samp_rate or 1))
            if done == len(out) or not chunk.ends:
                break
        return done

    def _read(self, out: Array) -> Chunk | None:
        """Its samples are also put in `out`."""
        recording = self._recording
        is_own_type = self.output_type == recording.input_type
        into = out if is_own_type else None
        chunk = self._source.read(len(out), into)
        if chunk is None and self._repeat:
            self._source, self._has_looped = RecordingSource(recording, self._stretches), True
            chunk = self._source.read(len(out), into)
        if chunk and not np.may_share_memory(samples := chunk.samples, out):
            kind = SAMPLE_TYPES[recording.input_type]
            out[: len(samples)] = samples if is_own_type else kind.to_complex(samples)
        return chunk

    def _tag(self, chunk: Chunk) -> None:
        self._capture = chunk.begins or self._capture
        if chunk.begins or not self._written:
            lost = chunk.begins.lost_before if chunk.begins else None
            self._tag_beginning(chunk, 0 if self._has_looped else lost)
            self._has_looped = False
        # Each marker is twice as far on as the last, and so tells the ratio twice as well.
        while (index := self._next_marker - self._written) < len(chunk.samples):
            self._mark(chunk, index)
            self._next_marker += min(self._next_marker, self._marker_spacing)
        if self._is_silent and chunk.samples.any():  # Silence looks the same behind any filter.
            self._is_silent = False
            if first := int(np.argmax(chunk.samples.reshape(-1) != 0)) // chunk.samples[0].size:
                self._mark(chunk, first)

    def _tag_beginning(self, chunk: Chunk, lost: int | None) -> None:
        capture, rate = self._capture, self._capture.samp_rate
        values = {"rx_rate": rate, "rx_freq": capture.center_freq}
        tags = {key: pmt.from_double(value) for key, value in values.items() if value is not None}
        if capture.time is not None and (at := self._time_at(chunk.position)) is not None:
            tags["rx_time"] = pmt.make_tuple(pmt.from_uint64(int(at)), pmt.from_double(at % 1))
        for key, value in tags.items():
            self.add_item_tag(0, self._chunk_offset, pmt.intern(key), value)
        self._mark(chunk, 0, lost, begins=True)

    def _time_at(self, position: int) -> float | None:
        """Since the epoch, or else since the start of the recording."""
        capture, rate = self._capture, self._capture.samp_rate
        if not rate:
            return capture.time if position == capture.start else None
        return (
            self._recording.seconds_at(position)
            if capture.time is None
            else capture.time + (position - capture.start) / rate
        )

    def _mark(
        self, chunk: Chunk, index: int, lost: int | None = None, begins: bool = False
    ) -> None:
        kind = SAMPLE_TYPES[self._recording.input_type]
        marker = Marker(
            run=self._run,
            offset=self._written + index,
            samp_rate=self._capture.samp_rate,
            center_freq=self._capture.center_freq,
            lost_before=lost,
            time=self._time_at(chunk.position + index),
            is_dated=self._capture.time is not None,
            begins=begins,
            samples=kind.to_complex(chunk.samples[index : index + _origin.SAMPLES]),
        )
        at = self._chunk_offset + index
        self.add_item_tag(0, at, pmt.intern(_origin.KEY), marker.to_pmt())
