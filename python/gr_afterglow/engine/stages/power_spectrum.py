"""PowerSpectrum."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import TUNING, Settings, spectrum_settings
from gr_afterglow.engine.stream_engine import SampleEngine
from gr_afterglow.opencl.autotune.plan import fft_plans
from gr_afterglow.opencl.device import Device, DeviceSpec, device_errors, on_best_device
from gr_afterglow.opencl.known_answers.policy import first_sound, require
from gr_afterglow.opencl.known_answers.spectra import fault_in_spectra
from gr_afterglow.opencl.ops.batch import Source
from gr_afterglow.opencl.ops.launch import Scratch, upload
from gr_afterglow.opencl.ops.parameters import CpuFft, GpuFft
from gr_afterglow.opencl.ops.readback import Readback
from gr_afterglow.opencl.ops.spectrum import Spectrum, built_in, make_spectrum

_BATCH_POINTS = 2**22


class PowerSpectrum(SampleEngine):
    """Samples to every spectrum, in dB. A bad spectrum is NaN throughout.

    It takes `device`, `shape` and the settings of `Analyzer`, less those of the display stage.
    Calls continue one stream: a spectrum may span two of them.
    """

    def __init__(
        self,
        samp_rate: float,
        *,
        device: DeviceSpec = None,
        shape: str | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(spectrum_settings(Settings(samp_rate=samp_rate, levels=1), settings))
        self._shape = shape
        on_best_device(device, self._start_on)

    def _start_on(self, device: Device) -> None:
        super()._start_on(device)
        self._queue, self._db = device.queue(), Scratch(device)
        self._readback: Readback[tuple[Array, Array]] = Readback(device, self._queue)
        self._spectrum = self._build(self._settings)

    def _build(self, settings: Settings) -> Spectrum:
        device = self.device

        def build(fft: GpuFft | CpuFft) -> Spectrum:
            subject = "spectra", built_in(settings), fft
            require(device, subject, partial(fault_in_spectra, device, settings, fft))
            spectrum = make_spectrum(device, self._queue, settings, fft, write_db=True)
            silence = upload(device, np.zeros(settings.fft_size, np.complex64))
            spectrum.write_db(Source(silence, 0, silence), 1, self._db.at_least(silence.size))
            self._queue.finish()
            return spectrum

        return first_sound(device, fft_plans(device, settings.fft_size, self._shape), build)

    def __call__(self, samples: ArrayLike) -> Array:
        """The spectra that these samples complete, as (spectra, fft_size)."""
        with self._lock:
            self.feed(samples)
            batches = [db for db, _ in self._take(wait=True)]
            return np.concatenate([np.empty((0, self._settings.fft_size), np.float32), *batches])

    def _take(self, wait: bool) -> list[tuple[Array, Array]]:
        """Batches of spectra, each with where the spectrum after each would begin."""
        with self._working():
            self._process()
            return self._readback.take(wait)

    def configure(self, **changes: Any) -> None:
        with self._lock:
            settings = self._changed(changes)
            spectrum_settings(settings, changes)
            spectrum = self._spectrum
            if built_in(settings) != built_in(self._settings):
                with device_errors(f"cannot change settings on {self.device.name}"):
                    spectrum = self._build(settings)
            with self._working():
                self._process()
                if settings.differences(self._settings) & TUNING:
                    self.mark_gap()
                spectrum.adopt(settings)
                self._spectrum = spectrum
                self._adopt(settings)

    def _process(self, samples: Array | None = None) -> None:
        size, hop = self._settings.fft_size, self._settings.hop
        most = min(self._spectrum.max_spectra, _BATCH_POINTS // size)

        def launch(source: Source, spectra: int, start: int) -> Any:
            db = self._db.at_least(4 * spectra * size)
            samples_read = self._spectrum.write_db(source, spectra, db)
            ends = start + hop * np.arange(1, spectra + 1)
            self._readback.start(
                db, 4 * spectra * size, lambda raw: (raw.view("f4").reshape(-1, size).copy(), ends)
            )
            self._queue.flush()
            return samples_read

        self._stream.process(samples, self._settings, self._queue, lambda n: min(n, most), launch)
