"""The engine: samples in, frames and totals out."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from gr_afterglow.core import checks
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import TIME_CONSTANTS, TUNING, Settings
from gr_afterglow.opencl.autotune.plan import plans
from gr_afterglow.opencl.device import Device, DeviceSpec, device_errors, on_best_device
from gr_afterglow.opencl.known_answers.policy import first_sound, require
from gr_afterglow.opencl.known_answers.spectra import fault_in_pipeline
from gr_afterglow.opencl.ops.parameters import GpuFft, Plan
from gr_afterglow.opencl.ops.pipeline import Pipeline
from gr_afterglow.opencl.ops.spectrum import built_in
from gr_afterglow.results.frames import FRAME_OUTPUTS, Frames
from gr_afterglow.results.glance import Glance, glance_at
from gr_afterglow.results.snapshot import Snapshot

from .stream_engine import SampleEngine

_SCALE = {"ref_level", "range_db", "unit", "offset_db", "spectra_per_frame"}


class Analyzer(SampleEngine):
    """Puts every sample through an FFT into a persistence histogram, on an OpenCL device.

    Args:
        samp_rate: Samples per second.
        outputs: What `frames()` returns for each frame, from max, min, mean, live, hold,
            density and persistence. With none, only `snapshot()` reads from the device.
        device: Part of a name, "gpu", "cpu" or an index. By default AFTERGLOW_DEVICE, or the best.
        qs: 4, 8, 16 or 32 counts the histogram in QS x QS work-groups. 0 takes the tuned choice.
        shape: "gpu" or "cpu" runs that shape of the kernels, whatever the device.
        **settings: Any field of `Settings`, such as center_freq, input_type or fft_size.

    Every method may be called from any thread.
    """

    _watches = False

    def __init__(
        self,
        samp_rate: float,
        *,
        outputs: Iterable[str] = (),
        device: DeviceSpec = None,
        qs: int = 0,
        shape: str | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(Settings.from_keywords(samp_rate=samp_rate, **settings))
        self._outputs = checks.outputs(outputs, FRAME_OUTPUTS)
        self._qs, self._shape = qs, shape
        self._earlier_frames: list[Frames[Settings]] = []
        on_best_device(device, self._start_on)

    def _start_on(self, device: Device) -> None:
        super()._start_on(device)
        self._pipeline = self._build(self._settings)

    def _build(self, settings: Settings) -> Pipeline:
        device, outputs, watches = self.device, self._outputs, self._watches

        def build(plan: Plan) -> Pipeline:
            check = partial(fault_in_pipeline, device, settings, plan, outputs, watches)
            require(device, ("pipeline", built_in(settings), plan, outputs, watches), check)
            return Pipeline(device, settings, plan, outputs, watches)

        return first_sound(device, plans(device, settings.fft_size, self._shape, self._qs), build)

    @property
    def shape(self) -> str:
        """The shape of the kernels in use: "gpu" or "cpu"."""
        return "gpu" if isinstance(self._pipeline.plan.fft, GpuFft) else "cpu"

    @property
    def qs(self) -> int:
        """The histogram's work-group is qs x qs. 0 means that it has the CPU's shape."""
        tile = self._pipeline.plan.tile
        return tile.qs if tile else 0

    def frames(self, wait: bool = True) -> list[Frames[Settings]]:
        """The frames completed since the last call, in batches, oldest first.

        With `wait=False`, those still on the device are left for a later call.
        """
        with self._working():
            waiting = self._settings.spectra_in(self._stream.held)
            if self._pipeline.display.open_spectra + waiting >= self._settings.frame_spectra:
                self._process()
            earlier, self._earlier_frames = self._earlier_frames, []
            return earlier + self._pipeline.display.readback.take(wait)

    def snapshot(self) -> Snapshot:
        """Statistics of everything since the last reset, the unfinished frame included."""
        with self._working():
            self._process()
            return Snapshot(**vars(self._pipeline.display.totals()), settings=self._settings)

    def end_frame(self) -> None:
        """Ends the unfinished frame now, short as it is."""
        with self._working():
            self._process()
            self._pipeline.display.close_frame()

    def reset(self) -> None:
        """Forgets all statistics, and the samples that are not yet in a whole frame."""
        with self._working():
            self._restart_statistics()
            self._stream.forget()

    def configure(self, **changes: Any) -> None:
        """Changes settings in mid-stream. If one is refused, all stay as they were.

        Time constants change in place. Any other change ends the unfinished frame and restarts
        the statistics, though the hold survives a new scale. Kernels for a new size are built
        while other threads go on feeding.
        """
        ready = self._prepare(changes)
        with self._working():
            self._apply(changes, ready)

    def _glance(self) -> Glance:
        with self._working():
            self._process()
            return glance_at(self._pipeline.display, self._settings)

    def _prepare(self, changes: dict[str, Any]) -> Pipeline | None:
        wanted = self._changed(changes)
        if built_in(wanted) == built_in(self._settings):
            return None
        with device_errors(f"cannot change settings on {self.device.name}"):
            return self._build(wanted)

    def _apply(self, changes: dict[str, Any], ready: Pipeline | None) -> None:
        settings = self._changed(changes)  # Another thread may have changed some since.
        changed = settings.differences(self._settings)
        if not changed:
            return
        self._process()
        if changed & TUNING:
            self.mark_gap()
        if not changed <= TIME_CONSTANTS:
            self.end_frame()
            self._restart_statistics(keep_hold=changed <= TIME_CONSTANTS | _SCALE)
        if built_in(settings) != self._pipeline.built_in:
            fits = ready is not None and ready.built_in == built_in(settings)
            self._pipeline = ready if ready and fits else self._build(settings)
        self._pipeline.adopt(settings)
        self._adopt(settings)

    def _restart_statistics(self, keep_hold: bool = False) -> None:
        self._earlier_frames = self.frames()
        self._pipeline.display.reset(keep_hold)

    def _clock_jumped(self) -> None:
        self.end_frame()
        super()._clock_jumped()

    def _process(self, samples: Array | None = None) -> None:
        pipeline = self._pipeline
        self._stream.process(
            samples, self._settings, pipeline.queue, pipeline.batch_size, pipeline.launch
        )
