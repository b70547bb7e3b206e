"""The engine that gives every spectrum, and keeps no statistics."""

from collections.abc import Mapping
from typing import Any

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import pop_group
from gr_afterglow.core.settings.effects import Effect
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.without_histogram import refuse_those_of_the_histogram
from gr_afterglow.opencl.autotune.plan import fft_plans
from gr_afterglow.opencl.known_answers.policy import first_sound
from gr_afterglow.opencl.known_answers.spectra import require_right_spectra
from gr_afterglow.opencl.ops.parameters import CpuFft, GpuFft
from gr_afterglow.opencl.ops.pipeline import SpectraPipeline

from .stream_engine import StreamEngine


class SpectraEngine(StreamEngine[Settings, SpectraPipeline]):
    def __init__(self, **keywords: Any) -> None:
        refuse_those_of_the_histogram(keywords)
        placement = pop_group(Placement, keywords)
        super().__init__(Settings.from_keywords(levels=1, **keywords), placement)

    def _build(self, settings: Settings) -> SpectraPipeline:
        device = self.device

        def build(fft: GpuFft | CpuFft) -> SpectraPipeline:
            require_right_spectra(device, settings, fft)
            return SpectraPipeline(device, settings, fft)

        ffts = fft_plans(device, settings.points, self.placement.shape, settings.has_own_axis)
        return first_sound(device, ffts, build)

    def check(self, changes: Mapping[str, Any]) -> tuple[Settings, Any, Effect]:
        refuse_those_of_the_histogram(changes)
        return super().check(changes)

    def spectra_after(self, count: int) -> int:
        """The most that `spectra` can give once `count` more samples have been fed."""
        with self.guard.lock:
            made = self._earlier_results + self.pipeline.made
            return sum(len(db) for db, _ in made) + self.settings.spectra_in(
                self.stream.held + count
            )

    def offer(self, room: Array) -> None:
        """The next call of `spectra` may give views of `room`, from its first row on."""
        with self.guard.lock:
            # Spectra that are made already come first, and would be copied over those in place.
            if not (self._earlier_results or self.pipeline.made):
                self.pipeline.room = room

    def spectra(self) -> list[tuple[Array, range]]:
        """Batches of spectra, and for each spectrum the sample at which the next would begin."""
        with self.working():
            self.launch_held()
            return self._results(wait=True)

    def finish_transfers(self) -> None:
        with self.guard.lock:
            if self.pipeline.room is not None or self.guard.failure:  # A call was cut short.
                self.pipeline.outlet.abandon()
                self.pipeline.room, self.pipeline.made = None, []
            super().finish_transfers()
