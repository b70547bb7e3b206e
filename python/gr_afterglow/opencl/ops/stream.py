"""Turns calls of any length into batches of whole spectra."""

from collections.abc import Callable
from typing import Any

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import FFT_SIZES, Settings

from .batch import Source
from .inlet import Inlet

# Calls shorter than this are gathered, since a launch costs as much as this many samples.
_WORTH_A_LAUNCH = 2**16


class SampleStream:
    """Keeps the samples that no spectrum has finished with, and places batches on the device."""

    def __init__(self, settings: Settings, inlet: Inlet) -> None:
        self._inlet = inlet
        self._held = settings.sample_type.empty(_WORTH_A_LAUNCH + 2 * FFT_SIZES[-1])
        self.held = 0
        self.position = 0
        """The index of the first sample held, which is where the next spectrum starts."""

    def gather(self, samples: Array) -> bool:
        """Holds the samples back if they are few. Returns whether it did."""
        end = self.held + len(samples)
        if end >= _WORTH_A_LAUNCH:
            return False
        self._held[self.held : end] = samples
        self.held = end
        return True

    def forget(self) -> None:
        self.position += self.held
        self.held = 0

    def process(
        self,
        samples: Array | None,
        settings: Settings,
        queue: Any,
        batch_size: Callable[[int], int],
        launch: Callable[[Source, int, int], Any],
    ) -> None:
        """Launches every spectrum that the held samples and these complete.

        `batch_size(available)` picks how many go next. `launch(source, spectra, first sample)`
        returns the event that ends when their samples have been read.
        """
        samples = self._held[:0] if samples is None else samples
        held, hop, size = self.held, settings.hop, settings.sample_type.size
        spectra = settings.spectra_in(held + len(samples))
        if not spectra and not len(samples):
            return
        in_seam = min(spectra, -(-held // hop))
        borrowed = max(0, settings.samples_for(in_seam) - held)
        self._held[held : held + borrowed] = samples[:borrowed]
        fit_one_upload = max(1, settings.spectra_in(self._inlet.max_bytes // size))

        done = 0
        with self._inlet.lending(queue):
            while done < spectra:
                count = batch_size(min(spectra - done, fit_one_upload))
                seam = min(max(in_seam - done, 0), count)
                first = (done + seam) * hop - held
                source = self._place(
                    queue,
                    self._held[done * hop :][: settings.samples_for(seam)],
                    seam,
                    samples[first:][: settings.samples_for(count - seam)],
                )
                self._inlet.read_until(launch(source, count, self.position + done * hop))
                done += count

        used = spectra * hop
        kept = max(held - used, 0)
        self._held[:kept] = self._held[used:held]
        rest = samples[max(used - held, 0) :]
        self._held[kept : kept + len(rest)] = rest
        self.held = kept + len(rest)
        self.position += used

    def _place(self, queue: Any, seam: Array, seam_spectra: int, samples: Array) -> Source:
        if not len(samples):  # Then the seam is all there is.
            samples, seam_spectra = seam, 0
        placed = self._inlet.place_samples(queue, seam if seam_spectra else None, samples)
        seam_buffer, buffer, offset = placed
        return Source(seam_buffer, seam_spectra, buffer, offset)
