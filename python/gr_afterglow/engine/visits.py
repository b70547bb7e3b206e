"""Makes the frames of a hopping radio's short visits together, since a launch each costs too much.

A visit is all that lies between two retunes, if that is no more than one frame. Its statistics are
forgotten at once, so only its frame is wanted.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.ops.pipeline import Pipeline
from gr_afterglow.opencl.ops.stream import SampleStream
from gr_afterglow.results.frames import Frames

_OF_ONE_FRAME = {"max", "min", "mean"}
"""The outputs that do not depend on the frames before, so that visits can follow each other."""
_MOST_SAMPLES = 2**21


def can_wait(settings: Settings, outputs: tuple[str, ...]) -> bool:
    """Whether a visit's windows can be laid end to end with those of other tunings."""
    is_plain = not (settings.zoom or settings.calibration) and settings.pfb_taps == 1
    return is_plain and set(outputs) <= _OF_ONE_FRAME


@dataclass(frozen=True)
class _Visit:
    settings: Settings
    start: int
    windows: Array
    """The samples of each spectrum."""


class Visits:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._waiting: list[_Visit] = []
        self._samples = 0
        self._stream: SampleStream | None = None

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def has_room(self, settings: Settings, spectra: int) -> bool:
        """For a visit with these settings, beside those that wait."""
        differences = self._waiting[0].settings.differences(settings) if self._waiting else set()
        size = self._samples + spectra * settings.length
        return differences <= {"center_freq"} and size <= _MOST_SAMPLES

    def add(self, settings: Settings, start: int, samples: Array) -> None:
        shape = settings.spectra_in(len(samples)), settings.length, *samples.shape[1:]
        strides = settings.hop * samples.strides[0], *samples.strides
        windows: Array = np.ndarray(shape, samples.dtype, samples.data, 0, strides).copy()
        self._waiting.append(_Visit(settings, start, windows))
        self._samples += shape[0] * shape[1]

    def frames(self, pipeline: Pipeline[Settings]) -> list[Frames[Settings]]:
        """One batch for each. The pipeline must be empty, and is left with other settings."""
        visits, self._waiting, self._samples = self._waiting, [], 0
        alike = defaultdict(list)
        for number, visit in enumerate(visits):
            alike[len(visit.windows)].append(number)
        made: dict[int, Frames[Settings]] = {}
        for numbers in alike.values():
            frames = self._frames_of([visits[number] for number in numbers], pipeline)
            made.update(zip(numbers, frames, strict=True))
        return [made[number] for number in range(len(visits))]

    def _frames_of(
        self, visits: list[_Visit], pipeline: Pipeline[Settings]
    ) -> list[Frames[Settings]]:
        """The windows of visits of one length, end to end, are a stream with no overlap."""
        spectra, kind = len(visits[0].windows), visits[0].settings.sample_type
        settings = visits[0].settings.replace(overlap=0, spectra_per_frame=spectra)
        samples = np.concatenate([visit.windows for visit in visits]).reshape(-1, *kind.shape)
        self._stream = self._stream or SampleStream(self._device, settings)
        pipeline.adopt(settings)
        with pipeline.accumulator.ending(0, closes_frame=False, before_reset=True):
            self._stream.process(samples, settings, pipeline)
        pipeline.accumulator.reset()
        rows = [
            (batch, n) for batch in pipeline.results(wait=True) for n in range(len(batch.start))
        ]
        return [_frame(batch, n, visit) for (batch, n), visit in zip(rows, visits, strict=True)]


def _frame(batch: Frames[Settings], number: int, visit: _Visit) -> Frames[Settings]:
    one = slice(number, number + 1)
    edges = np.array([visit.start, visit.start + len(visit.windows) * visit.settings.hop])
    outputs = {name: values[one] for name, values in batch.outputs.items()}
    return Frames(
        visit.settings, edges[:1], edges[1:], batch.spectra[one], batch.bad_spectra[one], outputs
    )
