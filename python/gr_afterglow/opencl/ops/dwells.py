"""Samples to spectra that stay on the device."""

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.opencl.device import Device, cl
from gr_afterglow.opencl.handles import Buffer, Queue

from .batch import DeviceSamples
from .launch import Scratch
from .parameters import CpuFft, GpuFft
from .spectrum import make_spectrum


class DwellSpectra:
    def __init__(
        self, device: Device, queue: Queue, settings: Settings, fft: GpuFft | CpuFft
    ) -> None:
        self._queue, self._settings = queue, settings
        self._spectrum = make_spectrum(device, queue, settings, fft, write_db=True)
        self._samples, self._db, self._part = (Scratch(device) for _ in range(3))

    def __call__(self, samples: Array) -> Buffer:
        """Every spectrum, in dB and ascending. It is good until the next call."""
        settings, most = self._settings, self._spectrum.max_spectra
        spectra, row = settings.spectra_in(len(samples)), 4 * settings.bins
        source, db = self._samples.at_least(samples.nbytes), self._db.at_least(spectra * row)
        cl.enqueue_copy(self._queue, source, samples)
        self._spectrum.write_db(DeviceSamples.whole(source), min(spectra, most), db)
        for first in range(most, spectra, most):
            count, part = min(spectra - first, most), self._part.at_least(most * row)
            self._spectrum.write_db(DeviceSamples.whole(source, first * settings.hop), count, part)
            # As a rectangle, since pyopencl's keyword for a plain offset differs between versions.
            places = {"src_origin": (0, 0), "dst_origin": (0, first), "region": (row, count)}
            cl.enqueue_copy(self._queue, db, part, src_pitches=(row,), dst_pitches=(row,), **places)
        return db
