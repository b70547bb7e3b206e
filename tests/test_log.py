"""The log's store: its rows against float64 numpy, its budget, and disks that fail."""

import csv
import resource
import shutil
import sqlite3
import threading
from collections import namedtuple
from contextlib import closing

import numpy as np
import pytest

import gr_afterglow as ga
from gr_afterglow.log import store, writer
from logs import CENTER, START, add_rows, folder_bytes, grid_of, signal_at, writing

MIB = 2**20


def random_levels(rows, bins=256, seed=0):
    return np.random.default_rng(seed).uniform(-120, -60, (rows, bins)).astype(np.float32)


def check_rows(found, times, most, mean):
    """Each frame is in exactly one row, which has the max, and the mean of power."""
    firsts = times.searchsorted(found.time - 1e-4)
    ends = times.searchsorted(found.time + found.duration - 1e-4)
    assert (firsts[1:] == ends[:-1]).all()
    for row, own in enumerate(map(slice, firsts, ends)):
        power = (10 ** (mean[own].astype(np.float64) / 10)).mean(axis=0)
        assert abs(found.max_db[row] - most[own].max(axis=0)).max() < 0.0051
        assert abs(found.mean_db[row] - 10 * np.log10(power)).max() < 0.03
    return firsts[0], ends[-1]


def until(condition):
    for _ in range(3000):
        if condition():
            return
        threading.Event().wait(0.01)
    raise AssertionError("it did not happen")


@pytest.mark.parametrize("rows", [1, 2, 7, 100, 1000, 10_000])
def test_every_scale_covers_all_that_was_logged(tmp_path, rows):
    most, mean, each = random_levels(9000), random_levels(9000, seed=1), 0.1
    for part in range(3):  # A restart in the midst of every coarse row.
        own = slice(3000 * part, 3000 * part + 3000)
        with writing(tmp_path) as log:
            add_rows(log, START + 7.01 + own.start * each, each, most[own], mean[own])
    times, log = START + 7.01 + each * np.arange(9000), ga.open_log(tmp_path)
    found = log.spectra(rows=rows)
    assert min(rows, 3600) / 5 < len(found.time) <= rows
    assert check_rows(found, times, most, mean) == (0, 9000)
    assert np.array_equal(found.freq_hz, CENTER + 1000 * np.arange(-128, 128))
    first, end = check_rows(log.spectra(START + 300, START + 400, rows), times, most, mean)
    assert times[first] <= START + 300 and times[end - 1] + each >= START + 400
    assert log.span == pytest.approx((times[0], times[-1] + each), abs=1e-4)


def test_within_the_budget_fine_rows_go_first_and_a_burst_stays(tmp_path):
    most, each, largest = random_levels(60_000), 0.25, 0
    most[1234, 77] = -3.21
    with writing(tmp_path, disk_budget=4 * MIB) as log:
        for at in range(0, len(most), 500):
            add_rows(log, START + at * each, each, most[at : at + 500])
            largest = max(largest, folder_bytes(tmp_path))
    assert 2.5 * MIB < largest <= 4 * MIB
    log, times = ga.open_log(tmp_path), START + each * np.arange(len(most))
    finest = log.spectra(rows=10**6)
    assert check_rows(finest, times, most, most - 6) == (0, len(most))
    assert finest.duration[-1] == each and finest.duration[0] >= 64 * each
    assert (np.diff(finest.duration) <= 0).all()
    for rows in (1, 10, 1000):
        assert log.spectra(rows=rows).max_db[:, 77].max() == pytest.approx(-3.21)
    assert log.losses == {}


def test_the_budget_is_kept_by_the_log_and_a_smaller_one_thins_it(tmp_path):
    with writing(tmp_path, disk_budget=64 * MIB) as log:
        add_rows(log, START, 0.25, random_levels(20_000))
    with writing(tmp_path) as log:
        assert log.budget == 64 * MIB
    assert folder_bytes(tmp_path) > 20 * MIB
    with writing(tmp_path, said=(said := []), disk_budget=4 * MIB):
        pass
    assert folder_bytes(tmp_path) <= 4 * MIB and "thinned" in said[0]
    assert ga.open_log(tmp_path).spectra().duration.sum() == 5000


