"""A signal ends a pipe or a radio and keeps the results, which are written as they come."""

import csv
import json
import os
import resource
import shlex
import signal
import subprocess
import sys
import time
import types
import zlib
from contextlib import contextmanager
from datetime import datetime, timezone

import numpy as np
import pytest

import gr_afterglow as ga
from gr_afterglow.core.wall_clock import WallClock
from gr_afterglow.sources.recordings import dating
from gr_afterglow.sources.source import source_of
from radios import Receiver, RtlTcp
from support import environment, noise, packed, tone, write_sigmf
from test_sweep_tables import rtl_power
from writers import FMT, chunk, wav

INT, TERM, HUP = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
COMMAND = sys.executable, "-m", "gr_afterglow"
RAW = "--format", "sc16", "--rate", "48k"
WATCH = "--mask", -40, "--events", "e.csv", "--json"
EVENT = "offset,time,duration,freq_low,freq_high,peak_freq,peak_db,ongoing"
BEGINS = [20_000, 60_000, 99_000]


def bursts():
    """The last is still on at the end."""
    samples = noise(102_400, -60)
    for first in BEGINS:
        samples[first : first + 4000] += tone(4000, 0.25, -20)[: len(samples) - first]
    return bytes(packed(samples, "sc16"))


def unfinished_gzip(raw):
    packer = zlib.compressobj(wbits=31)
    return packer.compress(raw) + packer.flush(zlib.Z_SYNC_FLUSH)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@contextmanager
