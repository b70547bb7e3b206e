"""`afterglow survey` beside `analyze`, with more workers, and with more files.

`analyze` and each worker get the same number of cores. Times are of whole commands.
"""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

from process import afterglow, write_noise


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=8)
    parser.add_argument("--gib", type=int, default=2, help="of each file")
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 4])
    parser.add_argument("--cores", type=int, default=1, help="for each worker")
    parser.add_argument("--many", type=int, nargs="*", default=[100, 1000], help="small files")
    options = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))

    def room_for(workers):
        os.sched_setaffinity(0, cores[: workers * options.cores])

    threads = str(options.cores)
    os.environ.update(POCL_MAX_PTHREAD_COUNT=threads, POCL_CPU_MAX_CU_COUNT=threads)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def archive(count, size):
            """Hard links, which are separate recordings and share one place in the cache."""
            shutil.rmtree(folder / "in", ignore_errors=True)
            (folder / "in").mkdir()
            paths = [folder / f"in/take{n}_100M_20Msps.cf32" for n in range(count)]
            write_noise(paths[0], size)
            for path in paths[1:]:
                os.link(paths[0], path)
            return paths

        def survey(*flags):
            shutil.rmtree(folder / "out", ignore_errors=True)
            return afterglow("survey", folder / "in", "--out", folder / "out", *flags)

        archive(1, 2**23)
        survey()  # Builds the kernels.
        paths = archive(options.files, options.gib << 30)
        afterglow("analyze", paths[0])
        room_for(1)
        alone = afterglow("analyze", paths[0])[0] * len(paths)
        print(f"analyze, one file times {len(paths)}: {alone:.1f} s")
        for workers in options.workers:
            room_for(workers)
            seconds = survey("--workers", workers)[0]
            print(f"survey, {workers} workers: {seconds:.1f} s, {alone / seconds:.2f}x analyze")
        room_for(len(cores))
        for count in options.many:
            archive(count, 2**23)
            here, client = survey()[1], survey("--workers", 2)[1]
            print(
                f"{count} files: {here:.0f} MiB in one process; {client:.0f} MiB beside 2 workers"
            )


if __name__ == "__main__":
    main()
