"""10^12 samples through one analyzer, with exact counts and flat memory. It needs a fast GPU.

At FFT 64 that is 1.6e10 spectra, and a steady tone puts every one of them in one cell.
"""

import argparse
import resource
import sys
import time

import numpy as np

from gr_afterglow import Analyzer
from gr_afterglow.results.reference import random_samples

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--samples", type=float, default=1e12)
options = parser.parse_args()

analyzer = Analyzer(1e9, input_type="sc8", fft_size=64, overlap=0, levels=6, ref_level=5)
block = analyzer.input_buffer(2**27)
block[:] = np.tile(random_samples(2**20, "sc8"), (128, 1))
analyzer.feed(block)
once, began, memory = analyzer.snapshot(), time.monotonic(), []
rounds = int(np.ceil(options.samples / len(block)))
for _ in range(rounds - 1):
    analyzer.feed(block)
    memory.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
totals, early = analyzer.snapshot(), memory[len(memory) // 10]

checks = {
    "counts are exact": np.array_equal(totals.counts, once.counts * rounds),
    "every spectrum is counted": totals.spectra * 64 == analyzer.samples,
    "one cell has passed 2^32": totals.counts.max() > 2**32,
    "the mean has not drifted": abs(totals.mean_db - once.mean_db).max() < 0.001,
    "memory is flat": memory[-1] - early < 16,
}
print(
    f"{analyzer.samples:.4g} samples in {time.monotonic() - began:.0f} s on {analyzer.device.name}"
)
print(f"fullest cell {totals.counts.max():,}; memory {early:.0f} to {memory[-1]:.0f} MiB")
for name, held in checks.items():
    print("pass" if held else "FAIL", name)
sys.exit(not all(checks.values()))
