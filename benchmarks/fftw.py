"""`Analyzer.feed` on the CPU, in turns with the same statistics in C on FFTW.

It needs a C compiler and FFTW's headers (gcc and libfftw3-dev). Both results are checked.
"""

import argparse
import ctypes
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from gr_afterglow import Settings
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.engine.analyzer_engine import AnalyzerEngine
from gr_afterglow.opencl.autotune.trial import NOMINAL_RATE, PERIOD, require_right
from gr_afterglow.results import reference
from gr_afterglow.results.frames import Totals

PERIODS_A_TURN = 64
# Idle OpenMP threads would spin through our turn.
os.environ["OMP_WAIT_POLICY"] = "passive"


def compile_peer(folder: Path) -> ctypes.CDLL:
    source, library = Path(__file__).with_name("fftw_peer.c"), folder / "peer.so"
    flags = ["-O3", "-march=native", "-ffast-math", "-fopenmp", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, source, "-lfftw3f", "-lm", "-o", library], check=True)
    return ctypes.CDLL(str(library))


class Peer:
    def __init__(self, library: ctypes.CDLL, settings: Settings) -> None:
        self._library, self._settings, self._spectra = library, settings, 0
        taps = settings.taps.astype(np.float32)
        taps[1::2] *= -1  # Puts the centre frequency in the middle.
        library.peer_new.restype = ctypes.c_void_p
        self._peer = ctypes.c_void_p(library.peer_new(settings.fft_size, taps.ctypes))

    def feed(self, samples: np.ndarray) -> None:
        spectra = len(samples) // self._settings.fft_size
        self._library.peer_feed(self._peer, samples.ctypes, spectra)
        self._spectra += spectra

    def totals(self) -> Totals:
        size = self._settings.fft_size
        traces, counts = np.zeros((3, size)), np.zeros((self._settings.levels, size), np.int64)
        self._library.peer_read(self._peer, traces.ctypes, counts.ctypes)
        high, low, mean = 10 * np.log10(traces / [[1], [1], [self._spectra]])
        return Totals(self._spectra, 0, high, low, mean, mean, high, counts, counts)


def compare(library: ctypes.CDLL, size: int, turns: int) -> None:
    period = reference.random_samples(PERIOD)
    samples = np.tile(period, PERIODS_A_TURN)
    ours = AnalyzerEngine(
        Settings(samp_rate=NOMINAL_RATE, fft_size=size, overlap=0), Placement(device="cpu")
    )
    peer, db = Peer(library, ours.settings), reference.spectra_db(period, ours.settings)

    def our_turn(samples: np.ndarray) -> None:
        ours.feed(samples)
        ours.pipeline.queue.finish()  # The peer's results are not read out in its time either.

    def rate_of(turn) -> float:
        began = time.perf_counter()
        turn(samples)
        return len(samples) / (time.perf_counter() - began) / 1e6

    # The peer sums in plain float32, so it is checked before that has drifted.
    peer.feed(period)
    require_right(peer.totals(), db, ours.settings, 1)
    rates = np.array([(rate_of(our_turn), rate_of(peer.feed)) for _ in range(turns + 1)])[1:]
    require_right(ours.snapshot(), db, ours.settings, ours.samples // PERIOD)
    (rate, theirs), ratio = np.median(rates, axis=0), np.median(rates[:, 0] / rates[:, 1])
    print(f"FFT {size:>5}: {rate:4.0f} MS/s, {ratio:.2f}x C and FFTW ({theirs:.0f} MS/s)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1024, 8192, 65536])
    parser.add_argument("--turns", type=int, default=15)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        library = compile_peer(Path(folder))
        for size in options.sizes:
            compare(library, size, options.turns)


if __name__ == "__main__":
    main()
