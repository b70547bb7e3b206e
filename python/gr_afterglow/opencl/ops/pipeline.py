"""The FFT and the display stage, joined on one queue."""

from typing import Any

import numpy as np

from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.opencl.device import Device

from .accumulator import Display
from .batch import Cut, Source
from .launch import upload
from .parameters import CpuFft, Plan
from .spectrum import built_in, make_spectrum
from .watch import Watch


class Pipeline:
    """Everything between samples on the device and frames on the host."""

    def __init__(
        self,
        device: Device,
        settings: Settings,
        plan: Plan,
        outputs: tuple[str, ...] = (),
        watches: bool = False,
    ) -> None:
        self.plan, self.built_in = plan, built_in(settings)
        self.queue = device.queue(timed=True)
        self._spectrum = make_spectrum(device, self.queue, settings, plan.fft, watches=watches)
        order = self._spectrum.order
        self.watch = Watch(device, self.queue, settings.fft_size, order) if watches else None
        lanes = 8 if isinstance(plan.fft, CpuFft) else 1
        self.display = Display(
            *(device, self.queue, settings, outputs, plan.tile),
            lanes=lanes,
            order=order,
        )
        self._hop = settings.hop

        # Some drivers compile, or refuse, only at the first launch: have that happen now.
        silence = upload(device, np.zeros(settings.fft_size, np.complex64))
        if self.watch:
            self.watch.set_mask(np.zeros(settings.fft_size))
        self.add(Source(silence, 0, silence), self.next_cut(1), 0)
        if self.watch:
            self.watch.readback.take(wait=True)
            self.watch.set_mask(None)
        self.display.readback.take(wait=True)
        self.display.reset()

    def adopt(self, settings: Settings) -> None:
        self._spectrum.adopt(settings)
        self.display.adopt(settings)
        self._hop = settings.hop

    def next_cut(self, available: int) -> Cut:
        return self.display.next_cut(min(available, self._spectrum.max_spectra))

    def batch_size(self, available: int) -> int:
        return self.next_cut(available).spectra

    def launch(self, source: Source, spectra: int, start: int) -> Any:
        """Queues as many spectra as `batch_size` allowed."""
        return self.add(source, self.display.cut(spectra), start)

    def add(self, source: Source, cut: Cut, start: int) -> Any:
        """Queues a batch that begins at sample `start`. The event ends when it has been read."""
        pieces = self.display.pieces_for(cut, self._spectrum.pieces_per_segment(cut))
        watching = self.watch.arguments(cut.spectra) if self.watch else ()
        samples_read = self._spectrum.reduce(source, cut, pieces, *watching)
        if self.watch:
            self.watch.collect(cut.spectra)
        self.display.add(cut, pieces, start, self._hop, samples_read)
        return samples_read
