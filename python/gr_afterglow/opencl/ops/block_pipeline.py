"""The detector's pipeline: it gathers spectra in a ring, and calls out for each full block."""

import math
from collections.abc import Callable

from gr_afterglow.core.scales import SLAB, TILE
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.handles import Event

from .batch import DeviceSamples
from .detection import SLOTS, Block, Ring
from .parameters import CpuFft, GpuFft
from .pipeline import decimator_for
from .spectrum import AS_POWER, make_spectrum

# A block is long enough for a good floor, unless that would keep its signals waiting.
_USUAL_SECONDS, _LONGEST_SECONDS, _USUAL_SPECTRA = 0.1, 1.0, 256
_MOST_CELLS = 2**24


def block_spectra(settings: Settings) -> int:
    rate = settings.spectrum_rate
    wanted = max(_USUAL_SECONDS * rate, min(_USUAL_SPECTRA, _LONGEST_SECONDS * rate), SLAB * TILE)
    return min(1 << round(math.log2(wanted)), _MOST_CELLS // settings.bins)


class BlockPipeline:
    def __init__(self, device: Device, settings: Settings, fft: GpuFft | CpuFft) -> None:
        self._device, self.queue = device, device.queue()
        self._spectrum = make_spectrum(device, self.queue, settings, fft, write_db=AS_POWER)
        self.decimator = decimator_for(device, self.queue, settings, fft)
        self.ring = Ring(device, self.queue, settings.bins, block_spectra(settings))
        self.on_block: Callable[[Block, int], None] = lambda block, start: None
        """Takes a block, and the sample at which it begins."""
        self._slot = self._filled = self._start = 0

    def adopt(self, settings: Settings) -> None:
        """With another block length, no block may be unfinished."""
        self._spectrum.adopt(settings)
        if block_spectra(settings) != self.ring.slot_spectra:
            self.ring = Ring(self._device, self.queue, settings.bins, block_spectra(settings))
        if self.decimator and settings.conversion:
            self.decimator.tune(settings.conversion)

    def results(self, wait: bool) -> list[None]:
        return []

    @property
    def unfinished(self) -> tuple[Block, int] | None:
        return (Block(self._slot, self._filled), self._start) if self._filled else None

    def end_block(self) -> None:
        if unfinished := self.unfinished:
            self._slot, self._filled = (self._slot + 1) % SLOTS, 0
            self.on_block(*unfinished)

    def batch_size(self, available: int) -> int:
        return min(available, self._spectrum.max_spectra, self.ring.slot_spectra - self._filled)

    def launch(self, source: DeviceSamples, spectra: int, start: int) -> Event:
        if not self._filled:
            self._start = start
        row = self._slot * self.ring.slot_spectra + self._filled
        samples_read = self._spectrum.write_powers(source, spectra, self.ring.powers, row)
        self._filled += spectra
        if self._filled == self.ring.slot_spectra:
            self.end_block()
        return samples_read
