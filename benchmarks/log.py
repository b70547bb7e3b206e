"""A simulated week at FFT 4096: the log's size, the writer's memory, and the time of queries.

The rows, densities and a burst of 1 ms come from real analysis of a few seconds at 2.4 MS/s. They
are then given to the log's writer over and over with the week's times, with a signal every second.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

import gr_afterglow as ga
from gr_afterglow.core.settings.logs import Logging
from gr_afterglow.log.gathering import Levels
from gr_afterglow.log.overview import InView, overview
from gr_afterglow.log.queries import reading
from gr_afterglow.log.rows import Grid, Row, pack_density
from gr_afterglow.log.writer import LogWriter

RATE, BINS, START, DAY, PERIOD = 2.4e6, 4096, 1_767_225_600.0, 86400, 16
BURST_BIN, BURST_AFTER = 3000, 3 * 3600 + 1.1


def analysed(has_burst):
    """One period, in frames of a quarter of a second."""
    count = round(PERIOD * RATE)
    samples = np.random.default_rng(0).standard_normal(2 * count, np.float32).view("c8") * 1e-3
    if has_burst:
        turns = (BURST_BIN - BINS // 2) / BINS * np.arange(round(RATE / 1000))
        samples[round(BURST_AFTER % PERIOD * RATE) :][: len(turns)] += 0.1 * np.exp(
            2j * np.pi * turns
        )
    frame = int(RATE / 4 / (BINS // 2))
    analyzer = ga.Analyzer(RATE, fft_size=BINS, spectra_per_frame=frame, outputs=("max", "mean"))
    analyzer.feed(samples)
    batches = analyzer.frames()
    most, mean = (np.concatenate([each[name] for each in batches])[:64] for name in ("max", "mean"))
    share = analyzer.snapshot().density.reshape(-1, 1024, 4).max(axis=2)
    return analyzer.settings, most, mean, pack_density(share.astype(np.float32))


def folder_mib(folder):
    return sum(file.stat().st_size for file in folder.glob("log.sqlite*")) / 2**20


def write(folder, days):
    quiet, loud = analysed(False), analysed(True)
    spectra, density = Grid.of_spectra(quiet[0]), Grid.of_density(quiet[0], 1024)
    log, largest, began = LogWriter(Logging(path=folder), BINS, print, True), 0, time.monotonic()
    log.open()
    log.start("a simulated week", 0)
    for at in range(0, days * DAY, PERIOD):
        _, most, mean, packed = loud if at <= BURST_AFTER < at + PERIOD else quiet
        times = START + at + np.arange(64) / 4
        log.add_levels(Levels(spectra, times, times + 0.25, np.full(64, 0.25), most, mean))
        log.add_density(Row(density, 3, START + at, START + at + PERIOD, PERIOD, packed))
        log.add_entries(
            ga.Signal(
                0, START + n, 0.1, -1e3, 1e3, 0.0, 2e3, -60.0, -60.0, 20.0, False, False, n + 1
            )
            for n in range(at, at + PERIOD)
        )
        largest = max(largest, folder_mib(folder))
        if (at + PERIOD) % DAY == 0:
            memory = int(Path("/proc/self/statm").read_text().split()[1]) / 256
            print(
                f"day {at // DAY + 1}: {largest:.0f} MiB on disk, {memory:.0f} in memory",
                flush=True,
            )
    log.close()
    print(f"{days * DAY / (time.monotonic() - began):.0f} x real time; burst {loud[1].max():.2f}")


def view(folder, start, end):
    with reading(folder) as log:
        band = -RATE / 2, RATE / 2
        overview(log, InView.of(log, (start, end), band), band, (500, 1200))


def read(folder):
    log, chance = ga.open_log(folder), np.random.default_rng(0)
    first, last = log.span
    whole = log.spectra()
    row, at = np.unravel_index(whole.max_db.argmax(), whole.max_db.shape)
    assert at == BURST_BIN and 0 <= START + BURST_AFTER - whole.time[row] < whole.duration[row]
    print(f"the burst is in row {row} of {len(whole.time)}, at {whole.max_db.max():.2f} dBFS")
    for age in (60, 3600, DAY, last - first - 60):
        kept = log.spectra(last - age, last - age + 1).duration[0]
        print(f"rows that are {age:.0f} s old are {kept:g} s long")
    lengths = np.geomspace(1, last - first, 150)
    ends = last - (last - first - lengths) * chance.uniform(0, 1, len(lengths)) ** 4
    for name, query in (("spectra", log.spectra), ("the page's view", lambda *s: view(folder, *s))):
        seconds = []
        for length, end in zip(lengths, ends, strict=True):
            began = time.perf_counter()
            query(end - length, end)
            seconds.append(time.perf_counter() - began)
        print(f"{name}, 150 spans: {np.median(seconds):.3f} s, and at most {max(seconds):.3f} s")
    print(f"losses: {log.losses}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=7)
    parser.add_argument(
        "--folder", type=Path, help="keep the log here; one that is there is only read"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.folder or Path(temporary)
        if not (folder / "log.sqlite").exists():
            write(folder, options.days)
        read(folder)
