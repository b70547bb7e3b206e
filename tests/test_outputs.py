"""The command as a process: its outputs, its streams, and Ctrl-C."""

import os
import shlex
import subprocess
import sys

import pytest

import writers
from gr_afterglow import Analyzer, InputError, open_recording
from support import environment, run_python, write_sigmf
from writers import DATA


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    """Afterwards they must all be as they were."""
    monkeypatch.chdir(tmp_path)
    hops = [{"sample_start": 0, "frequency": 1e8}, {"sample_start": 1500, "frequency": 2e8}]
    write_sigmf("r", DATA, "ci16_le")
    write_sigmf("hops", b"", "ci16_le", hops, dataset="o-2.bin")
    writers.collection(tmp_path / "c.sigmf-collection", "r", "hops")
    for name, raw in {
        "o-2.bin": DATA,
        "p.C16": DATA,
        "p.TXT": b"sample_rate=1000\ncenter_frequency=9",
        "m.csv": b"0,-9\n1e9,-9",
    }.items():
        (tmp_path / name).write_bytes(raw)
    os.symlink("r.sigmf-data", "soft.npz")
    os.link("r.sigmf-data", "hard.npz")
    os.mkdir("out")
    os.symlink("../r.sigmf-data", "out/panorama.png")

    def contents():
        return {path.name: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()}

    before = contents()
    yield
    assert contents() == before


@pytest.mark.parametrize(
    "arguments",
    [
        "analyze r.sigmf-meta --npz r.sigmf-data",
        "analyze r.sigmf-data --png r.sigmf-meta",
        "analyze r --npz soft.npz",
        "analyze r --npz hard.npz",
        "analyze r --mask m.csv --events m.csv",
        "analyze hops --npz o.bin",
        "analyze p.C16 --png p.TXT",
        "analyze c.sigmf-collection --npz hops.sigmf-meta",
        "view r --screenshot r.sigmf-data",
        "view r --mask m.csv --screenshot m.csv",
        "survey r.sigmf-meta --out out",
    ],
)
def test_no_output_replaces_an_input(cli, inputs, arguments):
    done = cli(*arguments.split())
    assert done.status == 2 and "it is also an input" in done.err


def test_nor_does_the_library_while_it_is_open(inputs):
    with open_recording("r"), pytest.raises(InputError, match="also an input"):
        Analyzer(1e6).snapshot().save("r.sigmf-data")


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("{} - --format sc16 --npz p.C16 <p.C16", 2, "also an input"),
        ("{} r >&-", 2, "standard output is closed"),
        ("{} - --format cu8 <&-", 2, "standard input: it is closed"),
        ("{} r >/dev/full", 1, "No space left on device"),
        ("{} r --npz /dev/full", 1, "No space left on device: '/dev/full'"),
        ("{} r --png /dev/full", 1, "No space left on device: '/dev/full'"),
        ("{} p.C16 2>&-", 0, None),
        ("{} p.C16 2>/dev/full", 0, None),
    ],
)
def test_closed_and_full_streams(inputs, line, status, cause):
    command = line.format(f"{shlex.quote(sys.executable)} -m gr_afterglow analyze")
    done = subprocess.run(
        ["bash", "-c", command], env=environment(), capture_output=True, text=True, timeout=300
    )
    assert done.returncode == status
    if cause:
        assert cause in done.stderr and all(
            each.startswith("afterglow: ") for each in done.stderr.splitlines()
        )
    else:
        assert done.stdout.startswith("p.C16: 3,001 sc16 samples")


INTERRUPTED_IMPORT = """
import os, signal, sys
from gr_afterglow.frontends.cli.process import run_as_process

def interrupt(event, arguments, wanted=sys.argv.pop()):
    if event == "import" and arguments[0] == wanted:
        os.kill(os.getpid(), signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(interrupt)
run_as_process()
"""


@pytest.mark.parametrize("module", ["socket", "argparse", "datetime", "pyopencl", "matplotlib"])
def test_ctrl_c_while_it_starts(inputs, module):
    done = run_python("-c", INTERRUPTED_IMPORT, "analyze", "r", "--png", "o.png", module)
    assert (done.returncode, done.stdout, done.stderr) == (130, "", "")
