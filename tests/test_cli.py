"""`afterglow analyze` and `bench`, as a user runs them."""

import json
import os
import signal
import subprocess
import sys
import time

import matplotlib.image
import numpy as np
import pytest

from gr_afterglow import Snapshot
from gr_afterglow.results.pixels import fit, fit_rows
from gr_afterglow.results.waterfall import Waterfall
from support import (
    REAL_PEAKS,
    environment,
    noise,
    packed,
    plain_spectra,
    run_python,
    tone,
    write_sigmf,
)


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "r_100M_1000k.cf32"
    (noise(100_000, -50) + tone(100_000, 0.125, -10)).tofile(path)
    return path


@pytest.mark.parametrize(("name", "overrides", "samples", "peak_bin", "peak_db"), REAL_PEAKS)
def test_real_recordings(cli, recordings, name, overrides, samples, peak_bin, peak_db):
    flags = [part for key, value in overrides.items() for part in (f"--{key}", value)]
    found = cli("analyze", recordings / name, *flags, "--overlap", 0, "--json").json
    assert (found["samples"], found["spectra"]) == (samples, samples // 1024)
    assert found["peak"]["bin"] in (
        (peak_bin, -peak_bin) if found["format"] == "f32" else (peak_bin,)
    )
    assert found["peak"]["db"] == pytest.approx(peak_db, abs=0.02)


def test_json_and_npz(cli, file, tmp_path):
    done = cli("analyze", file, "--json", "--npz", tmp_path / "r.npz", "--center", "-2.5M")
    assert "rate 1 MS/s from 1000k" in done.err
    assert done.json["peak"] == {
        "bin": 128,
        "freq_hz": -2.375e6,
        "db": pytest.approx(-10, abs=0.02),
    }
    assert done.json["rbw_hz"] == pytest.approx(1957.4, abs=0.1) and len(done.json["peaks"]) == 1
    wanted = plain_spectra(np.fromfile(file, "c8"))
    with np.load(tmp_path / "r.npz") as arrays:
        assert np.quantile(abs(arrays["waterfall_db"] - wanted), 0.99) < 0.02
        assert (arrays["counts"].sum(axis=0) == arrays["spectra"]).all() and arrays[
            "spectra"
        ] == 194


@pytest.mark.parametrize("flags", [[], ["--equalize", "--ref-level", 0, "--range-db", 100]])
def test_the_picture_has_the_tone_in_its_place_and_titles_stay_text(cli, file, tmp_path, flags):
    odd = file.rename(tmp_path / "$\\frac{$ <b>\u4e2d_1000k.cf32")
    assert cli("analyze", odd, "--png", tmp_path / "r.png", *flags).status == 0
    waterfall = matplotlib.image.imread(tmp_path / "r.png")[670:1050, 96:1596, :3].sum(axis=2)
    assert waterfall.mean(axis=0).argmax() == pytest.approx(1500 * 0.625, abs=4)


def test_a_pipe_gives_what_the_file_gives(cli, tmp_path):
    raw = packed(noise(300_000), "cu8").tobytes()
    (tmp_path / "r.cu8").write_bytes(raw)
    flags = ["--format", "cu8", "--rate", "2.4M", "--start", "10ms", "--json"]
    piped = run_python("-m", "gr_afterglow", "analyze", "-", *flags, input=raw + b"\1")
    wanted, found = cli("analyze", tmp_path / "r.cu8", *flags).json, json.loads(piped.stdout)
    assert "cut short" in piped.stderr and found["samples"] == 276_000
    assert (found["peak"], found["spectra"]) == (wanted["peak"], wanted["spectra"])


def test_no_rate_means_normalised_frequency(cli, file, tmp_path):
    done = cli("analyze", file.rename(tmp_path / "r.cf32"), "--json", "--duration", 2048)
    assert "normalised" in done.err and done.json["spectra"] == 3
    assert [done.json[key] for key in ("samp_rate", "center_freq", "rbw_hz")] == [None] * 3


def test_each_tuning_is_reported_apart(cli, tmp_path):
    samples = np.concatenate(
        [tone(5000, 0.125, -20), tone(5000, -0.25, -10), tone(5000, 0.125, -30)]
    )
    captures = [{"sample_start": 5000 * i, "frequency": f} for i, f in enumerate((1e8, 2e8, 1e8))]
    meta = write_sigmf(tmp_path / "r", samples, captures=captures)
    found = cli(
        "analyze",
        meta,
        "--json",
        "--npz",
        tmp_path / "o.npz",
        "--mask",
        -25,
        "--events",
        tmp_path / "e",
    ).json
    assert [(t["spectra"], t["peak"]["freq_hz"]) for t in found["tunings"]] == [
        (16, 100.125e6),
        (8, 199.75e6),
    ]
    assert (
        Snapshot.load(tmp_path / "o.npz").max_db[256]
        < -100
        < Snapshot.load(tmp_path / "o-2.npz").max_db[256]
    )
    assert [line.split(",")[0] for line in (tmp_path / "e").read_text().splitlines()] == [
        "offset",
        "0",
        "5000",
    ]


@pytest.mark.parametrize(
    ("samples", "name", "word"),
    [(np.full((2000, 2), 255, "u1"), "r.cu8", "clip"), (tone(2000, 0.1, 80), "r.cf32", "unscaled")],
)
def test_warnings_about_levels(cli, tmp_path, samples, name, word):
    samples.tofile(tmp_path / name)
    assert word in cli("analyze", tmp_path / name).err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.cu8", "No such file"),
        (".", "directory"),
        ("plain.bin", "--format"),
        ("plain.bin --format cs12", "not a sample type"),
        ("plain.bin --format cf32", "512 samples are too few; one window needs 1024"),
        ("empty.cu8", "0 samples"),
        ("plain.bin --format cu8 --fft-size 1000", "power of two"),
        ("plain.bin --format cu8 --rate fast", "--rate"),
        ("plain.bin --format cu8 --rate 1k --start 9", "past the end"),
        ("plain.bin --format cu8 --unit dBFS/Hz", "--rate"),
        ("plain.bin --format cu8 --events e.csv", "needs --mask"),
        ("plain.bin --format cu8 --npz plain.bin", "also an input"),
        ("absent.cu8 --png nowhere/r.png", "cannot write nowhere/r.png"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(cli, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plain.bin").write_bytes(bytes(4096))
    (tmp_path / "empty.cu8").touch()
    done = cli("analyze", *arguments.split())
    assert (done.status, done.out, done.err.count("error")) == (
        2,
        "",
        1,
    ) and cause in done.err.splitlines()[-1]
    assert sorted(os.listdir()) == ["empty.cu8", "plain.bin"]


def test_ctrl_c_ends_it_and_leaves_no_file(tmp_path):
    with open(tmp_path / "r.cu8", "wb") as file:
        file.truncate(2**40)
    command = [
        sys.executable,
        "-m",
        "gr_afterglow",
        "analyze",
        file.name,
        "--npz",
        tmp_path / "r.npz",
    ]
    with subprocess.Popen(command, env=environment(), stderr=subprocess.PIPE, text=True) as child:
        child.stderr.readline()
        time.sleep(2)
        child.send_signal(signal.SIGINT)
        assert child.wait(30) == 130 and "Traceback" not in child.stderr.read()
    assert os.listdir(tmp_path) == ["r.cu8"]


def test_bench_checks_and_reports(cli):
    figures = {
        f["name"]: f
        for f in cli("bench", "--only", "feed", "--seconds", 0, "--json").json["figures"]
    }
    assert (
        min(figures["Analyzer.feed"]["beside"]["stock chain"], figures["Analyzer.feed"]["rate"]) > 0
    )


@pytest.mark.parametrize("pixels", [7, 100, 333, 1000, 2500])
def test_no_single_cell_vanishes_on_its_way_to_pixels(pixels):
    cells = np.eye(1000, dtype=np.uint8)
    edges = np.arange(1001) * 0.01
    for image in (
        fit(cells, 0, 0, 1000, pixels, 0),
        fit_rows(cells, edges[:-1], edges[1:], 0, 10, pixels, 0),
    ):
        assert image.any(axis=0).all()
        assert abs(image.argmax(axis=0) - np.arange(1000) * pixels / 1000).max() <= 1


def test_an_endless_waterfall_stays_small_and_loses_nothing():
    waterfall = Waterfall(64, "max")
    for first in range(0, 20000, 100):
        frames = np.arange(first, first + 100)
        db = np.where(frames == 12345, 0, -90).astype("f4")[:, None].repeat(64, 1)
        waterfall.add(db, frames, frames + 1, np.ones(100, int))
    waterfall.settle()
    (row,) = np.flatnonzero(waterfall.db[:, 0] == 0)
    assert len(waterfall.db) <= 2048 and waterfall.begins[row] <= 12345 < waterfall.ends[row]
