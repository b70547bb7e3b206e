"""Turns calls of any length into batches of whole windows, on the device."""

from typing import Protocol

from gr_afterglow.core.framing import Framing
from gr_afterglow.core.samples import Array, SampleType
from gr_afterglow.opencl.handles import Event, Queue

from .batch import DeviceSamples
from .inlet import Inlet
from .launch import ceil_div


class Launcher(Protocol):
    """What a cutter needs of a pipeline."""

    @property
    def queue(self) -> Queue: ...

    def batch_size(self, available: int) -> int:
        """How many of the spectra that are available go into the next batch."""

    def launch(self, source: DeviceSamples, spectra: int, start: int) -> Event:
        """Queues a batch that begins at sample `start`. The event ends when it has been read."""


class Cutter:
    """Keeps the samples that no window has finished with."""

    def __init__(self, inlet: Inlet, kind: SampleType) -> None:
        self.inlet, self._kind = inlet, kind
        self._held = kind.empty(0)
        self.held = 0

    @property
    def held_samples(self) -> Array:
        return self._held[: self.held]

    def hold(self, samples: Array) -> None:
        end = self.held + len(samples)
        self._reserve(end)
        self._held[self.held : end] = samples
        self.held = end

    def _reserve(self, count: int) -> None:
        if count > len(self._held):
            kept, self._held = self.held_samples, self._kind.empty(2 * count)
            self._held[: self.held] = kept

    def process(self, samples: Array, framing: Framing, pipeline: Launcher, start: int) -> None:
        """Launches every window that is complete now. The held samples begin at `start`."""
        queue = pipeline.queue
        held, hop, size = self.held, framing.hop, self._kind.size
        spectra = framing.spectra_in(held + len(samples))
        if not spectra and not len(samples):
            return
        if len(samples):
            self._reserve(held + framing.length)
        # Spectra that begin in held samples form the seam. It borrows what they need of the new.
        in_seam = min(spectra, ceil_div(held, hop))
        borrowed = max(0, framing.samples_for(in_seam) - held)
        self._held[held : held + borrowed] = samples[:borrowed]
        fit_one_upload = max(1, framing.spectra_in(self.inlet.max_bytes // size))

        done = 0
        with self.inlet.lending(queue):
            while done < spectra:
                count = pipeline.batch_size(min(spectra - done, fit_one_upload))
                seam = min(max(in_seam - done, 0), count)
                first = (done + seam) * hop - held
                source = self._place(
                    queue,
                    self._held[done * hop :][: framing.samples_for(seam)],
                    seam,
                    samples[first:][: framing.samples_for(count - seam)],
                )
                self.inlet.read_until(pipeline.launch(source, count, start + done * hop))
                done += count

        used = spectra * hop
        kept = max(held - used, 0)
        self._held[:kept] = self._held[used:held]
        rest = samples[max(used - held, 0) :]
        self._held[kept : kept + len(rest)] = rest
        self.held = kept + len(rest)

    def _place(self, queue: Queue, seam: Array, seam_spectra: int, samples: Array) -> DeviceSamples:
        if not len(samples):  # Then the seam is all there is.
            samples, seam_spectra = seam, 0
        placed = self.inlet.place_samples(queue, seam if seam_spectra else None, samples)
        seam_buffer, buffer, offset = placed
        return DeviceSamples(seam_buffer, seam_spectra, buffer, offset)
