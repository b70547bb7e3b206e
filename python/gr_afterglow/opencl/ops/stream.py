"""A stream of samples on its way to a pipeline, through a zoom's filters if there is one."""

from typing import Protocol

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.display import DisplaySettings
from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.handles import Event

from .batch import DeviceSamples
from .cutter import Cutter, Launcher
from .decimator import Decimator
from .inlet import make_inlet

# Calls shorter than this are gathered, since a launch costs as much as this many samples.
_WORTH_A_LAUNCH = 2**16


class Consumer(Launcher, Protocol):
    """What a stream needs of a pipeline."""

    @property
    def decimator(self) -> Decimator | None: ...


class Zooming:
    """Takes the first filter's windows, and launches the spectra that its results complete."""

    def __init__(self, pipeline: Consumer, settings: Settings, position: int) -> None:
        assert pipeline.decimator
        self._pipeline, self._decimator, self._settings = pipeline, pipeline.decimator, settings
        self.queue, self._position = pipeline.queue, position

    def batch_size(self, available: int) -> int:
        return self._decimator.batch_size(available)

    def launch(self, source: DeviceSamples, spectra: int, start: int) -> Event:
        samples_read = self._decimator.launch(source, spectra, start)
        self.launch_spectra()
        return samples_read

    def launch_spectra(self) -> None:
        waiting, settings = self._decimator.output, self._settings
        while len(waiting) >= settings.fft_length:
            available = (len(waiting) - settings.fft_length) // settings.fft_hop + 1
            count = self._pipeline.batch_size(available)
            source = DeviceSamples.whole(waiting.buffer, waiting.begin)
            self._pipeline.launch(source, count, self._position)
            waiting.begin += count * settings.fft_hop
            self._position += count * settings.hop


class SampleStream:
    """Positions count input samples, whatever a zoom makes of them."""

    def __init__(self, device: Device, settings: DisplaySettings) -> None:
        # A vector is a whole spectrum, and its front end takes no seam and no offset.
        of_samples = isinstance(settings, Settings)
        self.inlet = make_inlet(device, allows_offset=of_samples)
        self._cutter = Cutter(self.inlet, settings.sample_type)
        self._gathers_below = _WORTH_A_LAUNCH if of_samples else 0
        self.position = 0
        """The index of the first sample held, which is where the next spectrum starts."""
        self.held = 0
        """Samples that no spectrum has finished with. A zoom has most of them on the device."""
        self._continues = False

    def gather(self, samples: Array) -> bool:
        """Holds the samples back if they are few. Returns whether it did."""
        if self._cutter.held + len(samples) >= self._gathers_below:
            return False
        self._cutter.hold(samples)
        self.held += len(samples)
        return True

    @property
    def held_samples(self) -> Array:
        """Those that are on the host."""
        return self._cutter.held_samples

    def forget(self) -> None:
        self.position += self.held
        self.held = self._cutter.held = 0
        self._continues = False

    def process(self, samples: Array | None, settings: DisplaySettings, pipeline: Consumer) -> None:
        """Launches every spectrum that the held samples and these complete."""
        samples = self.held_samples[:0] if samples is None else samples
        if decimator := pipeline.decimator:
            assert isinstance(settings, Settings)
            if not self._continues:
                decimator.restart()
            zooming = Zooming(pipeline, settings, self.position)
            zooming.launch_spectra()  # A shorter window may be complete already.
            self._cutter.process(samples, decimator.conversion.filters[0], zooming, 0)
        else:
            self._cutter.process(samples, settings, pipeline, self.position)
        used = settings.spectra_in(self.held + len(samples)) * settings.hop
        self._continues = True
        self.position += used
        self.held += len(samples) - used
