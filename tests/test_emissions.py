"""The floor and the lists of signals in `analyze` and `survey`."""

import csv

import numpy as np
import pytest

import scenes
from gr_afterglow import analyze
from support import WMBUS, noise, tone, write_sigmf

KIWI, COUNT = "20171127T104156Z_77500_DF0KL_iq.wav", 2**21


def listed(cli, tmp_path, samples):
    path = write_sigmf(tmp_path / "r", samples.astype("c8"))
    return cli("analyze", path, "--json", "--peaks", 20).json


def wide(width, db):
    return scenes.waveform(np.random.default_rng(0), "noise", COUNT, width) * 10 ** (db / 20)


def test_the_wireless_mbus_recording_has_two(cli, recordings):
    strong, weak = cli("analyze", recordings / WMBUS, "--json", "--peaks", 20).json["peaks"]
    assert strong["freq_low"] < 868.9e6 < strong["freq_high"] < weak["freq_low"] < 869.5e6
    assert weak["freq_high"] > 869.5e6


def test_a_close_carrier_and_one_that_only_the_mean_shows(cli, tmp_path):
    tones = [(0.1, -10), (0.1 + 7 / 1024, -28), (-0.3, -70)]
    found = listed(cli, tmp_path, noise(COUNT, -40) + sum(tone(COUNT, *each) for each in tones))
    for peak, (cycles, db) in zip(found["peaks"], tones, strict=True):
        assert peak["freq_hz"] == pytest.approx(1e8 + cycles * 1e6, abs=300)
        assert peak["power_db"] == pytest.approx(db, abs=0.5)
        assert peak["snr_db"] == pytest.approx(db + 67.08, abs=0.7)


@pytest.mark.parametrize("width", [0.05, 0.3, 0.7])
def test_a_wide_signal_is_one_and_is_not_the_floor(cli, tmp_path, width):
    found = listed(cli, tmp_path, noise(COUNT, -40) + wide(width, -20))
    (peak,) = found["peaks"]
    assert found["noise_floor_db"] == pytest.approx(-67.08, abs=0.1)
    assert peak["bandwidth_hz"] == pytest.approx(0.99e6 * width, abs=2e3)
    assert peak["power_db"] == pytest.approx(-20, abs=0.1)
    assert peak["snr_db"] == pytest.approx(20 - 10 * np.log10(width), abs=0.3)


@pytest.mark.parametrize(("width", "center"), [(0.3, 0), (0.6, 0.05), (0.2, 0.4)])
def test_nor_is_a_generators_clean_signal_or_one_at_the_edge(cli, tmp_path, width, center):
    snr_db = 25 if center > 0.3 else 55
    signal = wide(width, -80 + snr_db + 10 * np.log10(width)) * tone(COUNT, center)
    found = listed(cli, tmp_path, noise(COUNT, -80) + signal)
    assert found["noise_floor_db"] == pytest.approx(-107.08, abs=0.1)
    assert found["peaks"][0]["snr_db"] == pytest.approx(snr_db, abs=0.5)


def test_a_comb_adjacent_channels_and_a_pulse(cli, tmp_path):
    count = 2**18
    comb = sum(tone(count, n / 128 + 0.001, -45) for n in range(-60, 60))
    path = write_sigmf(tmp_path / "comb", noise(count, -60) + comb)
    assert len(cli("analyze", path, "--json", "--peaks", 200).json["peaks"]) == 120
    samples = noise(COUNT, -40) + wide(0.02, -30) * (tone(COUNT, -0.3) + tone(COUNT, -0.275))
    samples[5000:5200] += tone(200, 0.15, -10)
    found = sorted(each["freq_hz"] for each in listed(cli, tmp_path, samples)["peaks"])
    assert found == pytest.approx([99.7e6, 99.725e6, 100.15e6], abs=1e4)


def test_a_receivers_usual_passband_is_floor_and_hides_no_tone(cli, tmp_path):
    found = listed(cli, tmp_path, noise(COUNT, -80) + wide(0.8, -40) + tone(COUNT, 0.1, -60))
    assert [peak["freq_hz"] for peak in found["peaks"]] == pytest.approx([100.1e6], abs=300)
    assert found["noise_floor_db"] == pytest.approx(-66.1, abs=0.2)


def test_uneven_noise_has_none(cli, tmp_path):
    spectrum = np.fft.fft(noise(COUNT, -40)) * 10 ** (
        0.1 * np.sin(2 * np.pi * np.fft.fftfreq(COUNT))
    )
    assert listed(cli, tmp_path, np.fft.ifft(spectrum))["peaks"] == []


def test_a_stop_band_is_not_the_floor_and_the_passband_is_not_occupied(cli, recordings, tmp_path):
    assert analyze(recordings / KIWI).noise_floor() == pytest.approx(-68, abs=2)
    assert cli("survey", recordings / KIWI, "--out", tmp_path).status == 0
    table = np.genfromtxt(tmp_path / "occupancy.csv", delimiter=",", names=True)
    is_occupied = table["occupancy"] > 0.5
    assert is_occupied.any() and abs(table["freq_hz"][is_occupied] - 77500).max() < 100


def test_files_of_unknown_tuning_are_not_blended(cli, tmp_path):
    for name, cycles in (("a", 0.125), ("b", -0.25)):
        (noise(50_000, -50) + tone(50_000, cycles, -20)).tofile(tmp_path / f"{name}.cf32")

    def signals(out, *flags):
        done = cli(
            "survey", *tmp_path.glob("*.cf32"), "--rate", "1M", "--out", tmp_path / out, *flags
        )
        assert done.status == 0 and ("reported alone" in done.err) != bool(flags)
        with (tmp_path / out / "signals.csv").open() as file:
            rows = list(csv.DictReader(file))
        assert list(rows[0])[:5] == ["tuning", "freq_hz", "db", "occupancy", "file"]
        return {row["tuning"] for row in rows}, [float(row["occupancy"]) for row in rows]

    names = {"unknownHz_1000000sps", "unknownHz_1000000sps-2"}
    assert signals("apart") == (names, [1, 1])
    assert signals("joined", "--center", "1M")[1] == pytest.approx([0.5, 0.5], abs=0.02)


def test_over_a_reference_a_wide_signals_power_is_its_mean_ratio(cli, tmp_path):
    cold = write_sigmf(tmp_path / "cold", noise(COUNT, -40))
    cli("analyze", cold, "--npz", tmp_path / "cold.npz")
    # A tenth of the span, with as much power as all the noise: ten times its density.
    samples = (noise(COUNT, -40) + wide(0.1, -40)).astype("c8")
    sky = write_sigmf(tmp_path / "sky", samples)
    (found,) = cli("analyze", sky, "--reference", tmp_path / "cold.npz", "--json").json["peaks"]
    assert found["power_db"] == pytest.approx(10, abs=0.3)


@pytest.mark.parametrize("place", [102.4, 102.5])
def test_over_a_reference_leakage_does_not_lower_a_tones_power(cli, tmp_path, place):
    flags, reference = ("--window", "rectangular"), tmp_path / "cold.npz"
    cli("analyze", write_sigmf(tmp_path / "cold", noise(COUNT, -40)), "--npz", reference, *flags)
    sky = write_sigmf(tmp_path / "sky", noise(COUNT, -40) + tone(COUNT, place / 1024, -50))
    found = cli("analyze", sky, "--reference", reference, "--json", *flags).json["peaks"][0]
    # A tenth of the tone leaks beyond its band, with or without a reference.
    assert found["power_db"] == pytest.approx(-10 + 10 * np.log10(0.9 * 1024), abs=0.3)
