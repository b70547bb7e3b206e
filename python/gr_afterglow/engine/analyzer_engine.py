"""The engine that keeps statistics, of samples or of spectra that are given."""

from collections.abc import Iterable
from functools import partial
from typing import Any, TypeVar

from gr_afterglow.core import checks
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.display import DisplaySettings
from gr_afterglow.core.settings.effects import RETUNE, Effect
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.opencl.autotune.plan import plans, vector_plans
from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.known_answers.policy import first_sound, require
from gr_afterglow.opencl.known_answers.spectra import fault_in_pipeline, fault_in_vectors
from gr_afterglow.opencl.ops.parameters import Plan, VectorPlan
from gr_afterglow.opencl.ops.pipeline import Pipeline
from gr_afterglow.opencl.ops.spectrum import built_in
from gr_afterglow.results.frames import Frames, Totals, Traces
from gr_afterglow.results.losses import Losses
from gr_afterglow.results.snapshot import Snapshot
from gr_afterglow.results.statistics import FRAME_OUTPUTS

from .stream_engine import StreamEngine
from .visits import Visits, can_wait
from .watcher import Watcher

_S = TypeVar("_S", bound=DisplaySettings)


class AnalyzerEngine(StreamEngine[_S, Pipeline[_S]]):
    """The kind of its settings decides its front end: an FFT, or none for `VectorSettings`."""

    def __init__(
        self,
        settings: _S,
        placement: Placement,
        outputs: Iterable[str] = (),
        watcher: Watcher | None = None,
    ) -> None:
        self.outputs, self.watches = checks.outputs(outputs, FRAME_OUTPUTS), watcher is not None
        self._losses_at_reset = Losses()
        super().__init__(settings, placement, watcher)

    def _build(self, settings: _S) -> Pipeline[_S]:
        device, outputs, watches = self.device, self.outputs, self.watches

        def build(plan: Plan | VectorPlan) -> Pipeline[_S]:
            subject = "pipeline", built_in(settings), plan, outputs, watches
            require(device, subject, partial(self._fault, settings, plan))
            return Pipeline(device, settings, plan, outputs, watches)

        shape, qs = self.placement.shape, self.placement.qs
        if not isinstance(settings, Settings):
            return first_sound(device, vector_plans(device, settings.bins, shape, qs), build)
        return first_sound(
            device, plans(device, settings.points, shape, qs, settings.has_own_axis), build
        )

    def _fault(self, settings: Any, plan: Plan | VectorPlan) -> str:
        if isinstance(plan, VectorPlan):
            return fault_in_vectors(self.device, settings, plan, self.outputs)
        return fault_in_pipeline(self.device, settings, plan, self.outputs, self.watches)

    def _start_on(self, device: Device) -> None:
        self._visits = Visits(device)
        super()._start_on(device)

    def _launch(self, samples: Array | None) -> None:
        self._finish_visits()
        super()._launch(samples)

    def _results(self, wait: bool) -> list[Any]:
        self._finish_visits()
        return super()._results(wait)

    def _finish_visits(self: "AnalyzerEngine[Any]") -> None:
        if self._visits:
            self._earlier_results += self.pipeline.results(wait=True)
            self._earlier_results += self._visits.frames(self.pipeline)
            self.pipeline.adopt(self.settings)

    def _spare_launch(self: "AnalyzerEngine[Any]") -> None:
        """For held samples before a retune, whose statistics are about to be forgotten."""
        settings, stream = self.settings, self.stream
        spectra = settings.spectra_in(stream.held)
        is_visit = self.pipeline.accumulator.is_fresh and 0 < spectra <= settings.frame_spectra
        if not self.outputs:
            stream.forget()
        elif is_visit and can_wait(settings, self.outputs):
            if not self._visits.has_room(settings, spectra):
                self._finish_visits()
            if self._visits.has_room(settings, spectra):
                self._visits.add(settings, stream.position, stream.held_samples)
                stream.forget()

    def _end_work(self, reason: Effect) -> None:
        if RETUNE in reason and self._watcher.is_idle:
            self._spare_launch()
        accumulator, held = self.pipeline.accumulator, self.settings.spectra_in(self.stream.held)
        if held:
            self._finish_visits()
        closes_frame = Effect.FRAME in reason and (bool(self.outputs) or RETUNE not in reason)
        with accumulator.ending(held, closes_frame, before_reset=Effect.STATISTICS in reason):
            self.launch_held()
            if Effect.EVENT in reason:
                self.pass_on_sightings(wait=True)
            self._watcher.on_break(reason)
        if Effect.STATISTICS in reason:
            accumulator.reset(keep_hold=Effect.HOLD not in reason)
            self._losses_at_reset, self._counted_gap_at = self.losses, self.samples

    def _resume(self, reason: Effect) -> None:
        if not self._watcher.is_idle:  # Its new mask is not for what came before.
            self._finish_visits()
        super()._resume(reason)

    def end_frame(self) -> None:
        self.interrupt(Effect.FRAME)

    def reset(self) -> None:
        """Forgets the statistics and the unfinished frame. A watch goes on unbroken."""
        forgets_held = Effect(0) if self.watches else Effect.GAP
        self.interrupt(Effect.STATISTICS | Effect.HOLD | forgets_held)

    def pass_on_sightings(self, wait: bool) -> None:
        """Gives the watcher those of the spectra that have been launched."""
        with self.working():
            if self.pipeline.watch:
                for sightings in self.pipeline.watch.readback.take(wait):
                    self._watcher.on_sightings(sightings)

    def frames(self, wait: bool = True) -> list[Frames[_S]]:
        with self.working():
            held = self.settings.spectra_in(self.stream.held)
            if self.pipeline.accumulator.completes_frame(held):
                self.launch_held()
            return self._results(wait)

    def traces(self) -> Traces:
        with self.working():
            self.launch_held()
            return self.pipeline.accumulator.traces()

    def totals(self) -> Totals:
        with self.working():
            self.launch_held()
            return self.pipeline.accumulator.totals()

    def snapshot(self: "AnalyzerEngine[Settings]") -> Snapshot:
        with self.working():
            losses = self.losses - self._losses_at_reset
            return Snapshot(**vars(self.totals()), settings=self.settings, **vars(losses))
