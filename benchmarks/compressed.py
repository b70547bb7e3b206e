"""Time and memory on compressed recordings of two sizes, beside decompressing alone."""

import argparse
import gzip
import lzma
import shutil
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from process import afterglow

from gr_afterglow import AfterglowWarning, open_recording

PART = 2**24
CODECS = {
    "gz": (partial(gzip.compress, compresslevel=1), gzip.open),
    "xz": (partial(lzma.compress, preset=0), lzma.open),
}


def one_pass(path, opener):
    began = time.perf_counter()
    with opener(path) as file:
        while file.read(2**20):
            pass
    return time.perf_counter() - began


def seeking(path, seeks=100):
    """As `view` does it, when its slider is dragged about."""
    began = time.perf_counter()
    with warnings.catch_warnings(), open_recording(path) as recording:
        warnings.simplefilter("ignore", AfterglowWarning)
        for start in np.random.default_rng(0).integers(recording.samples, size=seeks):
            recording.read(int(start), 2**16)
    return time.perf_counter() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mib", type=int, nargs="+", default=[128, 1280], help="unpacked sizes")
    parser.add_argument("--codecs", nargs="+", choices=CODECS, default=list(CODECS))
    options = parser.parse_args()
    noise = np.random.default_rng(0).normal(127.5, 4, PART).astype(np.uint8).tobytes()
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "out"
        afterglow("analyze", "--demo", "--duration", 0.1)
        for suffix in options.codecs:
            compress, opener = CODECS[suffix]
            path, part = Path(folder) / f"noise_100M_2Msps.cu8.{suffix}", compress(noise)
            for mib in options.mib:
                with path.open("wb") as file:
                    file.writelines([part] * ((mib << 20) // PART))
                print(f"{suffix}, {mib} MiB: decompressing once {one_pass(path, opener):.1f} s")
                print("  analyze {:.1f} s, {:.0f} MiB".format(*afterglow("analyze", path)))
                survey = afterglow("survey", path, "--out", out, "--piece", "8M")
                print("  survey in pieces of 8M {:.1f} s, {:.0f} MiB".format(*survey))
                shutil.rmtree(out)
                print(f"  opening, and 100 seeks {seeking(path):.1f} s", flush=True)


if __name__ == "__main__":
    main()
