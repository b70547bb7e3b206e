"""`afterglow detect`, on real recordings and with other programs reading its results."""

import csv
import gzip
import importlib
import json
import signal
import subprocess
import sys

import numpy as np
import pytest

from gr_afterglow import open_recording
from support import WMBUS, environment, noise, packed, run_python, tone, write_sigmf

KEYS = "offset time duration freq_low freq_high center_freq bandwidth_hz power_db peak_db snr_db"


@pytest.mark.parametrize(
    ("name", "transmissions"),
    [
        (WMBUS, [(0, 12500), (73400, 89900)]),
        ("enocean.complex", [(2100, 5500), (20400, 23900), (44300, 47700)]),
        ("esaver.complex16s", [(92000, 126000), (131000, 165000), (170000, 204000)]),
    ],
)
def test_the_recordings_give_their_transmissions(cli, recordings, name, transmissions):
    found = cli("detect", recordings / name, "--json").json
    rate, ended = found["samp_rate"] or 1, [s for s in found["signals"] if not s["ongoing"]]
    spans = [(each["offset"], each["offset"] + each["duration"] * rate) for each in ended]
    np.testing.assert_allclose(spans, transmissions, atol=1000)
    if name == WMBUS:
        assert [s["center_freq"] for s in found["signals"]] == pytest.approx(
            [869.5e6, 868.9e6], abs=3e4
        )


def two_bursts():
    samples = noise(600_000, -60)
    samples[100_000:120_000] += tone(20_000, 0.2, -20)
    samples[300_000:550_000] += tone(250_000, -0.1, -30)
    return samples


def test_json_csv_and_text_agree(cli, tmp_path):
    dated = [{"sample_start": 0, "frequency": 100e6, "datetime": "2026-09-21T14:13:20Z"}]
    path = write_sigmf(tmp_path / "r", two_bursts(), captures=dated)
    signals = cli(
        "detect", path, "--json", "--csv", tmp_path / "s.csv", "--max-duration", 0.1
    ).json["signals"]
    assert [each["center_freq"] for each in signals] == pytest.approx([100.2e6, 99.9e6], abs=300)
    assert signals[1]["time"] == pytest.approx(1.79e9 + 0.3, abs=1e-3) and not signals[1]["ongoing"]
    with (tmp_path / "s.csv").open() as file:
        for row, each in zip(csv.DictReader(file), signals, strict=True):
            assert all(float(row[key]) == each[key] for key in [*KEYS.split(), "ongoing"])
    text = cli("detect", path, "--ignore", "99.8M:100M").out
    assert "100.200" in text and "2026-09-21T14:13:20.1" in text and "1 signal in" in text


def test_a_pipe_gives_the_files_signals_and_bursts(cli, tmp_path):
    path = write_sigmf(tmp_path / "r", two_bursts())
    of_file = cli("detect", path, "--json", "--extract", tmp_path / "a").json
    flags = "--format", "cf32", "--rate", "1M", "--center", "100M", "--extract", tmp_path / "b"
    piped = run_python(
        "-m", "gr_afterglow", "detect", "-", "--json", *flags, input=bytes(two_bursts())
    )
    assert json.loads(piped.stdout) == of_file and of_file["captures"] == 2
    for data in (tmp_path / "a").glob("*-data"):
        other = np.fromfile(tmp_path / "b" / data.name, "c8")
        np.testing.assert_allclose(np.fromfile(data, "c8"), other, atol=1e-6)


@pytest.mark.debian_tools
@pytest.mark.parametrize("kind", ["sigmf", "gzip"])
def test_annotations_are_valid_sigmf_beside_the_samples(cli, tmp_path, kind):
    samples = packed(two_bursts(), "sc16")
    if kind == "sigmf":
        path = write_sigmf(tmp_path / "r", samples, "ci16_le", author="somebody")
        own = [{"core:sample_start": 5, "core:sample_count": 5, "core:label": "mine"}]
        path.write_text(json.dumps(json.loads(path.read_text()) | {"annotations": own}))
    else:
        (path := tmp_path / "r_100M_1000k.cs16.gz").write_bytes(gzip.compress(bytes(samples)))
    for _ in range(2):
        assert cli("detect", path, "--annotate", tmp_path / "out.sigmf-meta").status == 0
    assert (tmp_path / "out.sigmf-data").read_bytes() == bytes(samples)
    read = importlib.import_module("sigmf").sigmffile.fromfile(str(tmp_path / "out.sigmf-meta"))
    read.validate()
    *kept, first, _ = read.get_annotations()
    assert len(kept) == (kind == "sigmf") == bool(read.get_global_field("core:author"))
    assert first["core:sample_start"] == pytest.approx(100_000, abs=512)
    assert first["core:sample_count"] == pytest.approx(20_000, abs=1024)
    assert first["core:freq_lower_edge"] < 100.2e6 < first["core:freq_upper_edge"]