def running(*arguments, command=COMMAND, **keywords):
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | keywords
    with subprocess.Popen(
        [*command, *map(str, arguments)], env=environment(), start_new_session=True, **streams
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def send(process, raw):
    process.stdin.write(raw)
    process.stdin.flush()


def wait_until(holds, process):
    limit = time.monotonic() + 120
    while not holds():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < limit
        time.sleep(0.02)


def rows(path="e.csv"):
    if not os.path.exists(path):
        return []
    with open(path) as file:
        return list(csv.DictReader(file))


def column(name, path="e.csv"):
    return np.array([float(row[name]) for row in rows(path)])


def ended(process):
    """With its standard input still open."""
    status = process.wait(60)
    return status, process.stdout.read().decode(), process.stderr.read().decode()


@pytest.mark.parametrize(
    ("kind", "number"), [("raw", INT), ("gzip", TERM), ("wav", HUP), ("fifo", TERM)]
)
def test_a_signal_ends_a_silent_pipe_and_keeps_everything(kind, number):
    raw, began = bursts(), time.time()
    if kind == "fifo":
        os.mkfifo("fifo")
    source = {"wav": ["-"], "fifo": ["fifo", *RAW]}.get(kind, ["-", *RAW])
    saved = "--npz", "a.npz", "--capture-dir", "cut", *(["--png", "a.png"] * (kind == "raw"))
    with running("analyze", *source, *WATCH, *saved) as process:
        if kind == "fifo":
            process.stdin.close()
            process.stdin = open("fifo", "wb")  # noqa: SIM115
        streams = {"gzip": unfinished_gzip(raw), "wav": wav(FMT, chunk(b"data", raw, 0), size=0)}
        send(process, streams.get(kind, raw + b"\1"))
        wait_until(lambda: len(rows()) == 2, process)
        process.send_signal(number)
        status, out, err = ended(process)
    assert (status, err) == (128 + number, "")
    report = json.loads(out)
    assert (report["samples"], report["events"], report["captures_lost"]) == (102_400, 3, 0)
    assert ga.Snapshot.load("a.npz").spectra == 199 and os.path.exists("a.png") == (kind == "raw")
    assert ",".join(rows()[0]) == f"{EVENT},utc" and column("ongoing").tolist() == [0, 0, 1]
    np.testing.assert_allclose(column("offset"), BEGINS, atol=1024)
    np.testing.assert_allclose(column("time"), column("offset") / 48e3)
    np.testing.assert_allclose(column("peak_db"), -20, atol=0.1)
    first_sample = column("utc") - column("time")
    assert np.ptp(first_sample) < 1e-5 and began - 2.2 < first_sample[0] < time.time()
    names = [f"event_{offset:012.0f}.sigmf-meta" for offset in column("offset")]
    assert sorted(name for name in os.listdir("cut") if name.endswith("meta")) == names


@pytest.mark.parametrize("command", ["analyze --mask -40 --events", "detect --csv"])
def test_ctrl_c_for_a_whole_pipeline(tmp_path, command):
    """The writer dies within its compressed data, and the reader before the last lines."""
    (tmp_path / "in.gz").write_bytes(unfinished_gzip(bursts() * 8))
    ours = f"{shlex.join(COMMAND)} {command} e.csv - {' '.join(RAW)}"
    writer = "(cat in.gz; touch sent; sleep 300)"
    line = f"trap : INT; {writer} | {ours} | cat; exit ${{PIPESTATUS[1]}}"
    with running("-c", line, command=["bash"]) as process:
        wait_until(lambda: os.path.exists("sent") and len(rows()) > 18, process)
        os.killpg(process.pid, INT)
        status, _, err = ended(process)
    assert (status, err) == (130, "") and len(rows()) == 24 and rows()[-1]["ongoing"] == "1"


def test_results_are_written_however_long_that_takes():
    """A named pipe holds the npz up for longer than an unread output is waited for."""
    os.mkfifo("a.npz")
    with running("analyze", "-", *RAW, *WATCH, "--npz", "a.npz") as process:
        send(process, bursts())
        process.stdin.close()
        wait_until(lambda: len(rows()) == 3, process)
        process.send_signal(TERM)
        time.sleep(0.02)
        process.send_signal(TERM)  # As `timeout` does.
        time.sleep(6)
        assert process.poll() is None
        with open("a.npz", "rb") as slow, open("copy.npz", "wb") as copy:
            copy.write(slow.read())
        status, out, _ = ended(process)
    assert (status, json.loads(out)["events"]) == (143, 3)
    assert ga.Snapshot.load("copy.npz").spectra == 199


def test_a_second_ctrl_c_ends_it_at_once():
    os.mkfifo("a.npz")
    with running("analyze", "-", *RAW, *WATCH, "--npz", "a.npz") as process:
        send(process, bursts())
        wait_until(lambda: len(rows()) == 2, process)
        process.send_signal(INT)
        wait_until(lambda: len(rows()) == 3, process)
        time.sleep(0.3)
        process.send_signal(INT)
        assert ended(process) == (130, "", "")


def test_sigterm_gives_up_an_output_that_nobody_reads():
    unread, full = os.pipe()
    os.set_blocking(full, False)
    os.write(full, bytes(2**24))
    os.set_blocking(full, True)
    flags = "--range", "97M:99M", "--gain", 20.7, "--csv", "-", "--npz", "a.npz"
    with RtlTcp() as server, running("sweep", server.address, *flags, stdout=full) as process:
        wait_until(lambda: len(server.receiver.tuned_to) > 1, process)
        time.sleep(0.5)
        process.send_signal(TERM)
        assert process.wait(60) == 143 and b"nobody reads" in process.stderr.read()
    os.close(unread), os.close(full)
    assert ga.Snapshot.load("a.npz").spectra


SIGNAL_IN_A_BUILD = """
import os, sys, time
from gr_afterglow.frontends.cli.process import run_as_process
from gr_afterglow.opencl.device import Device

def build(*_, number=int(sys.argv.pop()), **__):
    os.kill(os.getpid(), number)
    time.sleep(300)

Device.program = build
run_as_process()
"""


@pytest.mark.parametrize(("number", "status"), [(INT, 130), (TERM, -TERM)])
def test_while_kernels_are_built_there_is_nothing_to_wait_for(tmp_path, number, status):
    (tmp_path / "e.csv").write_text("last night")
    command = sys.executable, "-c", SIGNAL_IN_A_BUILD
    with running("analyze", "-", *RAW, *WATCH, int(number), command=command) as process:
        assert ended(process)[:2] == (status, "")
    assert os.listdir() == ["e.csv"] and (tmp_path / "e.csv").read_text() == "last night"


def test_the_header_is_there_at_once_and_a_run_of_no_samples_leaves_nothing(tmp_path):
    with running("analyze", "-", *RAW, *WATCH, "--unit", "dBm", "--offset-db", 3) as process:
        wait_until((tmp_path / "e.csv").exists, process)
        assert (tmp_path / "e.csv").read_text() == f"{EVENT},unit,utc\n"
        process.send_signal(TERM)
        status, out, err = ended(process)
    assert (status, out, os.listdir()) == (143, "", []) and "0 samples are too few" in err


@pytest.fixture
def piped(monkeypatch, tmp_path):
    """Gives a command in this process its standard input."""
    with open(tmp_path / "stdin", "w+b") as file:
        monkeypatch.setattr(sys, "stdin", types.SimpleNamespace(buffer=file))
        yield lambda raw: (file.write(raw), file.seek(0))


def test_last_nights_table_stays_until_the_run_has_begun(cli, piped, tmp_path):
    (table := tmp_path / "e.csv").write_text("last night")
    with RtlTcp() as gone:
        pass
    with RtlTcp() as server:
        for arguments in (
            ("analyze", "-", *RAW, *WATCH),
            ("detect", "-", *RAW, "--csv", table),
            ("analyze", server.address, *WATCH, "--fft-size", 1000),
            ("sweep", server.address, "--range", "5G:5.01G", *WATCH),
            ("analyze", gone.address, *WATCH),
            ("detect", gone.address, "--csv", table),
        ):
            assert cli(*arguments).status and table.read_text() == "last night", arguments
    piped(bursts())
    assert cli("analyze", "-", *RAW, "--mask", 0, "--events", table).status == 0
    assert table.read_text() == f"{EVENT},utc\n"


def test_an_output_that_fails_loses_no_other(cli, piped):
    piped(bursts())
    flags = "--mask", -40, "--events", "/dev/full", "--npz", "/dev/full", "--png", "a.png"
    done = cli("analyze", "-", *RAW, *flags, "--json")
    assert (done.status, done.json["events"], done.err.count("No space")) == (1, 3, 2)
    assert "lacks 3 of its rows" in done.err and os.path.exists("a.png")


def test_a_disk_that_fills_up_leaves_whole_lines_and_is_tried_again(tmp_path):
    with running("analyze", "-", *RAW, *WATCH) as process:
        send(process, bursts())
        wait_until(lambda: len(rows()) == 2, process)
        before = (tmp_path / "e.csv").read_bytes()
        limits = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (len(before) + 20, limits[1]))
        send(process, bytes(40_000))
        assert b"cannot write e.csv: File too large" in process.stderr.readline()
        assert (tmp_path / "e.csv").read_bytes() == before
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, limits)
        send(process, bursts())
        process.stdin.close()
        status, out, err = ended(process)
    assert (status, json.loads(out)["events"], len(rows())) == (1, 6, 5) and "lacks 1 of" in err


