"""A sweep of 6 GHz, with a source of 20 MS/s that retunes at once: its speed, and its memory.

Beside it is numpy doing the FFTs of the same dwells, and nothing else.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from gr_afterglow import Sweep

RATE, DWELL, SPAN, CROP = 20e6, 8192, 6e9, 0.25


def resident_mib():
    return int(Path("/proc/self/statm").read_text().split()[1]) / 256


def numpy_rate(dwells):
    began = time.perf_counter()
    for dwell in dwells:
        windows = np.lib.stride_tricks.sliding_window_view(dwell, 1024)[::512]
        (abs(np.fft.fft(windows * np.hanning(1024))) ** 2).mean(axis=0)
    return len(dwells) / (time.perf_counter() - began)


def main(sweeps):
    parts = np.random.default_rng(0).normal(0, 0.01, (509, 2 * DWELL)).astype(np.float32)
    dwells, commands = parts.view(np.complex64), [0]

    def tune(hz):
        commands[0] += 1

    sweep = Sweep(RATE, 1e6, 1e6 + SPAN, tune=tune, dwell=DWELL / RATE, settle=0, crop=CROP)
    seconds, memory = [], []
    assert sweep.needs() == DWELL
    for number in range(sweeps):
        began = time.perf_counter()
        while sweep.sweeps == number:
            sweep.feed(dwells[commands[0] % len(dwells)])
        seconds.append(time.perf_counter() - began)
        memory.append(resident_mib())
    tunings, each = len(sweep.tunings), np.median(seconds)
    assert commands[0] == sweeps * tunings + 1
    assert (sweep.snapshot().counts.sum(axis=0) == 15 * sweeps).all()
    print(
        f"{sweep.device.name}: {tunings / each:.0f} tunings a second, "
        f"{SPAN / each / 1e9:.0f} GHz/s "
        f"({tunings} tunings, {sweep.settings.bins} bins); numpy: {numpy_rate(dwells):.0f}\n"
        f"memory after {sweeps // 10} sweeps: {memory[sweeps // 10]:.0f} MiB; "
        f"after {sweeps}: {memory[-1]:.0f} MiB"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sweeps", type=int, default=1000)
    main(parser.parse_args().sweeps)