def test_a_flood_of_signals_loses_the_oldest_and_is_counted(tmp_path):
    with writing(tmp_path, said=(said := []), disk_budget=4 * MIB) as log:
        add_rows(log, START, 0.25, random_levels(4000))
        log.add_entries(signal_at(n, START + n / 50) for n in range(1, 50_001))
    log = ga.open_log(tmp_path)
    numbers = [each.number for each in log.signals()]
    assert 2000 < len(numbers) < 50_000 and numbers == list(range(numbers[0], 50_001))
    assert log.losses == {"expired_signals": numbers[0] - 1} and "oldest signals" in said[0]
    assert log.spectra().duration.sum() == 1000 and folder_bytes(tmp_path) <= 4 * MIB


def test_more_tunings_than_the_budget_holds_lose_the_oldest(tmp_path):
    with writing(tmp_path, disk_budget=4 * MIB) as log:
        for n in range(4000):
            add_rows(log, START + n, 1, random_levels(1), grid=grid_of(center=CENTER + 1e4 * n))
    log = ga.open_log(tmp_path)
    centers = [each.center_freq for each in log.tunings()]
    assert centers == [CENTER + 1e4 * n for n in range(3999, 3999 - len(centers), -1)]
    assert log.losses == {"expired_spectra": 4000 - len(centers)} and len(centers) > 500
    assert folder_bytes(tmp_path) <= 4 * MIB


def test_tunings_stay_apart_and_leaving_one_out_is_said(tmp_path):
    other = grid_of(center=200e6)
    with writing(tmp_path) as log:
        add_rows(log, START, 0.25, np.full((400, 256), -70))
        add_rows(log, START + 100, 0.25, np.full((400, 256), -30), grid=other)
        add_rows(log, START + 200, 0.25, np.full((400, 256), -71), grid=grid_of(center=CENTER + 9))
    log = ga.open_log(tmp_path)
    with pytest.warns(ga.AfterglowWarning, match="2 tunings.*100 MHz"):
        assert set(log.spectra().max_db.ravel()) == {-70, -71}
    assert log.tunings(START + 110, START + 190) == [other.tuning]
    assert set(log.spectra(START + 110, START + 190).max_db.ravel()) == {-30}
    assert log.spectra(tuning=other.tuning).duration.sum() == 100
    assert log.spectra(0, 1).max_db.size == 0 and log.tunings(START + 400) == []


def test_slow_sweeps_unseen_bins_and_a_clock_that_goes_back(tmp_path):
    most = np.full((50, 256), -80.0)
    most[:, 3], most[1:, 4] = np.nan, np.nan
    with writing(tmp_path) as log:
        add_rows(log, START + 10_000, 100, most)
        add_rows(log, START, 100, most + 10)
    log = ga.open_log(tmp_path)
    assert log.spectra(START + 10_190, START + 10_191).time.tolist() == [START + 10_100]
    whole = log.spectra(rows=1)
    assert np.isnan(whole.max_db[0, 3]) and np.isnan(whole.mean_db[0, 3])
    assert whole.max_db[0, 4:6].tolist() == [-70, -70]
    assert whole.mean_db[0, 5] == pytest.approx(-76 + 10 * np.log10(0.55), abs=0.02)
    assert -86 < whole.mean_db[0, 4] < -76
    assert (np.diff(log.spectra().time) > 0).all() and len(log.spectra().time) == 100


def test_every_moment_of_sweeps_of_uneven_length_is_found(tmp_path):
    lengths = np.random.default_rng(0).uniform(3, 5, 200)
    with writing(tmp_path) as log:
        for time, length in zip(lengths.cumsum() - lengths, lengths, strict=True):
            add_rows(log, START + time, length, random_levels(1))
    log = ga.open_log(tmp_path)
    assert all(len(log.spectra(t, t + 0.01).time) for t in START + np.arange(0.1, 790, 0.7))


