"""`afterglow monitor` and `afterglow export`."""

import csv
import json
import random
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

import gr_afterglow as ga
from logs import CENTER, RATE, START, band, command, folder_bytes
from radios import FM_BAND, RtlTcp, check_band
from support import plain_spectra, write_sigmf

PIPED = "monitor", "-", "--format", "cf32", "--rate", RATE, "--center", CENTER


def dated(stem, samples, *later):
    first = {"sample_start": 0, "frequency": CENTER, "datetime": "2026-01-01T00:00:00Z"}
    write_sigmf(stem, samples, captures=[first, *later], sample_rate=RATE)
    return stem.with_suffix(".sigmf-meta")


def feed(child, samples):
    """At their true rate."""
    began, step = time.monotonic(), round(RATE / 20)
    for at in range(0, len(samples), step):
        time.sleep(max(began + at / RATE - time.monotonic(), 0))
        child.stdin.write(samples[at : at + step].tobytes())


def test_a_recording_gives_its_rows_density_signals_events_and_captures(cli, tmp_path):
    samples = band(20, [(1.0, 0.05, 50e3, -20), (17.3, 0.001, -100e3, -10)], carrier_db=-40)
    done = cli("monitor", dated(tmp_path / "a", samples), "--out", tmp_path / "log", "--mask", -30)
    assert done.status == 0 and "logged 2026-01-01T00:00:00.000000Z to " in done.out
    log, true_db = ga.open_log(tmp_path / "log"), plain_spectra(samples)
    found = log.spectra()
    firsts = np.rint((found.time - START) * RATE / 512).astype(int)
    counts = np.diff(firsts, append=len(true_db))[:, None]
    power = np.add.reduceat(10 ** (true_db / 10), firsts) / counts
    assert (
        len(firsts) == 80 and abs(found.max_db - np.maximum.reduceat(true_db, firsts)).max() < 0.03
    )
    assert abs(found.mean_db - 10 * np.log10(power)).max() < 0.03

    density = log.density()
    edges = np.linspace(-120, 0, 257)
    for column in (256, 712):
        true = np.histogram(np.clip(true_db[:, column], -120, 0), edges)[0] / len(true_db)
        assert density.density[:, column] == pytest.approx(true, rel=0.03, abs=3e-4)
    assert (
        np.array_equal(density.freq_hz, found.freq_hz) and density.level_db[0] == edges[:2].mean()
    )
    assert log.density(START, START + 10).density[density.level_db > -35, 112].sum() == 0
    assert density.density[density.level_db > -35, 112].sum() > 0

    carrier, burst, click = log.signals()
    assert (carrier.duration, carrier.power_db) == pytest.approx((20, -40), abs=0.1)
    assert (burst.time - START, burst.duration) == pytest.approx((1, 0.05), abs=0.004)
    assert click.center_freq == pytest.approx(CENTER - 100e3, abs=1500)
    with ga.open_recording(burst.capture) as cut:
        assert cut.center_freq == pytest.approx(CENTER + 50e3, abs=200)
        assert np.median(abs(cut.read_complex())) == pytest.approx(0.1, rel=0.05)
    events = log.events()
    assert [each.time - START for each in events] == pytest.approx([1, 17.3], abs=0.005)
    with ga.open_recording(events[0].capture) as cut:
        first = events[0].offset - round(0.01 * RATE)
        assert np.array_equal(cut.read_complex(), samples[first : first + cut.samples])
    assert log.gaps() == [] and log.losses == {}


def test_gaps_retunes_and_a_restart(cli, tmp_path):
    later = (
        {"sample_start": 512_000, "frequency": CENTER, "datetime": "2026-01-01T00:00:10Z"},
        {"sample_start": 1_024_000, "frequency": 200e6, "datetime": "2026-01-01T00:00:12Z"},
    )
    samples = band(6, [(t, 0.05, 50e3, -20) for t in (1, 3, 5)])
    assert cli("monitor", dated(tmp_path / "a", samples, *later), "--out", tmp_path).status == 0
    samples.tofile(tmp_path / "b_100M_256k.cf32")
    before, done = time.time(), cli("monitor", tmp_path / "b_100M_256k.cf32", "--out", tmp_path)
    assert "has no date" in done.err
    log = ga.open_log(tmp_path)
    lost, stopped = log.gaps()
    assert (lost.cause, lost.time - START, lost.duration) == ("lost", 2, 8)
    assert lost.lost_samples == 8 * RATE and stopped.cause == "stopped"
    assert stopped.time - START == pytest.approx(14, abs=0.01)
    resumed = stopped.time + stopped.duration
    assert before < resumed < time.time()
    found = [(each.time, each.center_freq) for each in log.signals()]
    true = [(START + 1, CENTER), (START + 11, CENTER), (START + 13, 200e6)]
    true += [(resumed + t, CENTER) for t in (1, 3, 5)]
    assert (abs(np.subtract(found, true) - (0, 50e3)) < (0.005, 200)).all()

    done = cli("export", tmp_path, "max", "--until", "2026-01-01T02:00+01:00", "--rows", 2)
    header, *lines = csv.reader(done.out.splitlines())
    assert "--tuning 1 of 2" in done.err and len(lines) == 2
    levels = np.array([line[3:] for line in lines], float).max(axis=0)
    assert (header[3 + levels.argmax()], levels.max()) == ("200050000", pytest.approx(-20, abs=0.1))
    assert (
        cli("export", tmp_path, "signals", "--last", "0.04min", "--csv", tmp_path / "s.csv").status
        == 0
    )
    assert len((tmp_path / "s.csv").read_text().splitlines()) == 2
    assert "also an input" in cli("export", tmp_path, "gaps", "--csv", tmp_path / "log.sqlite").err


