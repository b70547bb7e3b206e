"""Zoom, the filter bank and large FFTs on samples that are on the device, beside the plain FFT.

With CuPy, a bare cuFFT runs too. Spectra do not overlap, and each result is checked.
"""

import importlib.util

import numpy as np

from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.opencl.autotune.plan import choose_plan
from gr_afterglow.opencl.autotune.trial import NOMINAL_RATE, PERIOD, ResidentTrial, median_rate
from gr_afterglow.opencl.device import matching_devices
from gr_afterglow.opencl.ops.batch import DeviceSamples
from gr_afterglow.opencl.ops.pipeline import Pipeline
from gr_afterglow.opencl.ops.stream import Zooming
from gr_afterglow.results import reference

SECONDS = 0.4
TONE_HZ, TONE_DB = NOMINAL_RATE / 8, 20 * np.log10(0.3)


def rate_of(device, trial, plan=None, **keywords):
    """Input samples a second."""
    settings = Settings(samp_rate=NOMINAL_RATE, overlap=0, **keywords)
    pipeline = Pipeline(device, settings, plan or choose_plan(device, settings.points))
    framing = settings.conversion.filters[0] if settings.zoom else settings
    windows, rounds = framing.spectra_in(trial.samples), 1 if device.type == "cpu" else 4

    def run():
        for _ in range(rounds):
            launcher, done = pipeline, 0
            if settings.zoom:
                pipeline.decimator.restart()
                launcher = Zooming(pipeline, settings, 0)
            while done < windows:
                count = launcher.batch_size(windows - done)
                launcher.launch(DeviceSamples.whole(trial.buffer, done * framing.hop), count, 0)
                done += count
        pipeline.queue.finish()
        return rounds * windows * framing.hop

    rate = median_rate(run, SECONDS)
    traces = pipeline.accumulator.traces()
    at = traces.mean_db.argmax()
    assert abs(settings.freq_hz[at] - TONE_HZ) < 1 and abs(traces.mean_db[at] - TONE_DB) < 0.02
    return rate


def cufft_rate(size, count):
    import cupy

    period = reference.random_samples(PERIOD)
    samples = cupy.tile(cupy.asarray(period), count // PERIOD)
    spectra = cupy.empty_like(samples)
    plan = cupy.cuda.cufft.Plan1d(size, cupy.cuda.cufft.CUFFT_C2C, count // size)

    def run():
        for _ in range(4):
            plan.fft(samples, spectra, cupy.cuda.cufft.CUFFT_FORWARD)
        cupy.cuda.Device().synchronize()
        return 4 * count

    rate = median_rate(run, SECONDS)
    np.testing.assert_allclose(spectra[-size:].get(), np.fft.fft(period[-size:]), 1e-5, 0.1)
    return rate


def main():
    device = matching_devices()[0]
    trial = ResidentTrial(device)
    print(device.name)
    plain = rate_of(device, trial)
    print(f"FFT 1024: {plain / 1e9:.3g} GS/s")
    for zoom in (16, 1000):
        rate = rate_of(device, trial, zoom_center=TONE_HZ, zoom_span=NOMINAL_RATE / zoom)
        print(f"zoom by {zoom}: {rate / 1e9:.3g} GS/s")
    rate = rate_of(device, trial, pfb_taps=4)
    print(f"4-tap filter bank: {rate / 1e9:.3g} GS/s, {rate / plain:.0%} of the plain FFT")
    for power in (18, 20):
        rate = rate_of(device, trial, fft_size=2**power)
        line = f"FFT 2^{power}: {rate / 1e9:.3g} GS/s"
        if device.vendor == "nvidia" and importlib.util.find_spec("cupy"):
            peer = cufft_rate(2**power, trial.samples)
            line += f", {rate / peer:.0%} of a bare cuFFT's {peer / 1e9:.3g}"
        print(line)


if __name__ == "__main__":
    main()
