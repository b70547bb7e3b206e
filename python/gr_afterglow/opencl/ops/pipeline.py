"""Everything between samples on the device and results on the host, on one queue."""

from typing import Generic, TypeVar

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.display import DisplaySettings
from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.handles import Event, Queue
from gr_afterglow.results.frames import Frames

from .accumulator import Accumulator
from .batch import DeviceSamples
from .decimator import Decimator, decimator_lanes
from .front_end import FrontEnd
from .launch import upload
from .outlet import make_outlet
from .parameters import CpuFft, GpuFft, Plan, VectorPlan
from .spectrum import make_spectrum
from .vectors import VectorFrontEnd
from .watch import Watch

_MOST_POINTS_READ_BACK = 2**21

_S = TypeVar("_S", bound=DisplaySettings)


def _silence(device: Device, settings: DisplaySettings) -> DeviceSamples:
    """Some drivers compile, or refuse, only at the first launch. Pipelines launch this at once."""
    count = settings.points * settings.pfb_taps if isinstance(settings, Settings) else settings.bins
    return DeviceSamples.whole(upload(device, np.zeros(count, np.complex64)))


def decimator_for(
    device: Device, queue: Queue, settings: Settings, fft: GpuFft | CpuFft
) -> Decimator | None:
    if not settings.conversion:
        return None
    lanes = decimator_lanes(device, isinstance(fft, CpuFft))
    return Decimator(device, queue, settings.sample_type, lanes, settings.conversion)


class Pipeline(Generic[_S]):
    """A front end and an accumulator. With `watches`, also a test against a mask."""

    def __init__(
        self,
        device: Device,
        settings: _S,
        plan: Plan | VectorPlan,
        outputs: tuple[str, ...] = (),
        watches: bool = False,
    ) -> None:
        self.plan, self.queue, self._hop = plan, device.queue(timed=True), settings.hop
        self._front_end: FrontEnd
        self.decimator: Decimator | None = None
        if isinstance(plan, VectorPlan):
            self._front_end = VectorFrontEnd(device, self.queue, settings, plan.lanes, outputs)
        else:
            assert isinstance(settings, Settings)
            self._front_end = make_spectrum(
                device, self.queue, settings, plan.fft, watches=watches, outputs=outputs
            )
            self.decimator = decimator_for(device, self.queue, settings, plan.fft)
        order = self._front_end.order
        self.watch = Watch(device, self.queue, settings.bins, order) if watches else None
        self.accumulator = Accumulator(device, self.queue, settings, outputs, plan, self._front_end)
        self.readback = self.accumulator.readback

        if self.watch:
            self.watch.set_mask(np.zeros(settings.bins))
        self.launch(_silence(device, settings), 1, 0)
        if self.watch:
            self.watch.readback.take(wait=True)
            self.watch.set_mask(None)
        self.readback.take(wait=True)
        self.accumulator.reset()

    def adopt(self, settings: _S) -> None:
        self._front_end.adopt(settings)
        self.accumulator.adopt(settings)
        self._hop = settings.hop
        if self.decimator and settings.conversion:
            self.decimator.tune(settings.conversion)

    def results(self, wait: bool) -> list[Frames[_S]]:
        return self.readback.take(wait)

    def batch_size(self, available: int) -> int:
        return min(available, self._front_end.max_spectra, self.accumulator.room())

    def launch(self, source: DeviceSamples, spectra: int, start: int) -> Event:
        cut = self.accumulator.cut(spectra)
        pieces = self.accumulator.pieces_for(cut, self._front_end.pieces_per_segment(cut))
        watching = self.watch.arguments(spectra) if self.watch else {}
        samples_read = self._front_end.reduce(source, cut, pieces, watching)
        if self.watch:
            self.watch.collect(spectra)
        self.accumulator.add(cut, pieces, start, self._hop, samples_read)
        return samples_read


class SpectraPipeline:
    """Gives every spectrum, in dB."""

    def __init__(self, device: Device, settings: Settings, fft: GpuFft | CpuFft) -> None:
        self.queue, self._settings = device.queue(), settings
        self._spectrum = make_spectrum(device, self.queue, settings, fft, write_db=True)
        self.decimator = decimator_for(device, self.queue, settings, fft)
        in_place = device.type == "cpu" and isinstance(fft, CpuFft)
        self.outlet = make_outlet(device, self.queue, in_place)
        self.room: Array | None = None
        """Where the next spectra go, for as long as they fit."""
        self.made: list[tuple[Array, range]] = []
        self.launch(_silence(device, settings), 1, 0)
        self.results()

    def results(self, wait: bool = True) -> list[tuple[Array, range]]:
        """Batches of spectra, and for each spectrum the sample at which the next would begin.

        It always waits, since the room may be valid no longer than this.
        """
        made, self.made, self.room = self.made, [], None
        self.outlet.wait()
        return made

    def adopt(self, settings: Settings) -> None:
        self._spectrum.adopt(settings)
        self._settings = settings
        if self.decimator and settings.conversion:
            self.decimator.tune(settings.conversion)

    def batch_size(self, available: int) -> int:
        most = _MOST_POINTS_READ_BACK // self._settings.bins
        return min(available, self._spectrum.max_spectra, most)

    def launch(self, source: DeviceSamples, spectra: int, start: int) -> Event:
        if self.room is not None and spectra <= len(self.room):
            db, self.room = self.room[:spectra], self.room[spectra:]
        else:
            db, self.room = np.empty((spectra, self._settings.bins), np.float32), None
        samples_read = self._spectrum.write_db(source, spectra, *self.outlet.reserve([db]))
        self.outlet.send()
        hop = self._settings.hop
        self.made.append((db, range(start + hop, start + hop * (spectra + 1), hop)))
        return samples_read
