"""Picoseconds that each kernel takes for a sample, by the device's clock, and a snapshot's time.

The samples are on the device already, and each result is checked.
"""

import argparse
from collections import Counter
from unittest import mock

from gr_afterglow import Analyzer
from gr_afterglow.opencl.autotune.plan import choose_plan
from gr_afterglow.opencl.autotune.trial import NOMINAL_RATE, ResidentTrial, median_rate
from gr_afterglow.opencl.device import matching_devices
from gr_afterglow.opencl.ops.launch import Kernel
from gr_afterglow.results import reference


def profile(trial: ResidentTrial, pipeline, size: int) -> str:
    launches, launch = [], Kernel.__call__

    def noted(kernel, *sizes, **arguments):
        launches.append((kernel.name, launch(kernel, *sizes, **arguments)))
        return launches[-1][1]

    with mock.patch.object(Kernel, "__call__", noted):
        rate = trial.rate(size, pipeline, seconds=0.3)
    nanoseconds = Counter()
    for name, event in launches[:-1]:  # The last is the snapshot's.
        nanoseconds[name] += event.profile.end - event.profile.start
    samples = pipeline.accumulator.totals().spectra * size
    times = ", ".join(f"{name} {1e3 * ns / samples:.3g}" for name, ns in nanoseconds.items())
    return f"FFT {size:>5}: {rate / 1e9:.3g} GS/s; {times}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1024, 4096, 8192, 65536])
    device = matching_devices()[0]
    trial = ResidentTrial(device)
    print(device.name)
    for size in parser.parse_args().sizes:
        print(profile(trial, trial.build(size, choose_plan(device, size)), size))

    analyzer = Analyzer(NOMINAL_RATE, fft_size=65536, levels=256)
    analyzer.feed(reference.random_samples(2**22))
    snapshots_a_second = median_rate(lambda: bool(analyzer.snapshot()), seconds=1)
    print(f"a snapshot at FFT 65536 with 256 levels: {1e3 / snapshots_a_second:.0f} ms")


if __name__ == "__main__":
    main()