def test_signals_are_found_by_time_and_band(tmp_path):
    with writing(tmp_path) as log:
        log.add_entries([signal_at(1, START, 1, ongoing=True), signal_at(2, START + 50, hz=101e6)])
        log.add_entries([signal_at(1, START, 5000)])
    with writing(tmp_path) as log:
        log.add_entries(signal_at(n, START + 6000 + n) for n in range(1, 12_001))
    log = ga.open_log(tmp_path)
    assert log.signals(START + 40, START + 60) == [
        ga.open_log(tmp_path).signals()[0],
        *log.signals(freq_low=100.9e6),
    ]
    (long,) = log.signals(START + 1000, START + 1001)
    assert (long.duration, long.ongoing, long.capture) == (5000, False, None)
    assert [each.number for each in log.signals()] == list(range(1, 12_003))
    assert log.signals(freq_high=99e6) == [] and log.signals(START + 5001, START + 6000) == []
    log.save_csv(tmp_path / "s.csv", "signals", end=START + 100)
    lines = list(csv.DictReader((tmp_path / "s.csv").read_text().splitlines()))
    assert [each["utc"][:19] for each in lines] == ["2026-01-01T00:00:50", "2026-01-01T00:00:00"]


@pytest.fixture
def stalled(monkeypatch):
    """The disk answers only while this is set."""
    answers, write = threading.Event(), store.Store.write
    monkeypatch.setattr(store.Store, "write", lambda *given: answers.wait() and write(*given))
    monkeypatch.setattr(writer, "_QUEUE_BYTES", MIB)
    yield answers
    answers.set()


def test_a_stalled_disk_costs_detail_and_no_burst(tmp_path, stalled):
    most = random_levels(40_000)
    most[39_000, 5] = -1
    with writing(tmp_path, said=(said := []), patient=False) as log:
        for at in range(0, len(most), 100):
            add_rows(log, START + at / 4, 0.25, most[at : at + 100])
        stalled.set()
    log = ga.open_log(tmp_path)
    found = log.spectra(rows=10**6)
    assert check_rows(found, START + np.arange(len(most)) / 4, most, most - 6) == (0, len(most))
    assert log.losses == {"coarse_rows": pytest.approx((found.duration > 0.25).sum(), abs=3)}
    assert len(found.time) < 1024 and "does not keep up" in said[0]


def test_what_a_stalled_disk_loses_is_counted_and_marked(tmp_path, stalled, monkeypatch):
    monkeypatch.setattr(writer, "_QUEUE_ENTRIES", 10)
    with writing(tmp_path, said=(said := []), patient=False) as log:
        for n in range(1500):  # Rows of different tunings cannot merge.
            add_rows(log, START + n, 1, random_levels(1), grid=grid_of(center=1e4 * n))
        log.add_entries(signal_at(n, START) for n in range(1, 26))
        stalled.set()
    log = ga.open_log(tmp_path)
    assert log.losses["lost_spectra"] == 1500 - len(log.tunings()) > 0
    assert (log.losses["lost_signals"], len(log.signals())) == (15, 10)
    assert [(gap.cause, gap.time + gap.duration) for gap in log.gaps()] == [
        ("unwritten", START + 1500)
    ]
    assert any("losing signals" in text for text in said)


def test_a_disk_that_is_full_for_a_while_loses_nothing(tmp_path):
    most, limits = random_levels(8000), resource.getrlimit(resource.RLIMIT_FSIZE)
    with writing(tmp_path, said=(said := []), patient=False) as log:
        resource.setrlimit(resource.RLIMIT_FSIZE, (MIB, limits[1]))
        try:
            add_rows(log, START, 0.25, most)
            until(lambda: log.trouble)
            with pytest.raises(ga.InputError, match="another program"), writing(tmp_path):
                pass
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        until(lambda: not log.trouble)
    assert "cannot write the log" in said[0] and "written again" in said[-1]
    found = ga.open_log(tmp_path).spectra()
    assert check_rows(found, START + np.arange(8000) / 4, most, most - 6) == (0, 8000)