def test_bad_spectra_another_range_and_a_time_logged_twice_are_told(cli, tmp_path):
    samples = band(6)
    samples[512_000:1_280_000] = np.nan
    source, log = dated(tmp_path / "a", samples), tmp_path / "log"
    assert "listed twice" not in cli("monitor", source, "--out", log).err
    (gap,) = ga.open_log(log).gaps()
    assert (gap.time - START, gap.duration) == pytest.approx((2, 3), abs=0.07)
    assert gap.cause == "bad" and ga.open_log(log).losses == {"bad_spectra": 1501}
    assert "listed twice" in cli("monitor", source, "--out", log, "--ref-level", 5).err
    with pytest.warns(ga.AfterglowWarning, match="2 ranges of levels"):
        ga.open_log(log).density()


def test_captures_share_the_budget_and_the_oldest_go(cli, tmp_path):
    samples = band(30, [(0.5 + t / 10, 0.02, 50e3, -20) for t in range(280)])
    source, folder = dated(tmp_path / "a", samples), tmp_path / "log"
    done = cli("monitor", source, "--out", folder, "--mask", -30, "--disk-budget", "5M")
    log = ga.open_log(folder)
    assert done.status == 0 and 3e6 < folder_bytes(folder) <= 5e6
    for entries in (log.signals(), log.events()):
        kept = [each.capture is not None for each in entries]
        assert len(kept) == 280 and kept == sorted(kept) and 5 < sum(kept) < 280
    assert log.losses["expired_captures"] == 560 - len(list(folder.glob("captures/*meta")))


def test_a_pipe_is_read_while_it_is_logged_and_sigterm_keeps_the_rest(tmp_path):
    with command(*PIPED, "--out", tmp_path, awaits="logging to") as child:
        began = time.time()
        feed(child, band(3, carrier_db=-30))
        time.sleep(3)
        log = ga.open_log(tmp_path)
        assert log.spectra().duration.sum() == pytest.approx(3, abs=0.05)
        assert log.signals(freq_high=CENTER)[0].duration > 1.5
        resumed = time.time()
        feed(child, band(1, [(0.9, 0.05, 50e3, -20)]))
        child.send_signal(signal.SIGTERM)
        assert child.wait(60) == 143
    assert log.spectra().duration.sum() == pytest.approx(4, abs=0.01)
    times = [each.time for each in log.signals(freq_low=CENTER)]
    assert times == pytest.approx([began + 1, resumed + 0.9], abs=1.4)
    assert (log.gaps()[-1].cause, log.gaps()[-1].duration) == ("lost", pytest.approx(3, abs=1.4))


def test_what_a_pipe_has_queued_is_dated_by_when_it_was_made(tmp_path):
    samples = band(9, [(t, 0.05, 50e3, -20) for t in (1, 4.5, 8.5)])
    flags = "--out", tmp_path, "--offset-db", 40, "--no-captures"
    with command(*PIPED, *flags, awaits="logging to") as child:
        began = time.time() - 4
        child.stdin.write(samples[:1_024_000].tobytes())
        feed(child, samples[1_024_000:1_280_000])
        time.sleep(max(began + 8 - time.time(), 0))
        child.stdin.write(samples[1_280_000:2_048_000].tobytes())
        feed(child, samples[2_048_000:])
        child.stdin.close()
        assert child.wait(60) == 0
    log = ga.open_log(tmp_path)
    assert [each.time - began for each in log.signals()] == pytest.approx([1, 4.5, 8.5], abs=1.4)
    assert log.spectra().duration.sum() == pytest.approx(9, abs=1.4)
    assert log.density().level_db[-1] == pytest.approx(40, abs=0.3)


