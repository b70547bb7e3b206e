"""A bare cuFFT of the same batch, as the yardstick for the FFT. It needs CuPy and an NVIDIA GPU."""

import cupy
import numpy as np

from gr_afterglow.opencl.autotune.trial import PERIOD, median_rate, resident_samples
from gr_afterglow.opencl.device import matching_devices
from gr_afterglow.results.reference import random_samples
from gr_afterglow.verify.bench.suite import Suite

device = matching_devices("nvidia")[0]
count, period = resident_samples(device), random_samples(PERIOD)
samples = cupy.tile(cupy.asarray(period), count // PERIOD)
spectra = cupy.empty_like(samples)
plan = cupy.cuda.cufft.Plan1d(1024, cupy.cuda.cufft.CUFFT_C2C, count // 1024)


def run():
    for _ in range(4):
        plan.fft(samples, spectra, cupy.cuda.cufft.CUFFT_FORWARD)
    cupy.cuda.Device().synchronize()
    return 4 * count


rate = median_rate(run, 0.5)
np.testing.assert_allclose(spectra[-1024:].get(), np.fft.fft(period[-1024:]), atol=1e-3)
print(f"{device.name}: bare cuFFT, 1024 points, no window or statistics: {rate / 1e9:.0f} GS/s")
for figure in Suite(device, 0.5).run("kernels"):
    print(figure)
