"""Sweeps as rtl_power, hackrf_sweep and soapy_power write them."""

import gzip
import json
from datetime import datetime, timedelta

import numpy as np
import pytest

import gr_afterglow as ga
from support import run_python

START = datetime(2026, 3, 1, 12)
CARRIER, BURST = 433.92e6, 436.5e6


def levels(freq_hz, step, sweep, random):
    db = random.normal(-50, 0.4, len(freq_hz))
    db[abs(freq_hz - CARRIER) <= step / 2] = -12.25
    db[abs(freq_hz - BURST) <= step / 2] = -20.5 if sweep == 2 else -50
    return db


def line(when, low, high, step, db):
    return ", ".join([when, low, high, f"{step:.2f}", "20", *(f"{each:.2f}" for each in db)]) + "\n"


def rtl_power(sweeps=5, crop=0.0):
    random, size, width = np.random.default_rng(0), 512, 2_500_000
    step, cropped = int(width / (1 - crop)) / size, int(size * crop / 2)
    half = int(step * int(size * (1 - crop)) / 2)
    for sweep in range(sweeps):
        when = f"{START + timedelta(seconds=10 * sweep):%Y-%m-%d, %H:%M:%S}"
        for center in range(431_250_000, 440_000_000, width):
            db = levels(
                center + np.arange(cropped - 256, 256 - cropped) * step, step, sweep, random
            )
            db[5] = -np.inf if sweep == 3 else db[5]
            yield line(when, str(center - half), str(center + half), step, [*db, db[-1]])


def hackrf_sweep(sweeps=5):
    random, step = np.random.default_rng(0), 20e6 / 2004
    for sweep in range(sweeps):
        for number, low in enumerate(int(1e6 * mhz) for mhz in (430, 440, 435, 445)):
            when = START + timedelta(seconds=sweep / 10 + number / 100)
            db = levels(low + (np.arange(501) + 0.5) * step, step, sweep, random)
            yield line(f"{when:%Y-%m-%d, %H:%M:%S.%f}", str(low), str(low + 5_000_000), step, db)


def soapy_power(sweeps=5):
    random, step = np.random.default_rng(0), 2.56e6 / 512
    for sweep in range(sweeps):
        for number, low in enumerate(430e6 + 2.2e6 * np.arange(4)):  # The hops overlap.
            when = f"{START + timedelta(seconds=4 * sweep + number):%Y-%m-%d, %H:%M:%S}"
            db = levels(low + np.arange(512) * step, step, sweep, random)
            yield line(when, str(low), str(low + 2.56e6), step, db)


def check(report, name, revisit):
    assert (report["format"], report["sweeps"], report["lines_left_out"]) == (name, 5, 0)
    assert [peak["db"] for peak in report["peaks"]] == pytest.approx([-12.25, -20.5], abs=1e-3)
    found = [peak["freq_hz"] for peak in report["peaks"]]
    assert found == pytest.approx([CARRIER, BURST], abs=report["bin_hz"])
    assert report["noise_floor_db"] == pytest.approx(-50, abs=0.2) and not report["unseen_bins"]
    assert report["revisit_time"] == pytest.approx(revisit, rel=0.01)


@pytest.mark.parametrize(
    "lines, name, revisit",
    [
        (rtl_power(), "rtl_power", 10),
        (rtl_power(crop=0.3), "rtl_power", 10),
        (hackrf_sweep(), "hackrf_sweep", 0.1),
        (soapy_power(), "soapy_power", 4),
    ],
)
def test_each_writer_from_a_file_and_a_pipe(cli, tmp_path, lines, name, revisit):
    (path := tmp_path / "scan.csv").write_text("".join(lines))
    outputs = (
        "--npz",
        tmp_path / "a.npz",
        "--png",
        tmp_path / "a.png",
        "--events",
        tmp_path / "e.csv",
    )
    result = cli("analyze", path, "--json", "--mask", -30, *outputs)
    check(result.json, name, revisit)
    assert result.json["events"] == 2 and f"guessed that {name} wrote it" in result.err
    snapshot, rows = (
        ga.Snapshot.load(tmp_path / "a.npz"),
        np.load(tmp_path / "a.npz")["waterfall_db"],
    )
    at = abs(snapshot.freq_hz - BURST).argmin()
    assert (rows[:, at - 1 : at + 2].max(axis=1) > -30).tolist() == [0, 0, 1, 0, 0]
    assert snapshot.occupancy(-30)[at - 1 : at + 2].max() == pytest.approx(0.2)
    piped = run_python("-m", "gr_afterglow", "analyze", "-", "--json", input=path.read_bytes())
    check(json.loads(piped.stdout), name, revisit)


@pytest.mark.parametrize("lines, hours", [(rtl_power(), 3), (soapy_power(), 0)])
def test_times_are_local_or_utc_as_the_writers_are(tmp_path, lines, hours):
    flags = "analyze", "-", "--mask", -30, "--events", tmp_path / "e.csv"
    run_python("-m", "gr_afterglow", *flags, input="".join(lines).encode(), env={"TZ": "XXX-3"})
    first = float((tmp_path / "e.csv").read_text().splitlines()[1].split(",")[1])
    assert abs(first - (START - datetime(1970, 1, 1)).total_seconds() + 3600 * hours) <= 10


