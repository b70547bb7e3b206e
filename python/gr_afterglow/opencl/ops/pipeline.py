"""Everything between samples on the device and results on the host, on one queue."""

from typing import Generic, TypeVar

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import DisplaySettings, Settings
from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.handles import Event

from .accumulator import Accumulator
from .batch import DeviceSamples
from .front_end import FrontEnd
from .launch import Scratch, upload
from .parameters import CpuFft, GpuFft, Plan, VectorPlan
from .readback import Readback
from .spectrum import make_spectrum
from .vectors import VectorFrontEnd
from .watch import Watch

_MOST_POINTS_READ_BACK = 2**22

_S = TypeVar("_S", bound=DisplaySettings)


def _silence(device: Device, settings: DisplaySettings) -> DeviceSamples:
    """Some drivers compile, or refuse, only at the first launch. Pipelines launch this at once."""
    return DeviceSamples.whole(upload(device, np.zeros(settings.bins, np.complex64)))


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
        if isinstance(plan, VectorPlan):
            self._front_end = VectorFrontEnd(device, self.queue, settings)
        else:
            assert isinstance(settings, Settings)
            self._front_end = make_spectrum(device, self.queue, settings, plan.fft, watches=watches)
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
    """Reads every spectrum back, in dB."""

    def __init__(self, device: Device, settings: Settings, fft: GpuFft | CpuFft) -> None:
        self.queue, self._settings, self._db = device.queue(), settings, Scratch(device)
        self._spectrum = make_spectrum(device, self.queue, settings, fft, write_db=True)
        self.readback: Readback[tuple[Array, Array]] = Readback(device, self.queue)
        """Batches of spectra, and for each spectrum the sample at which the next would begin."""
        self.launch(_silence(device, settings), 1, 0)
        self.readback.take(wait=True)

    def adopt(self, settings: Settings) -> None:
        self._spectrum.adopt(settings)
        self._settings = settings

    def batch_size(self, available: int) -> int:
        most = _MOST_POINTS_READ_BACK // self._settings.bins
        return min(available, self._spectrum.max_spectra, most)

    def launch(self, source: DeviceSamples, spectra: int, start: int) -> Event:
        bins = self._settings.bins
        ends = start + self._settings.hop * np.arange(1, spectra + 1)

        def convert(raw: Array) -> tuple[Array, Array]:
            return raw.view(np.float32).reshape(-1, bins).copy(), ends

        db = self._db.at_least(4 * spectra * bins)
        samples_read = self._spectrum.write_db(source, spectra, db)
        self.readback.start(db, 4 * spectra * bins, convert)
        self.queue.flush()
        return samples_read
