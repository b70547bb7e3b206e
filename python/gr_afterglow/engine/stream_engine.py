"""Cuts a stream into spectra for a pipeline, and decides what each change and break does."""

import weakref
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Generic, Protocol, TypeVar

from numpy.typing import ArrayLike

from gr_afterglow.core import checks
from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.comparing import warn_if_uncalibrated
from gr_afterglow.core.settings.declaring import declarations, effect_of_change, pop_keywords
from gr_afterglow.core.settings.display import DisplaySettings
from gr_afterglow.core.settings.effects import RETUNE, Effect
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.stamps import Jump
from gr_afterglow.core.timeline import Timeline
from gr_afterglow.opencl.device import Device, device_errors, on_best_device
from gr_afterglow.opencl.handles import Event
from gr_afterglow.opencl.ops.block_pipeline import BlockPipeline
from gr_afterglow.opencl.ops.pipeline import Pipeline, SpectraPipeline
from gr_afterglow.opencl.ops.spectrum import built_in
from gr_afterglow.opencl.ops.stream import SampleStream
from gr_afterglow.results.losses import Losses

from .guard import Guard
from .watcher import Watcher

_OF_THE_PLACEMENT = set(declarations(Placement))
_GAP = Effect.GAP | Effect.EVENT
_CLOCK_JUMP = _GAP | Effect.FRAME

_S = TypeVar("_S", bound=DisplaySettings)
_P = TypeVar("_P", bound=Pipeline[Any] | SpectraPipeline | BlockPipeline)


class Stretch(Protocol):
    """A recording's `Capture` is one."""

    @property
    def start(self) -> int: ...
    @property
    def time(self) -> float | None: ...
    @property
    def lost_before(self) -> int | None: ...
    @property
    def retuned(self) -> bool: ...
    @property
    def elapsed(self) -> float | None: ...
    @property
    def settling_before(self) -> int: ...