@pytest.mark.parametrize(
    "save",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n").replace("-inf", "-1.#J").encode("utf-16"),
        lambda text: text.replace(", ", ",").replace("\n", ",,\n").encode("utf-8-sig"),
        lambda text: text.replace(", ", ";").replace(".", ",").encode(),
        lambda text: text.replace(", ", "\t").encode(),
        lambda text: text.rstrip().encode(),
    ],
)
def test_as_other_programs_save_it(cli, tmp_path, save):
    (tmp_path / "scan").write_bytes(save("".join(rtl_power())))
    check(cli("analyze", tmp_path / "scan", "--json").json, "rtl_power", 10)


def test_damage_is_said_and_counted_and_the_rest_is_kept(cli, tmp_path):
    lines = list(rtl_power())
    lines[4] = lines[4][:900] + "\n"
    lines[13:13] = ["Signal caught, finishing scan pass.\n", next(hackrf_sweep())]
    (path := tmp_path / "scan.csv").write_text("".join(lines)[:-300])
    result = cli("analyze", path, "--json")
    assert (result.status, result.json["sweeps"], result.json["lines_left_out"]) == (0, 5, 4)
    assert (
        "line 5 cannot be read: it has" in result.err and "not of the first sweep's" in result.err
    )
    assert [peak["db"] for peak in result.json["peaks"]] == [-12.25, -20.5]


def test_a_title_is_passed_over_and_a_doubtful_date_is_refused(cli, tmp_path):
    (path := tmp_path / "scan.csv").write_text("Found 1 device(s):\n" + "".join(rtl_power()))
    report = cli("analyze", path, "--json").json
    assert (report["sweeps"], report["lines_left_out"]) == (5, 1)
    path.write_text("".join(rtl_power()).replace("2026-03-01", "01/03/2026"))
    result = cli("analyze", path)
    assert result.status == 2 and "as 2026-12-31, and not '01/03/2026'" in result.err


def test_a_narrow_rtl_power_file_whose_step_is_rounded(cli, tmp_path):
    db = np.random.default_rng(0).normal(-50, 0.4, 8192)
    db[4096] = 0
    (path := tmp_path / "a.csv").write_text(
        line("2026-03-01, 12:00:00", "7000000", "7200000", 2e5 / 8192, [*db, db[-1]])
    )
    report = cli("analyze", path, "--json").json
    assert (report["format"], report["peak"]["freq_hz"]) == (
        "rtl_power",
        pytest.approx(7.1e6, abs=1),
    )
    assert report["peaks"][0]["power_db"] == pytest.approx(0, abs=0.01)


def test_a_log_through_the_end_of_summer_time(tmp_path):
    midnight, text = 1729987200, ""  # 02:00 in central Europe, for the first time that night.
    for seconds in range(-3600, 3 * 3600, 600):
        local = datetime(2024, 10, 27) + timedelta(
            seconds=seconds + (7200 if seconds < 3600 else 3600)
        )
        db = [-50, -5 if seconds in (4800, 9000) else -50, -50, -50]
        text += line(f"{local:%Y-%m-%d, %H:%M:%S}", "1000", "4000", 1000, db)
    flags, zone = (
        ("analyze", "-", "--mask", -30, "--events", tmp_path / "e.csv"),
        "CET-1CEST,M3.5.0,M10.5.0/3",
    )
    done = run_python("-m", "gr_afterglow", *flags, input=text.encode(), env={"TZ": zone})
    times = np.loadtxt(tmp_path / "e.csv", delimiter=",", skiprows=1, usecols=1) - midnight
    assert times.tolist() == [4200, 8400] and "clock" not in done.stderr


def test_other_dated_logs_are_no_sweeps(cli, tmp_path):
    (path := tmp_path / "weather.csv").write_text("2026-01-01,12:00:00,21.5,40,1013,3.2,0\n" * 9)
    assert cli("analyze", path).status == 2


def test_separate_ranges_leave_a_hole_and_no_false_signal(cli, tmp_path):
    lines = [each for each in hackrf_sweep() if ", 440000000, 445" not in each]
    (path := tmp_path / "scan.csv").write_text("".join(lines))
    report = cli("analyze", path, "--json").json
    assert report["unseen_bins"] == 501 and len(report["peaks"]) == 2
    assert report["noise_floor_db"] == pytest.approx(-50, abs=0.2)


def test_what_needs_samples_is_refused(cli, tmp_path):
    (path := tmp_path / "scan.csv").write_text("".join(rtl_power()))
    for arguments, text in {
        ("analyze", path, "--fft-size", 64): "--fft-size needs samples",
        ("analyze", path, "--rate", "1M"): "--rate needs samples",
        ("analyze", path, "--npz", path): "it is also an input",
        ("detect", path): "it is a table of sweeps",
    }.items():
        result = cli(*arguments)
        assert result.status == 2 and text in result.err
    shifted = cli("analyze", path, "--json", "--offset-db", 30, "--unit", "dBm").json
    assert (shifted["peak"]["db"], shifted["unit"]) == (17.75, "dBm")
    path.write_text(
        "2026-03-01, 12:00:00, 0, 2, 1, 1, -1, -2\n"
        "2026-03-01, 12:00:00, 8000000, 8000002, 1, 1, -1, -2\n"
    )
    assert "8,000,002 bins, and 1,048,576 is the most" in cli("analyze", path).err
