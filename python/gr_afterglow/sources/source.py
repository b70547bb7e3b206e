"""A recording or a radio as a source, and the settings that fit it."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from gr_afterglow.core.errors import InputError, SettingsConflict, describe
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import LARGEST_USUAL_SIZE, Settings
from gr_afterglow.core.settings.comparing import (
    Reference,
    ReferenceLevels,
    check_reference,
    relative_to,
)
from gr_afterglow.core.settings.resolution import with_rbw

from .chunk import Chunk
from .radios.radio import Radio, RadioSource
from .recordings.recording import Capture, Recording, warn

Stretches = list[tuple[Capture, int | None]]
"""Unbroken runs of samples: where each begins, and its end if that is known."""


class RecordingSource:
    """Some stretches of a recording, in order."""

    def __init__(self, recording: Recording, stretches: Stretches) -> None:
        self._recording, self._ahead = recording, deque(stretches)
        self._done = 0

    def read(self, most: int, into: Array | None = None) -> Chunk | None:
        return self._next(most, partial(self._recording.read, into=into))

    def _next(self, most: int, read: Callable[[int, int], Array]) -> Chunk | None:
        if not self._ahead:
            return None
        capture, end = self._ahead[0]
        position = capture.start + self._done
        count = most if end is None else min(most, end - position)
        if self._recording.is_stopped and not self._recording.is_live:
            self._ahead.clear()
            return Chunk(read(position, 0), position, None, True)
        samples = read(position, count)
        begins = capture if len(samples) and not self._done else None
        self._done += len(samples)
        # A pipe knows its length only once it has ended.
        limits = [limit for limit in (end, self._recording.samples) if limit is not None]
        ends = any(position + len(samples) >= limit for limit in limits)
        if ends:
            self._ahead.popleft()
            self._done = 0
        return Chunk(samples, position, begins, ends)

    def chunks(self, into: Array | None = None) -> Iterator[Chunk]:
        """As fast as they can be read. Each is good only until the next is asked for."""
        recording = self._recording
        read = recording.lend if into is None else partial(recording.read, into=into)
        while chunk := self._next(recording.block_size(into), read):
            yield chunk
            recording.check_lent()


def source_of(recording: Recording, stretches: Stretches) -> RecordingSource | RadioSource:
    if isinstance(recording, Radio) and stretches:
        return RadioSource(recording, stretches[0][0].start, stretches[0][1])
    return RecordingSource(recording, stretches)


def settings_for(
    recording: Recording,
    rbw: float | None = None,
    reference: Reference | None = None,
    **keywords: Any,
) -> Settings:
    """Those of its first tuning that holds the zoom.

    With no rate, frequency is normalised: the rate is 1, and the centre 0.
    """
    if recording.samp_rate is None:
        in_hz = [
            name
            for name in ("zoom_center", "zoom_span", "calibration")
            if keywords.get(name) is not None
        ]
        in_hz += ["rbw"] if rbw is not None else []
        in_hz += [keywords["unit"]] if str(keywords.get("unit")).endswith("/Hz") else []
        if in_hz:
            raise InputError(f"{recording.name}: {in_hz[0]} needs the sample rate; give --rate")
    conflicts = []
    for capture in recording.captures:
        tuning = {"samp_rate": 1.0, "input_type": recording.input_type, **tuning_of(capture)}
        try:
            settings = Settings.from_keywords(**tuning, **keywords)
            settings = settings if rbw is None else with_rbw(settings, rbw, keywords)
            return relative_to(reference, settings) if reference else settings
        except SettingsConflict as conflict:
            conflicts.append(conflict)
    raise conflicts[0]


def usable_stretches(recording: Recording, stretches: Stretches, settings: Settings) -> Stretches:
    """Leaves out, with a warning, the tunings that miss the zoom or are not the reference's."""
    if settings.zoom_span is None and not isinstance(settings.calibration, ReferenceLevels):
        return stretches
    kept, left_out = [], {}
    for capture, end in stretches:
        try:
            check_reference(settings.replace(**tuning_of(capture)))
            kept.append((capture, end))
        except SettingsConflict as conflict:
            left_out[capture.center_freq, capture.samp_rate] = conflict
    if left_out and not kept:
        raise next(iter(left_out.values()))
    if left_out:
        warn(
            recording.name,
            f"leaving out {len(left_out)} of its tunings: {next(iter(left_out.values()))}",
        )
    return kept


def tuning_of(capture: Capture) -> dict[str, float]:
    """The settings that put its spectra on their axis."""
    if not capture.samp_rate:
        return {"center_freq": 0.0}
    return {"center_freq": capture.center_freq or 0.0, "samp_rate": capture.samp_rate}


def no_good_spectrum(name: str) -> InputError:
    return InputError(
        f"{name}: every spectrum is bad (NaN, Inf or over +200 dBFS), "
        "so the sample type is probably wrong"
    )


def too_short(recording: Recording, samples: int, settings: Settings) -> InputError:
    if isinstance(recording, Radio) and (failure := recording.receiver.failure):
        return InputError(f"{recording.name}: {describe(failure)}")
    is_fine = settings.zoom or settings.fft_size > LARGEST_USUAL_SIZE
    advice = "; ask for a coarser resolution" if is_fine else ""
    return InputError(
        f"{recording.name}: {samples} samples are too few; "
        f"one window needs {settings.length}{advice}"
    )