class StreamEngine(Generic[_S, _P]):
    """Subclasses say which pipeline to build. Every method may be called from any thread."""

    def __init__(self, settings: _S, placement: Placement, watcher: Watcher | None = None) -> None:
        self.settings, self.placement = settings, placement
        self.guard, self.timeline = Guard(), Timeline(settings.input_rate)
        self._watcher = watcher or Watcher()
        self._watcher.check(self._watcher.rules, settings)
        self._earlier_results: list[Any] = []
        """Those that come before the pipeline's."""
        self.losses = Losses()
        """Since construction."""
        self._counted_gap_at: int | None = 0
        self._settled_at = 0
        self._launched_with: object = None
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
            if unsettled := min(max(self._settled_at - self.samples, 0), len(accepted)):
                self.pass_over(unsettled)
                self.losses += Losses(settling_samples=unsettled)
            self._watcher.on_samples(accepted[unsettled:], self._feed)

    def _feed(self, samples: Array) -> None:
        if not self.stream.gather(samples):
            self._launch(samples)

    def _launch(self, samples: Array | None) -> None:
        # Not when the settings are made: a block's centre may be a stand-in until its first tag.
        if self.settings is not self._launched_with and isinstance(self.settings, Settings):
            self._launched_with = self.settings
            warn_if_uncalibrated(self.settings)
        self.stream.process(samples, self.settings, self.pipeline)

    def launch_held(self) -> None:
        """Launches the spectra that short calls have completed."""
        with self.working():
            if self.settings.spectra_in(self.stream.held):
                self._launch(None)

    def _results(self, wait: bool) -> list[Any]:
        earlier, self._earlier_results = self._earlier_results, []
        return earlier + self.pipeline.results(wait)

    @contextmanager
    def interrupted(self, reason: Effect) -> Iterator[None]:
        """Ends what `reason` says, lets the caller change things, and starts again.

        Every reset, gap, seek and change of settings goes through here.
        """
        with self.working():
            self._end_work(reason)
            if Effect.GAP in reason:
                self.stream.forget()
            yield
            self._resume(reason)

    def _resume(self, reason: Effect) -> None:
        self._watcher.on_resume(reason)

    def _end_work(self, reason: Effect) -> None:
        self.launch_held()
        self._watcher.on_break(reason)

    def interrupt(self, reason: Effect) -> None:
        with self.interrupted(reason):
            pass

    def mark_gap(self, lost_samples: int = 0, ends_frame: bool = False) -> None:
        """Lost samples are counted, but take no place in the numbering."""
        with self.interrupted(_CLOCK_JUMP if ends_frame else _GAP):
            self._count_gap(lost_samples)

    def _count_gap(self, lost_samples: int) -> None:
        """Marks with no sample between them are one gap, and there is none before the first."""
        self.losses += Losses(int(self.samples != self._counted_gap_at), lost_samples)
        self._counted_gap_at = self.samples

    def skip(self, count: int) -> None:
        """For samples that are missing from the stream."""
        count = checks.whole("count", count, 0, 2**62)
        with self.working():
            self._count_gap(count)
            self.pass_over(count)
            self._counted_gap_at = self.samples

    def pass_over(self, count: int) -> None:
        """For samples that are left out on purpose, which the caller counts."""
        with self.interrupted(_CLOCK_JUMP | Effect.SKIP):
            self.stream.position += count

    def settle(self, seconds: float, after: int = 0) -> None:
        """Leaves out this much of what comes next, and all before the sample `after`."""
        with self.guard.lock:
            end = max(after, self.samples) + round(seconds * self.settings.input_rate)
            self._settled_at = max(self._settled_at, end)

    def seek(self, sample: int, time: float | None) -> None:
        """Numbers the next sample, and times it, as it is in its recording."""
        with self.interrupted(_CLOCK_JUMP | Effect.SKIP | Effect.SEEK):
            self.stream.position, self._settled_at, self._counted_gap_at = sample, 0, None
            self.timeline.restart(sample, time)

    def begin_stretch(self, stretch: Stretch) -> None:
        """Seeks to a stretch of a recording, and notes the gap or the retune before it."""
        with self.working():
            self.seek(stretch.start, stretch.time)
            if stretch.time is None and stretch.elapsed is not None:
                self.timeline.set_undated(stretch.start, stretch.elapsed)
            if stretch.lost_before is not None:
                self._count_gap(stretch.lost_before)
            self.losses += Losses(settling_samples=stretch.settling_before)
            if stretch.retuned:
                self.settle(self.settings.settling_time)

    def set_time(self, seconds: float, suspect: bool = False) -> Jump | None:
        """`suspect` says that the source has hinted at a gap here."""
        seconds = checks.number("time", seconds, -1e11, 1e11)
        with self.working():
            jump = self.timeline.jump(self.samples, seconds, suspect)
            if jump:
                self.mark_gap(jump.lost_samples, ends_frame=True)
            self.timeline.set_time(self.samples, seconds, exactly=bool(jump))
            return jump

    def set_clock(self, seconds: float, dated: bool = True) -> None:
        """Gives the time of the next sample, where it is known already whether there is a gap."""
        with self.guard.lock:
            if dated:
                self.timeline.set_time(self.samples, seconds, exactly=True)
            else:
                self.timeline.set_undated(self.samples, seconds)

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

    def configure(self, **changes: Any) -> Effect:
        """Applies all of the changes, or none. Returns what that did."""
        before = self.settings, self._watcher.rules
        settings, rules, reason = self.check(changes)
        ready = self._built_for(settings)  # Without the lock, so that the stream goes on.
        with self.working():
            if self.settings is not before[0] or self._watcher.rules is not before[1]:
                # Another thread has changed some since.
                foreseen, (settings, rules, reason) = settings, self.check(changes)
                if ready is None or built_in(settings) != built_in(foreseen):
                    ready = self._built_for(settings)
            if settings.differences(self.settings) or rules.differences(self._watcher.rules):
                self._adopt(settings, rules, reason, ready)
            if settings.settling_time and RETUNE in reason and self.samples:
                self.settle(settings.settling_time)
            return reason

    def correct_rate(self, samp_rate: float) -> None:
        """For a rate that was slightly off. The signal is the same, so the statistics stay."""
        with self.working():
            settings, rules, _ = self.check({"samp_rate": samp_rate})
            self._adopt(settings, rules, Effect.FRAME | Effect.EVENT, None)

    def _adopt(self, settings: _S, rules: Any, reason: Effect, ready: _P | None) -> None:
        with self.interrupted(reason):
            rebuilds = built_in(settings) != built_in(self.settings)
            # A zoom's samples are on the device, converted for one band and one pipeline.
            if settings.conversion != self.settings.conversion or (
                settings.conversion and rebuilds
            ):
                self.stream.forget()
            if ready and rebuilds:
                self._earlier_results = self._results(wait=True)
                self.pipeline = ready
            self.pipeline.adopt(settings)  # type: ignore[arg-type]
            self.settings, self._watcher.rules = settings, rules
            self.timeline.set_rate(self.samples, settings.input_rate)

    def drop_results(self) -> None:
        """Forgets those that nobody has taken."""
        with self.working():
            self.interrupt(_CLOCK_JUMP)
            self._results(wait=True)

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

    def defer_pinned_uploads(self) -> None:
        """From now on `feed` does not wait for an upload from memory that is pinned in place."""
        self.stream.inlet.defers_pinned = True

    def take_pinned_upload(self) -> Event | None:
        """The last of those."""
        with self.guard.lock:
            inlet = self.stream.inlet
            event, inlet.pinned_upload = inlet.pinned_upload, None
            return event

    def finish_transfers(self) -> None:
        """After this the device uses none of the caller's memory."""
        # Not `working`: the memory is freed after a failure too.
        with self.guard.lock, device_errors(f"{self.device.name} failed"):
            self.stream.inlet.finish()
