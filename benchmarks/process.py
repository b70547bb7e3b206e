"""The command as a whole process: start-up, the rate of `analyze`, and its memory."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gr_afterglow.opencl.autotune.trial import PERIOD
from gr_afterglow.results.reference import random_samples


def write_noise(path, size):
    period = random_samples(PERIOD)
    with open(path, "ab") as file:
        for _ in range((size - file.tell()) // period.nbytes):
            file.write(period.data)


def afterglow(*arguments, **keywords):
    """Seconds taken, and the most memory of its own that it held: mapped files do not count."""
    command, most = [sys.executable, "-m", "gr_afterglow", *map(str, arguments)], 0
    began = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **keywords
    ) as child:
        while child.poll() is None:
            status = dict(
                line.split(":", 1)
                for line in Path(f"/proc/{child.pid}/status").read_text().splitlines()
            )
            most = max(
                most, sum(int(status.get(key, "0").split()[0]) for key in ("RssAnon", "RssShmem"))
            )
            time.sleep(0.01)
    if child.returncode:
        sys.exit(f"{' '.join(command)} failed")
    return time.perf_counter() - began, most / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gib", type=int, nargs="+", default=[1, 10], help="file sizes, ascending")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "noise_100Msps.cf32"
        write_noise(path, 2**23)
        for start in ("first", "second"):
            print(f"{start} start, 8 MiB: {afterglow('analyze', path)[0]:.2f} s")
        for gib in options.gib:
            write_noise(path, gib << 30)
            afterglow("analyze", path, "--overlap", 0)  # Brings the file into the cache.
            for name, flags in (("the defaults", ()), ("overlap 0", ("--overlap", 0))):
                seconds, memory = afterglow("analyze", path, *flags)
                rate = (gib << 30) / seconds / 1e9
                print(f"{gib} GiB, {name}: {seconds:.2f} s, {rate:.2f} GB/s, {memory:.0f} MiB")


if __name__ == "__main__":
    main()
