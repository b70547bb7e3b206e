"""Turns calls of any length into batches of whole spectra."""

from typing import Protocol

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import FFT_SIZES, DisplaySettings, VectorSettings
from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.handles import Event, Queue

from .batch import DeviceSamples
from .inlet import make_inlet
from .launch import ceil_div

# Calls shorter than this are gathered, since a launch costs as much as this many samples.
_WORTH_A_LAUNCH = 2**16


class Launcher(Protocol):
    """What a stream needs of a pipeline."""

    @property
    def queue(self) -> Queue: ...

    def batch_size(self, available: int) -> int:
        """How many of the spectra that are available go into the next batch."""

    def launch(self, source: DeviceSamples, spectra: int, start: int) -> Event:
        """Queues a batch that begins at sample `start`. The event ends when it has been read."""


class SampleStream:
    """Keeps the samples that no spectrum has finished with, and places batches on the device."""

    def __init__(self, device: Device, settings: DisplaySettings) -> None:
        # A vector is a whole spectrum, and its front end takes no seam and no offset.
        of_samples = not isinstance(settings, VectorSettings)
        self.inlet = make_inlet(device, allows_offset=of_samples)
        self._gathers_below = _WORTH_A_LAUNCH if of_samples else 0
        most_held = _WORTH_A_LAUNCH + 2 * FFT_SIZES[-1] if of_samples else 0
        self._held = settings.sample_type.empty(most_held)
        self.held = 0
        self.position = 0
        """The index of the first sample held, which is where the next spectrum starts."""

    def gather(self, samples: Array) -> bool:
        """Holds the samples back if they are few. Returns whether it did."""
        end = self.held + len(samples)
        if end >= self._gathers_below:
            return False
        self._held[self.held : end] = samples
        self.held = end
        return True

    @property
    def held_samples(self) -> Array:
        return self._held[: self.held]

    def forget(self) -> None:
        self.position += self.held
        self.held = 0

    def process(self, samples: Array | None, settings: DisplaySettings, pipeline: Launcher) -> None:
        """Launches every spectrum that the held samples and these complete."""
        queue = pipeline.queue
        samples = self._held[:0] if samples is None else samples
        held, hop, size = self.held, settings.hop, settings.sample_type.size
        spectra = settings.spectra_in(held + len(samples))
        if not spectra and not len(samples):
            return
        # Spectra that begin in held samples form the seam. It borrows what they need of the new.
        in_seam = min(spectra, ceil_div(held, hop))
        borrowed = max(0, settings.samples_for(in_seam) - held)
        self._held[held : held + borrowed] = samples[:borrowed]
        fit_one_upload = max(1, settings.spectra_in(self.inlet.max_bytes // size))

        done = 0
        with self.inlet.lending(queue):
            while done < spectra:
                count = pipeline.batch_size(min(spectra - done, fit_one_upload))
                seam = min(max(in_seam - done, 0), count)
                first = (done + seam) * hop - held
                source = self._place(
                    queue,
                    self._held[done * hop :][: settings.samples_for(seam)],
                    seam,
                    samples[first:][: settings.samples_for(count - seam)],
                )
                self.inlet.read_until(pipeline.launch(source, count, self.position + done * hop))
                done += count

        used = spectra * hop
        kept = max(held - used, 0)
        self._held[:kept] = self._held[used:held]
        rest = samples[max(used - held, 0) :]
        self._held[kept : kept + len(rest)] = rest
        self.held = kept + len(rest)
        self.position += used

    def _place(self, queue: Queue, seam: Array, seam_spectra: int, samples: Array) -> DeviceSamples:
        if not len(samples):  # Then the seam is all there is.
            samples, seam_spectra = seam, 0
        placed = self.inlet.place_samples(queue, seam if seam_spectra else None, samples)
        seam_buffer, buffer, offset = placed
        return DeviceSamples(seam_buffer, seam_spectra, buffer, offset)
