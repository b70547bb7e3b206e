"""Histogram: the display stage on spectra from anywhere."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gr_afterglow.core import checks
from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.settings.analysis import TIME_CONSTANTS, VectorSettings
from gr_afterglow.engine.stream_engine import Engine
from gr_afterglow.opencl.autotune.plan import vector_plans
from gr_afterglow.opencl.device import Device, DeviceSpec, on_best_device
from gr_afterglow.opencl.known_answers.policy import first_sound, require
from gr_afterglow.opencl.known_answers.spectra import fault_in_vectors
from gr_afterglow.opencl.ops.parameters import HistogramTile
from gr_afterglow.opencl.ops.vectors import VectorPipeline
from gr_afterglow.results.frames import FRAME_OUTPUTS, Frames, Totals

from .base import as_items


class Histogram(Engine):
    """Reduces vectors of dB levels to frames and totals, as `Analyzer` does its own spectra.

    Args:
        vlen: Levels a vector.
        spectra_per_frame: Vectors a frame.
        outputs, device, qs, shape: As for `Analyzer`.
        **settings: levels, ref_level, range_db, rise, decay, live_time, hold_decay, and
            vector_rate, the vectors a second. Without that, a frame lasts 1/30 s.
    """

    def __init__(
        self,
        vlen: int,
        spectra_per_frame: int,
        *,
        outputs: Iterable[str] = (),
        device: DeviceSpec = None,
        qs: int = 0,
        shape: str | None = None,
        **settings: Any,
    ) -> None:
        super().__init__()
        self._settings = VectorSettings.from_keywords(
            vlen=vlen, spectra_per_frame=spectra_per_frame, **settings
        )
        self._outputs = checks.outputs(outputs, FRAME_OUTPUTS)
        self._qs, self._shape = qs, shape
        on_best_device(device, self._start_on)

    def _start_on(self, device: Device) -> None:
        self.device, settings, outputs = device, self._settings, self._outputs

        def build(plan: tuple[HistogramTile | None, int]) -> VectorPipeline:
            subject = "vectors", settings.vlen, settings.levels, plan, outputs
            require(device, subject, partial(fault_in_vectors, device, settings, *plan, outputs))
            return VectorPipeline(device, settings, *plan, outputs)

        plans = vector_plans(device, settings.vlen, self._shape, self._qs)
        self._pipeline = first_sound(device, plans, build)
        self._display = self._pipeline.display

    @property
    def settings(self) -> VectorSettings:
        return self._settings

    def feed(self, vectors: ArrayLike) -> None:
        """Takes one vector or many."""
        items, _ = as_items(vectors, (np.dtype(np.float32), (self._settings.vlen,)))
        with self._working():
            self._pipeline.add(items)

    def frames(self, wait: bool = True) -> list[Frames[VectorSettings]]:
        """The frames completed since the last call, in batches, oldest first."""
        with self._working():
            return self._display.readback.take(wait)

    def snapshot(self) -> Totals:
        """Statistics of everything since the last reset, the unfinished frame included."""
        with self._working():
            return self._display.totals()

    def reset(self) -> None:
        with self._working():
            self._display.reset()

    def configure(self, **changes: Any) -> None:
        """As `Analyzer.configure`. vlen and levels cannot change."""
        with self._working():
            settings = self._settings.replace(**changes)
            changed = settings.differences(self._settings)
            if changed & {"vlen", "levels"}:
                raise SettingsError("vlen and levels cannot change after construction")
            if not changed <= TIME_CONSTANTS:
                self._display.close_frame()
                self._display.reset(keep_hold=True)
            self._pipeline.adopt(settings)
            self._settings = settings