def test_ctrl_c_on_a_pipe_saves_what_was_found(tmp_path):
    flags = "--format", "cf32", "--rate", "1M", "--csv", tmp_path / "s.csv"
    command = [sys.executable, "-m", "gr_afterglow", "detect", "-", *flags]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=environment(), **pipes) as run:
        run.stdin.write(bytes(two_bursts()) + bytes(noise(10**6, -60)))
        run.stdin.flush()
        assert all(run.stdout.readline() for _ in range(3))
        run.send_signal(signal.SIGINT)
        assert run.wait(60) == 130
    assert len((tmp_path / "s.csv").read_text().splitlines()) == 3


def test_it_warns_of_a_needless_band_and_of_too_low_a_rate(cli, tmp_path):
    flags = "--ignore", "1k:2k", "--extract", tmp_path / "cut", "--extract-rate", "1k"
    said = cli("detect", write_sigmf(tmp_path / "r", two_bursts()), *flags).err
    assert "outside its span" in said and "a part of it is lost" in said


def thermometer(rate):
    """A Nexus sensor with the id 181 on channel 1: 21.5 degrees and 47%, sent twelve times."""
    bits, on = f"{181:08b}1000{215:012b}1111{47:08b}", []
    for gap in [*(2000 if bit == "1" else 1000 for bit in bits), 4000] * 12:
        on += [1] * round(500e-6 * rate) + [0] * round(gap * 1e-6 * rate)
    return np.array(on, np.float32)


@pytest.mark.debian_tools
def test_rtl_433_decodes_a_packet_that_was_cut_from_beside_a_stronger_carrier(cli, tmp_path):
    on = thermometer(2.4e6)
    samples = noise(len(on) + 10**6, -40) + tone(len(on) + 10**6, -0.1, -4)
    samples[400_000 : 400_000 + len(on)] += on * tone(len(on), 0.3, -10)
    path = write_sigmf(tmp_path / "wide", samples, sample_rate=2.4e6)
    flags = "--merge-time", "10ms", "--extract", tmp_path / "cut", "--extract-rate", "250k"
    assert len(cli("detect", path, *flags, "--json").json["signals"]) == 2

    def decoded(data, rate):
        command = ["rtl_433", "-c", "0", "-s", rate, "-F", "json", "-r", f"cf32:{data}"]
        lines = subprocess.run(command, capture_output=True, timeout=60, check=True).stdout
        return [json.loads(line) for line in lines.splitlines()]

    _, packet = sorted((tmp_path / "cut").glob("*-data"))
    readings = [(r["id"], r["temperature_C"], r["humidity"]) for r in decoded(packet, "250k")]
    assert (181, 21.5, 47) in readings and not decoded(path.with_suffix(".sigmf-data"), "2400k")
    with open_recording(packet) as cut:
        assert (cut.samp_rate, cut.center_freq) == pytest.approx((250e3, 100.72e6), abs=1e3)


def test_each_tuning_of_a_recording_has_its_own_axis(cli, tmp_path):
    captures = [{"sample_start": 0, "frequency": 1e8}, {"sample_start": 200_000, "frequency": 2e8}]
    path = write_sigmf(tmp_path / "r", two_bursts(), captures=captures)
    signals = cli("detect", path, "--json", "--extract", tmp_path / "cut").json["signals"]
    assert [each["center_freq"] for each in signals] == pytest.approx([100.2e6, 199.9e6], abs=300)
    with open_recording(max((tmp_path / "cut").glob("*-meta"))) as cut:
        assert abs(cut.read_complex()).max() == pytest.approx(10 ** (-30 / 20), rel=0.15)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--extract-rate", "1k"], "needs --extract"),
        (["--extract", "cut", "--extract-rate", "2M"], "over the stream's own"),
        (["--annotate", "r.sigmf-meta"], "also an input"),
        (["--annotate", "other.sigmf-meta"], "holds other samples"),
        (["--ignore", "5"], "not a band"),
        (["--duration", "0.1ms"], "too few"),
    ],
)
def test_what_cannot_be_done_is_refused(cli, tmp_path, monkeypatch, flags, cause):
    monkeypatch.chdir(tmp_path)
    write_sigmf(tmp_path / "other", noise(5000, seed=1))
    done = cli("detect", write_sigmf(tmp_path / "r", noise(5000)), *flags)
    assert done.status == 2 and cause in done.err
