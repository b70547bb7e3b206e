"""A log of format version 1, as version 0.2.0 wrote it. Never write it again."""

import shutil
import sqlite3
import zlib
from contextlib import closing

import numpy as np
import pytest

import gr_afterglow as ga
from logs import CENTER, START, add_rows, writing
from support import ROOT


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(ROOT / "tests/log_format_1", tmp_path / "log")


def test_it_opens_whole_and_is_continued(stored):
    with writing(stored, 64) as more:
        add_rows(more, START + 1e6, 1, np.full((3, 64), -70))
    log = ga.open_log(stored)
    rows, density = log.spectra(end=START + 60), log.density()
    assert rows.duration.sum() == pytest.approx(3, abs=0.01) and len(log.tunings()) == 2
    assert rows.max_db[:, 44].max() == pytest.approx(-20, abs=0.2) and rows.freq_hz[44] == 100.048e6
    assert density.density.sum(axis=0) == pytest.approx(1, abs=0.02)
    assert [(gap.time - START, gap.duration) for gap in log.gaps()] == [(2, 18)]
    for (entry,) in (log.signals(), log.events()):
        assert entry.time == pytest.approx(START + 1, abs=1e-3) and entry.freq_low > CENTER
        with ga.open_recording(entry.capture) as capture:
            assert abs(capture.read_complex()).max() > 0.09


def test_the_manual_is_enough_to_read_it(stored):
    query = (
        "SELECT data, base_db, seconds FROM rows JOIN levels USING (id) "
        "JOIN grids ON grid = grids.id WHERE kind = ? AND is_finest ORDER BY time"
    )
    with closing(sqlite3.connect(stored / "log.sqlite")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
        spectra, densities = (
            database.execute(query, [k]).fetchall() for k in ("spectra", "density")
        )
    levels = np.array([np.frombuffer(data, "<i2") / 100 + base for data, base, _ in spectra])
    rows = ga.open_log(stored).spectra()
    assert levels == pytest.approx(np.hstack([rows.max_db, rows.mean_db]), abs=1e-4)
    steps = np.frombuffer(zlib.decompress(densities[0][0]), "<u2").reshape(16, 64)
    first = ga.open_log(stored).density(START, START + 1).density
    assert np.where(steps, 2 ** (steps / 32 - 64), 0) == pytest.approx(first)
