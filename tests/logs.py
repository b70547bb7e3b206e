"""Logs to test with: made from given levels, or by the command."""

import subprocess
import sys
from contextlib import contextmanager

import numpy as np

from gr_afterglow.core.settings.logs import Logging
from gr_afterglow.log.gathering import Levels
from gr_afterglow.log.rows import Grid, Tuning
from gr_afterglow.log.writer import LogWriter
from gr_afterglow.results.signals import Signal
from support import environment, noise, tone

START = 1_767_225_600.0  # 2026-01-01T00:00Z
RATE, CENTER = 256e3, 100e6


def grid_of(bins=256, center=CENTER, unit="dBFS"):
    return Grid(Tuning(center, RATE, bins, unit, 2 * RATE / bins), 0.0)


@contextmanager
def writing(path, bins=256, said=None, patient=True, **settings):
    say = (said if said is not None else []).append
    writer = LogWriter(Logging(path=path, **settings), bins, say, patient)
    writer.open()
    writer.start("a test", 0)
    try:
        yield writer
    finally:
        writer.close()


def add_rows(writer, time, each, max_db, mean_db=None, grid=None):
    max_db = np.asarray(max_db, np.float32)
    mean_db = max_db - 6 if mean_db is None else np.asarray(mean_db, np.float32)
    times, seconds = time + each * np.arange(len(max_db)), np.full(len(max_db), each)
    grid = grid or grid_of(max_db.shape[1])
    writer.add_levels(Levels(grid, times, times + each, seconds, max_db, mean_db))


def signal_at(number, time, duration=0.1, hz=CENTER, ongoing=False):
    band = hz - 500, hz + 500, hz, 1000.0
    return Signal(0, time, duration, *band, -20.0, -18.0, 30.0, ongoing, False, number)


def folder_bytes(path):
    total = 0
    for file in path.rglob("*"):
        try:
            total += file.stat().st_blocks * 512 * file.is_file()
        except FileNotFoundError:
            continue
    return total


def band(seconds, bursts=((1.0, 0.05, 50e3, -20),), carrier_db=None):
    """Noise, with tones that are each (time, duration, offset in Hz, level)."""
    samples = noise(round(seconds * RATE), -50)
    if carrier_db is not None:
        samples += tone(len(samples), -0.25, carrier_db)
    for time, duration, hz, db in bursts:
        count = round(duration * RATE)
        samples[round(time * RATE) :][:count] += tone(count, hz / RATE, db)
    return samples


@contextmanager
def command(*arguments, awaits=None, **keywords):
    """As a process. It has said `awaits`, in its attribute `line`, when the block begins."""
    child = subprocess.Popen(
        [sys.executable, "-m", "gr_afterglow", *map(str, arguments)],
        env=environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        bufsize=0,
        **keywords,
    )
    with child:
        try:
            said = ""
            while awaits and awaits not in said:
                child.line = child.stderr.readline().decode()
                said += child.line
                assert child.line, said
            yield child
        finally:
            child.kill()