def test_a_nearly_full_disk_is_a_smaller_budget(tmp_path, monkeypatch):
    def usage(_):
        return namedtuple("usage", "free")(store.LEAST_FREE + 40 * MIB - folder_bytes(tmp_path))

    monkeypatch.setattr(shutil, "disk_usage", usage)
    with writing(tmp_path, said=(said := [])) as log:
        for at in range(0, 50_000, 1000):
            add_rows(log, START + at / 4, 0.25, random_levels(1000))
    assert folder_bytes(tmp_path) < 40 * MIB and "nearly full" in said[0]
    assert ga.open_log(tmp_path).spectra().duration.sum() == 12_500


def test_a_reader_that_never_lets_go_cannot_break_the_budget(tmp_path):
    with writing(tmp_path, disk_budget=8 * MIB, patient=False) as log:
        with closing(sqlite3.connect(tmp_path / "log.sqlite", isolation_level=None)) as other:
            other.executescript("BEGIN; SELECT count(*) FROM rows")
            add_rows(log, START, 0.25, random_levels(12_000))
            until(lambda: "keeps a query open" in log.trouble)
            assert folder_bytes(tmp_path) <= 8 * MIB
        until(lambda: not log.trouble)
    assert ga.open_log(tmp_path).spectra().duration.sum() == 3000


def test_a_log_that_is_deleted_while_it_is_written_begins_anew(tmp_path):
    with writing(tmp_path / "log", said=(said := []), patient=False) as log:
        add_rows(log, START, 0.25, random_levels(8))
        until(lambda: ga.open_log(tmp_path / "log").spectra().duration.sum() == 2)
        shutil.rmtree(tmp_path / "log")
        add_rows(log, START + 2, 0.25, random_levels(4))
        until(lambda: len(said) == 2)
    assert ga.open_log(tmp_path / "log").span == (START + 2, START + 3)


def test_refusals(tmp_path):
    with pytest.raises(ga.InputError, match=r"not a log: it has no log\.sqlite"):
        ga.open_log(tmp_path)
    with (
        writing(tmp_path),
        pytest.raises(ga.InputError, match="another program"),
        writing(tmp_path),
    ):
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["log.sqlite"]
    log = ga.open_log(tmp_path / "log.sqlite")
    assert (log.span, log.density(), log.signals(), len(log.spectra().time)) == (None, None, [], 0)
    for wrong in ({"rows": 0}, {"start": "noon"}, {"start": 2, "end": 1}, {"tuning": 1}):
        with pytest.raises(ga.SettingsError, match=next(iter(wrong))):
            log.spectra(**wrong)
    with pytest.raises(ga.SettingsError, match="at least 134,217,728"):
        writing(tmp_path, bins=65536, disk_budget=1e7).__enter__()
    with writing(tmp_path) as more:
        add_rows(more, START, 0.25, random_levels(2))
    with closing(sqlite3.connect(tmp_path / "log.sqlite", isolation_level=None)) as database:
        for damage in ("UPDATE levels SET data = x'00'", "DELETE FROM levels", "DELETE FROM grids"):
            database.execute(damage)
            with pytest.raises(ga.InputError, match=r"cannot read the log .* (damaged|missing)"):
                log.spectra()
        database.execute("PRAGMA user_version = 2")
    for use in (ga.open_log, lambda path: writing(path).__enter__()):
        with pytest.raises(ga.InputError, match="format version 2"):
            use(tmp_path)
    (tmp_path / "log.sqlite").write_bytes(b"someone's notes" * 100)
    for use in (ga.open_log, lambda path: writing(path).__enter__()):
        with pytest.raises(ga.InputError, match="not a database"):
            use(tmp_path)
    assert (tmp_path / "log.sqlite").read_bytes() == b"someone's notes" * 100
