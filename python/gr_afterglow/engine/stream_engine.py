"""Cuts a stream into spectra for a pipeline, and decides what each change and break does."""

import weakref
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Generic, TypeVar

from numpy.typing import ArrayLike

from gr_afterglow.core import checks
from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import DisplaySettings
from gr_afterglow.core.settings.declaring import declarations, effect_of_change, pop_keywords
from gr_afterglow.core.settings.effects import Effect
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.timeline import Timeline
from gr_afterglow.opencl.device import Device, device_errors, on_best_device
from gr_afterglow.opencl.handles import Event
from gr_afterglow.opencl.ops.pipeline import Pipeline, SpectraPipeline
from gr_afterglow.opencl.ops.spectrum import built_in
from gr_afterglow.opencl.ops.stream import SampleStream

from .guard import Guard
from .watcher import Watcher

_OF_THE_PLACEMENT = set(declarations(Placement))
_GAP = Effect.GAP | Effect.EVENT
_CLOCK_JUMP = _GAP | Effect.FRAME

_S = TypeVar("_S", bound=DisplaySettings)
_P = TypeVar("_P", bound=Pipeline[Any] | SpectraPipeline)


class StreamEngine(Generic[_S, _P]):
    """Subclasses say which pipeline to build. Every method may be called from any thread."""

    def __init__(self, settings: _S, placement: Placement, watcher: Watcher | None = None) -> None:
        self.settings, self.placement = settings, placement
        self.guard, self.timeline = Guard(), Timeline(settings.input_rate)
        self._watcher = watcher or Watcher()
        self._watcher.check(self._watcher.rules, settings)
        self._left_by_earlier_pipelines: list[Any] = []
        on_best_device(placement.device, self._start_on)
        with self.working():
            self._watcher.on_start(weakref.proxy(self))

    def _start_on(self, device: Device) -> None:
        self.device = device
        self.stream = SampleStream(device, self.settings)
        self.pipeline = self._build(self.settings)

    def _build(self, settings: _S) -> _P:
        raise NotImplementedError

    def working(self) -> AbstractContextManager[None]:
        """Holds the lock, and notes a failure of the device."""
        return self.guard.working(self.device)

    @property
    def samples(self) -> int:
        """How many have been fed or skipped."""
        with self.guard.lock:
            return self.stream.position + self.stream.held

    def feed(self, samples: ArrayLike) -> None:
        accepted = self.settings.sample_type.accept(samples)
        with self.working():
            self._watcher.on_samples(accepted, self._feed)

    def _feed(self, samples: Array) -> None:
        if not self.stream.gather(samples):
            self.stream.process(samples, self.settings, self.pipeline)

    def launch_held(self) -> None:
        """Launches the spectra that short calls have completed."""
        with self.working():
            self.stream.process(None, self.settings, self.pipeline)

    def _results(self, wait: bool) -> list[Any]:
        earlier, self._left_by_earlier_pipelines = self._left_by_earlier_pipelines, []
        return earlier + self.pipeline.readback.take(wait)

    @contextmanager
    def interrupted(self, reason: Effect) -> Iterator[None]:
        """Ends what `reason` says, lets the caller change things, and starts again.

        Every reset, gap, seek and change of settings goes through here.
        """
        with self.working():
            self.launch_held()
            self._end_work(reason)
            if Effect.GAP in reason:
                self.stream.forget()
            yield
            self._watcher.on_resume(reason)

    def _end_work(self, reason: Effect) -> None:
        self._watcher.on_break(reason)

    def interrupt(self, reason: Effect) -> None:
        with self.interrupted(reason):
            pass

    def mark_gap(self) -> None:
        self.interrupt(_GAP)

    def skip(self, count: int) -> None:
        count = checks.whole("count", count, 0, 2**62)
        with self.interrupted(_CLOCK_JUMP | Effect.SKIP):
            self.stream.position += count

    def seek(self, sample: int, time: float | None) -> None:
        """Numbers the next sample, and times it, as it is in its recording."""
        with self.interrupted(_CLOCK_JUMP | Effect.SKIP | Effect.SEEK):
            self.stream.position = sample
            self.timeline.restart(sample, time)

    def set_time(self, seconds: float) -> None:
        seconds = checks.number("time", seconds, -1e11, 1e11)
        with self.working():
            if self.timeline.is_jump(self.samples, seconds):
                self.interrupt(_CLOCK_JUMP)
            self.timeline.set_time(self.samples, seconds)

    def check(self, changes: Mapping[str, Any]) -> tuple[_S, Any, Effect]:
        """The settings and the watcher's rules after some changes, and all that those would do."""
        for name in changes:
            if name in self._watcher.fixed or name in _OF_THE_PLACEMENT:
                raise SettingsError(f"{name} is given at construction: configure cannot change it")
        own, old_rules = dict(changes), self._watcher.rules
        rules = old_rules.replace(**pop_keywords(type(old_rules), own))
        settings = self.settings.replace(**own)
        reason = effect_of_change(self.settings, settings) | effect_of_change(old_rules, rules)
        self._watcher.check(rules, settings)
        return settings, rules, reason

    def configure(self, **changes: Any) -> None:
        """Applies all of the changes, or none."""
        foreseen = self.check(changes)[0]
        ready = self._built_for(foreseen)  # Without the lock, so that the stream goes on.
        with self.working():
            settings, rules, reason = self.check(changes)
            if settings == self.settings and rules == self._watcher.rules:
                return
            if ready is None or built_in(settings) != built_in(foreseen):
                ready = self._built_for(settings)  # Another thread may have changed some since.
            with self.interrupted(reason):
                if ready and built_in(settings) != built_in(self.settings):
                    self._left_by_earlier_pipelines = self._results(wait=True)
                    self.pipeline = ready
                self.pipeline.adopt(settings)  # type: ignore[arg-type]
                self.settings, self._watcher.rules = settings, rules
                self.timeline.set_rate(self.samples, settings.input_rate)

    def _built_for(self, settings: _S) -> _P | None:
        """None if the pipeline in use will do."""
        if built_in(settings) == built_in(self.settings):
            return None
        with device_errors(f"cannot change settings on {self.device.name}"):
            return self._build(settings)

    def input_buffer(self, count: int) -> Array:
        kind = self.settings.sample_type
        with self.working():
            return kind.view(self.stream.inlet.host_bytes(max(count, 1) * kind.size))[:count]

    def pin(self, memory: Array | None) -> bool:
        """Offers memory that samples will be fed from. None withdraws it, before it is freed."""
        # Not `working`: the memory must be withdrawn after a failure too.
        with self.guard.lock, device_errors(f"{self.device.name} failed"):
            self.stream.inlet.unpin()
            return memory is not None and self.stream.inlet.pin(memory)

    def take_pinned_upload(self) -> Event | None:
        """The last upload from offered memory, which `feed` does not wait for."""
        with self.guard.lock:
            inlet = self.stream.inlet
            event, inlet.offered_upload = inlet.offered_upload, None
            return event