def test_signals_are_on_the_disk_and_dated_before_a_kill(tmp_path):
    began = time.time()
    with running("detect", "-", *RAW, "--csv", "e.csv") as process:
        send(process, bursts() * 8)
        lines = [process.stdout.readline().decode().split() for _ in range(4)][1:]
        process.kill()
    assert (tmp_path / "e.csv").read_text().endswith("\n") and list(rows()[0])[-1] == "utc"
    np.testing.assert_allclose(column("time")[:3], np.array(BEGINS) / 48e3, atol=0.02)
    assert began - 18 < column("utc")[0] - column("time")[0] < time.time()
    for words, utc in zip(lines, column("utc"), strict=False):
        printed = datetime.strptime(words[2], "%Y-%m-%dT%H:%M:%S.%fZ").replace(tzinfo=timezone.utc)
        assert printed.timestamp() == pytest.approx(utc, abs=2e-6)


def test_a_piped_table_keeps_even_its_first_sweep():
    with running("analyze", "-", "--mask", -30, "--events", "e.csv", "--json") as process:
        # More than a pipe holds, so that it is being read once this returns.
        first = "".join(rtl_power(1)).encode()
        send(process, first + b"\n" * 200_000)
        process.send_signal(INT)
        status, out, _ = ended(process)
    assert (status, json.loads(out)["sweeps"], column("peak_db").tolist()) == (130, 1, [-12.25])
    assert column("utc") == column("time")


@pytest.mark.parametrize(
    ("arguments", "number"),
    [
        (("analyze", "--center", "97.9M", "--mask", -45, "--events"), TERM),
        (("detect", "--center", "97.9M", "--max-duration", 0.1, "--csv"), HUP),
        (("sweep", "--range", "97.5M:98.5M", "--mask", -45, "--events"), INT),
    ],
    ids=["analyze", "detect", "sweep"],
)
def test_a_radios_table_grows_as_it_runs(arguments, number):
    began, flags = time.time(), ("--rate", "1M", "--gain", 20.7, "--json")
    with (
        RtlTcp(Receiver({98e6: -35}, dc=0)) as server,
        running(*arguments, "e.csv", server.address, *flags) as process,
    ):
        wait_until(rows, process)
        process.send_signal(number)
        status, out, _ = ended(process)
    assert status == 128 + number and json.loads(out)
    assert column("freq_low")[0] < 98e6 < column("freq_high")[0]
    assert began < column("utc")[0] == column("time")[0] < time.time()


