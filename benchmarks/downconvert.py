"""`downconvert` by 100 in a flowgraph, in turns with GNU Radio's two translating filters.

Their taps are the fewest of a Kaiser window that give the same band edges and 100 dB. Each reads
the same cached file, and each result is checked.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
from gnuradio import afterglow, blocks, filter, gr
from scipy import signal

RATE, OFFSET, DECIMATION = 100e6, 12.5e6, 100
PERIOD, PERIODS, TURNS = 2**16, 2**10, 5
WANTED, ALIAS = 0.1, 0.8


def peer_taps():
    count, beta = signal.kaiserord(100, 0.2 / DECIMATION)
    return signal.firwin(count, 0.9 / DECIMATION, window=("kaiser", beta))


def write_tones(path):
    """One in the band, and a stronger one that would land in it."""
    turns = np.outer([PERIOD // 8 + 100, PERIOD // 8 + 500], np.arange(PERIOD) / PERIOD)
    period = [WANTED, ALIAS] @ np.exp(2j * np.pi * turns)
    np.tile(period.astype(np.complex64), PERIODS).tofile(path)


def rate_of(block, path):
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    graph.connect(blocks.file_source(8, str(path)), block, sink)
    began = time.perf_counter()
    graph.run()
    seconds = time.perf_counter() - began
    np.testing.assert_allclose(np.abs(sink.data()[-1000:]), WANTED, atol=1e-4)
    return PERIOD * PERIODS / seconds / 1e6


def main():
    taps = peer_taps()
    makers = {
        "downconvert": lambda: afterglow.downconvert(RATE, OFFSET, DECIMATION),
        "freq_xlating_fir_filter": lambda: filter.freq_xlating_fir_filter_ccf(
            DECIMATION, taps, OFFSET, RATE
        ),
        "freq_xlating_fft_filter": lambda: filter.freq_xlating_fft_filter_ccc(
            DECIMATION, taps, OFFSET, RATE
        ),
    }
    with tempfile.TemporaryDirectory() as folder:
        write_tones(path := Path(folder, "tones.cf32"))
        rates = [[rate_of(make(), path) for make in makers.values()] for _ in range(TURNS)]
    medians = np.median(rates, axis=0)
    for name, rate in zip(makers, medians, strict=True):
        print(f"{name}: {rate:.0f} MS/s; ours is {medians[0] / rate:.1f}x")


if __name__ == "__main__":
    main()
