"""`afterglow survey`, in this process and on real workers."""

import csv
import os
import shutil
import signal
import subprocess

import numpy as np
import pytest

from gr_afterglow import Analyzer, Snapshot
from gr_afterglow.offline.survey import execution
from gr_afterglow.offline.survey.plan import make_plan
from gr_afterglow.offline.survey.work import Job
from support import noise, packed, tone, write_sigmf

HOSTILE = "=1+1<script>document.title='ran'<\\script><img src=x>_200M_1000k.cf32"
FIRST, SECOND = "100000000Hz_1000000sps", "200000000Hz_1000000sps"


@pytest.fixture
def archive(tmp_path, monkeypatch):
    """Two tunings. Returns what one pass over the first gives."""
    monkeypatch.chdir(tmp_path)
    os.makedirs("in/deeper")
    parts = [noise(n, -30, n) + tone(n, 0.125, -20) for n in (300_001, 123_456, 50_000)]
    parts[0].tofile("in/a_100M_1000k.cf32")
    write_sigmf("in/deeper/b", parts[1])
    packed(parts[2], "sc16").tofile("in/deeper/c_100M_1000k.sc16")
    (noise(40_000, -40) + tone(40_000, -0.25, -6)).tofile(HOSTILE)
    (tmp_path / "in/notes.txt").write_text("not a recording")
    one_pass = Analyzer(1e6, center_freq=1e8)
    for samples in (*parts[:2], (packed(parts[2], "sc16") / 32768).astype("f4")):
        one_pass.feed(samples)
        one_pass.mark_gap()
    return one_pass.snapshot()


def assert_same(found, wanted):
    for name in ("spectra", "counts", "max_db", "min_db"):
        assert np.array_equal(getattr(found, name), getattr(wanted, name)), name
    np.testing.assert_allclose(found.mean_db, wanted.mean_db, atol=0.001)


def table(name):
    with open(f"out/{name}.csv", newline="") as file:
        return list(csv.DictReader(file))


def test_a_survey_equals_one_pass_resumes_and_names_what_it_cannot_read(cli, archive, tmp_path):
    command = ("survey", "in", "=*.cf32", "in/*.cf32", "--out", "out", "--piece", "70k")
    assert "0 of 9 pieces" in cli(*command).out
    assert_same(Snapshot.load(f"out/{FIRST}.npz"), archive)
    strongest = table("signals")[0]
    assert (strongest["tuning"], strongest["file"]) == (SECOND, f"'{HOSTILE}")
    assert (
        float(strongest["freq_hz"]) == pytest.approx(199.75e6, abs=20)
        and strongest["occupancy"] == "1.0"
    )
    busy = [float(row["freq_hz"]) for row in table("occupancy") if float(row["occupancy"]) > 0.5]
    assert all(min(abs(hz - 100.125e6), abs(hz - 199.75e6)) < 4e3 for hz in busy) and len(busy) > 5
    assert all((tmp_path / "out" / f"{name}.png").exists() for name in (FIRST, SECOND, "panorama"))

    os.utime("in/deeper/b.sigmf-data", (1, 1))
    next((tmp_path / "out/.checkpoints").iterdir()).write_bytes(b"damaged")
    (tmp_path / "in/bad.wav").write_bytes(b"RIFF")
    done = cli(*command)
    assert done.status == 2 and "unreadable: in/bad.wav" in done.err
    assert "6 of 9 pieces" in done.out or "7 of 9 pieces" in done.out  # The damaged one may be b's.
    assert_same(Snapshot.load(f"out/{FIRST}.npz"), archive)
    assert {row["file"]: row["status"] for row in table("files")}["in/notes.txt"] == "passed over"


@pytest.mark.debian_tools
def test_workers_equal_one_pass_though_one_is_killed(cli, archive, tmp_path):
    plan, killed = make_plan(["in"], tmp_path / "out", {}, {}, 10_000), []
    with execution.dask_client(2, None) as client:
        assert client.scheduler.address.startswith("tcp://127.0.0.1:")

        def kill_one_midway(_):
            killed.append(None)
            if len(killed) == 20:
                os.kill(min(client.run(os.getpid).values()), signal.SIGKILL)

        # With no folder for checkpoints, what the dead worker held must be computed again.
        ((_, tally),) = execution.run_on(
            client, plan.groups, Job(tmp_path / "none", None, 0), kill_one_midway
        )
        assert len(killed) > 40 and not tally.failures
        assert_same(tally.statistics.snapshot, archive)
        assert (
            cli("survey", "in", "--out", "out", "--scheduler", client.scheduler.address).status == 0
        )
    assert_same(Snapshot.load(f"out/{FIRST}.npz"), archive)


@pytest.mark.debian_tools
def test_the_report_in_a_browser(cli, archive, tmp_path):
    assert cli("survey", HOSTILE, "--out", "out", "--workers", 1).status == 0
    alone = shutil.copy("out/report.html", tmp_path / "alone.html")
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    flags += ["--no-first-run", "--disable-sync", f"--user-data-dir={tmp_path}/profile"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    page = subprocess.run(
        ["chromium", *flags, "--dump-dom", f"file://{alone}"],
        capture_output=True,
        text=True,
        timeout=120,
    ).stdout
    assert "<title>Spectrum survey</title>" in page and "<td>=1+1&lt;script&gt;" in page
    assert "<script" not in page and page.count("<img") == page.count('src="data:image/png') == 2