def test_stop_ends_a_busy_pipe_and_a_file(monkeypatch):
    with open("/dev/zero", "rb") as endless:
        monkeypatch.setattr(sys, "stdin", types.SimpleNamespace(buffer=endless))
        for path in ("-", write_sigmf("r", noise(10_000))):
            with ga.open_recording(path, format="cf32") as recording:
                source = source_of(recording, recording.stretches())
                assert not source.read(100).ends and not recording.is_stopped
                recording.stop()
                *_, last = iter(lambda: source.read(100), None)  # noqa: B023
                assert last.ends and recording.is_stopped
    assert last.position == 100


def errors_of(arrivals, samp_rate=1000):
    """For (true time, samples so far): by how much the newest sample's date is off."""
    now, first, errors = 0.0, 0, []
    dates = dating.Dates(samp_rate, WallClock(lambda: 1.8e9 + now))
    for now, end in arrivals:
        dates.note_arrival(first, end)
        first = end
        errors.append(dates.at(end) - 1.8e9 - now)
    return np.array(errors), dates


@pytest.mark.parametrize("ppm", [-100, 0, 100])
def test_a_crystal_that_drifts_is_kept_near_the_clock_for_a_day(ppm):
    seconds = np.arange(1, 86_400)
    late = np.random.default_rng(0).exponential(0.01, len(seconds))
    errors, dates = errors_of(zip(seconds * (1 + ppm * 1e-6) + late, seconds * 1000, strict=True))
    assert abs(errors + late).max() < 0.12
    assert ppm or dates.at(86_000_000) - dates.at(0) == pytest.approx(86_000, abs=1e-5)


def test_samples_that_were_only_held_up_do_not_move_later_dates():
    errors, _ = errors_of((n / 10 if n <= 50 else max(n / 10, 8), n * 100) for n in range(1, 400))
    assert abs(errors[80:]).max() < 0.101


@pytest.mark.parametrize(("pause", "right_after"), [(3600, 0), (2.5, 0), (1, 200)])
def test_a_pause_moves_later_dates_and_no_earlier_one(pause, right_after):
    errors, dates = errors_of((n / 10 + pause * (n > 50), n * 100) for n in range(1, 400))
    assert abs(errors[50 + right_after :]).max() < 1e-5
    assert dates.at(4999) == pytest.approx(1.8e9 + 4.999, abs=1e-5)


def test_a_file_that_is_read_fast_keeps_its_own_pace():
    _, dates = errors_of((n / 10, n * 10_000) for n in range(1, 1000))
    assert dates.at(9_000_000) - dates.at(0) == pytest.approx(9000, abs=1e-5)


def test_with_no_rate_a_sample_is_dated_by_its_arrival():
    errors, dates = errors_of(((n / 4, n * 77) for n in range(1, 100)), None)
    assert abs(errors).max() < 1e-5 and dates.at(800) == 1.8e9 + 11 / 4


@pytest.mark.parametrize("command", ["analyze", "detect"])
def test_a_radios_clock_is_corrected_with_no_break(cli, monkeypatch, command):
    """Its carrier comes on once the computer's clock has been set forward by an hour."""
    receiver, calls = Receiver({}, dc=0), []

    def now():
        calls.append(time.time())
        if calls[-1] > calls[0] + 0.6:
            receiver.air[98e6] = -35
        return calls[-1] + 3600 * (calls[-1] > calls[0] + 0.2)

    monkeypatch.setattr(dating, "WallClock", lambda: WallClock(now))
    flags = "--center", "97.9M", "--rate", "1M", "--gain", 20.7, "--duration", 1.5, "--json"
    table = ("--mask", -45, "--events") if command == "analyze" else ("--csv",)
    with RtlTcp(receiver) as server:
        done = cli(command, server.address, *flags, *table, "e.csv")
    assert (done.status, done.json["gaps"]) == (0, 0)
    assert calls[0] < column("time")[0] - 3600 < time.time()