def test_killed_fifty_times_it_always_opens_and_lacks_at_most_two_seconds(cli, tmp_path):
    samples = band(4, [(t / 5, 0.02, 50e3, -20) for t in range(1, 19)])
    flags = "--mask", -30, "--disk-budget", "4.2M"

    def kill_again_and_again(folder):
        chance, lacks = random.Random(folder.name), []
        assert cli("monitor", dated(folder, samples), "--out", folder, *flags).status == 0
        yield
        for _ in range(10):
            logged = _seconds_in(folder)
            is_early, fed = chance.random() < 0.2, 0.0
            awaits = None if is_early else "logging to"
            with command(*PIPED, "--out", folder, *flags, awaits=awaits) as child:
                if is_early:
                    time.sleep(chance.uniform(0, 3))
                else:
                    feed(child, samples[: round((fed := chance.uniform(1.5, 4)) * RATE)])
            log = ga.open_log(folder)
            assert np.isfinite(log.spectra().max_db).all() and folder_bytes(folder) <= 4.2e6
            for each in log.signals()[-3:] + log.events()[-3:]:
                assert not each.capture or json.loads(each.capture.read_text())["annotations"]
            lacks.append(logged + fed - _seconds_in(folder))
        yield lacks

    runs = [kill_again_and_again(tmp_path / name) for name in "abcde"]
    for each in runs:
        next(each)
    with ThreadPoolExecutor(3) as threads:
        lacks = np.concatenate(list(threads.map(next, runs)))
    print(f"{len(lacks)} kills: it lacks {lacks.max():.2f} s at most")
    assert len(lacks) == 50 and lacks.min() > -0.01 and lacks.max() <= 2


def _seconds_in(folder):
    with closing(sqlite3.connect(folder / "log.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        query = "SELECT total(seconds) FROM rows WHERE kind = 'spectra' AND "
        finest, coarsest = (
            database.execute(query + which).fetchone()[0]
            for which in ("is_finest", "NOT is_merged")
        )
    assert finest == pytest.approx(coarsest)
    return finest


def test_the_demo_repeats_for_its_duration(cli, tmp_path):
    flags = "--duration", 9, "--speed", 4, "--no-signals"
    assert cli("monitor", "--demo", "--out", tmp_path, *flags).status == 0
    log = ga.open_log(tmp_path)
    assert 8.9 < log.spectra().duration.sum() < 12 and log.gaps() == []


def test_a_radio_and_its_outage(cli, tmp_path):
    with RtlTcp(hang_ups=[2_400_000] * 100) as radio:
        flags = "--rate", "2.4M", "--center", "100M", "--gain", 20.7, "--duration", 2
        began, done = time.time(), cli("monitor", radio.address, *flags, "--out", tmp_path)
    log = ga.open_log(tmp_path)
    assert (
        done.status == 0 and " gap" in done.out and began < log.span[0] < log.span[1] < time.time()
    )
    assert "lost" in [gap.cause for gap in log.gaps()]
    found = log.spectra(rows=1)
    for hz, db in ((hz, db) for hz, db in FM_BAND.items() if abs(hz - 100e6) < 0.7e6):
        assert found.mean_db[0, abs(found.freq_hz - hz) < 5e3].max() == pytest.approx(db, abs=1.1)


def test_a_sweep_and_its_table(cli, tmp_path):
    with RtlTcp() as radio:
        flags = "--range", "88M:108M", "--rate", "2.4M", "--gain", 20.7, "--count", 2
        assert cli("monitor", radio.address, *flags, "--out", tmp_path / "a").status == 0
    with RtlTcp() as radio:
        assert cli("sweep", radio.address, *flags, "--csv", tmp_path / "t.csv").status == 0
    assert cli("monitor", tmp_path / "t.csv", "--out", tmp_path / "b").status == 0
    for log in (ga.open_log(tmp_path / name) for name in "ab"):
        found = log.spectra()
        assert len(found.time) == 2 and log.density().density.sum(axis=0).min() > 0.98
        check_band(found.freq_hz, log.spectra(rows=1).mean_db[0])
        for hz in (hz for hz, db in FM_BAND.items() if db > -40):
            assert len(log.signals(freq_low=hz, freq_high=hz)) == 1


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--demo", "give --out"),
        ("--demo --serve 0 --mask -3", "--mask needs --out"),
        ("--demo --serve 0 --no-signals", "--no-signals needs --out"),
        ("--demo --out L --control", "--control needs --serve"),
        ("--demo --out L --no-signals --snr-db 3", "--snr-db cannot go with"),
        ("--demo --out L --dwell 1", "--dwell needs --range"),
        ("--demo --out L --pre 1", "--pre needs --mask"),
        ("--demo --out L --disk-budget 1k", "disk_budget must be"),
        ("--demo --out L --overlap 0.9", "--no-signals"),
        ("--demo --out /dev/null/L", "cannot write the log"),
        ("--demo --serve :80", "not such as"),
        ("--demo --serve 70000", "port must be"),
        ("a.cf32 --out L", "needs the sample rate"),
        ("a.cf32 --out L --rate 1M --fft-size 4096", "too few"),
        ("a.cf32 --out L --range 1M:9M", "cannot be tuned"),
    ],
)
def test_refusals(cli, tmp_path, monkeypatch, flags, cause):
    monkeypatch.chdir(tmp_path)
    band(0.01, ()).tofile("a.cf32")
    done = cli("monitor", *flags.split())
    assert done.status == 2 and cause in done.err
