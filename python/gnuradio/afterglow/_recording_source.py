"""The recording_source block."""

import weakref
from typing import Any

import pmt

from gr_afterglow.core.errors import InputError, SettingsError
from gr_afterglow.core.files import PathLike
from gr_afterglow.core.samples import SAMPLE_TYPES, Array
from gr_afterglow.core.settings.declaring import pop_group
from gr_afterglow.core.settings.reading import Overrides, Span
from gr_afterglow.core.settings.signatures import takes
from gr_afterglow.sources.recordings.opening import open_recording
from gr_afterglow.sources.recordings.recording import Capture
from gr_afterglow.sources.source import RecordingSource

from ._base import WORK_DONE, Block, signature_of


class recording_source(Block):
    """Plays SigMF, WAV or raw samples, as fast as they are taken. "-" is standard input.

    Output:
        Packed samples of `output_type`. The first sample, and the first after each retune or gap,
        carries rx_rate, rx_freq and rx_time tags, as far as those are known.

    `output_type` is the type that the flowgraph expects: the recording's own, which is also the
    default, or cf32, to which any converts. With `repeat` it starts again at the end. Where the
    rate is unknown, `start` and `duration` count samples.
    """

    @takes(Span, Overrides)
    def __init__(
        self,
        path: PathLike,
        *,
        output_type: str | None = None,
        repeat: bool = False,
        **settings: Any,
    ) -> None:
        span = pop_group(Span, settings)
        recording = open_recording(path, **settings)
        try:
            self.output_type = output_type or recording.input_type
            if self.output_type not in (recording.input_type, "cf32"):
                raise SettingsError(
                    f"{recording.name} holds {recording.input_type}, so output_type must be that "
                    f"or cf32, not {output_type!r}"
                )
            if repeat and recording.samples is None:
                raise InputError(f"{recording.name} is a pipe, and cannot repeat")
            self._stretches = recording.stretches(*recording.span(span.start, span.duration))
        except Exception:
            recording.close()
            raise
        super().__init__("recording_source", [], [signature_of(SAMPLE_TYPES[self.output_type])])
        self.samp_rate, self.center_freq = recording.samp_rate, recording.center_freq
        """Each is None where unknown."""
        self._recording, self._repeat = recording, bool(repeat)
        weakref.finalize(self, recording.close)
        self._source = RecordingSource(recording, self._stretches)
        if recording.guesses:
            self._log.info(f"guessed {'; '.join(recording.guesses)}")

    def _work(self, input_items: list[Array], output_items: list[Array]) -> int:
        out, recording = output_items[0], self._recording
        is_own_type = self.output_type == recording.input_type
        into = out if is_own_type else None
        chunk = self._source.read(len(out), into)
        if chunk is None and self._repeat:
            self._source = RecordingSource(recording, self._stretches)
            chunk = self._source.read(len(out), into)
        if chunk is None:
            return WORK_DONE
        if chunk.begins:
            self._tag(chunk.begins)
        samples = chunk.samples
        if len(samples) and samples.ctypes.data != out.ctypes.data:
            kind = SAMPLE_TYPES[recording.input_type]
            out[: len(samples)] = samples if is_own_type else kind.to_complex(samples)
        return len(samples)

    def _tag(self, capture: Capture) -> None:
        values = {"rx_rate": self.samp_rate, "rx_freq": capture.center_freq}
        tags = {key: pmt.from_double(value) for key, value in values.items() if value is not None}
        time = capture.time
        if time is None and self.samp_rate and not any(c.time for c, _ in self._stretches):
            time = capture.start / self.samp_rate
        if time is not None:
            tags["rx_time"] = pmt.make_tuple(pmt.from_uint64(int(time)), pmt.from_double(time % 1))
        for key, value in tags.items():
            self.add_item_tag(0, self.nitems_written(0), pmt.intern(key), value)
