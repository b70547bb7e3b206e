"""Measuring, merging, saving and loading snapshots."""

import json
import math

import numpy as np
import pytest
import scipy.signal

from gr_afterglow import Analyzer, InputError, SettingsError, Snapshot
from gr_afterglow.core.tapers import WINDOWS
from support import in_calls, noise, plain_spectra, tone


def snapshot_of(samples, **settings):
    return in_calls(Analyzer(1e6, **settings), samples, [10**9]).snapshot()


@pytest.mark.parametrize("window", WINDOWS)
@pytest.mark.parametrize("keywords", [{}, {"unit": "dBFS/Hz", "window_length": 700}])
def test_channel_power_of_a_tone_and_of_noise(window, keywords):
    of_tone = snapshot_of(tone(20000, 0.1234, -17), window=window, **keywords)
    assert of_tone.channel_power(50e3, 200e3) == pytest.approx(-17, abs=0.05)
    of_noise = snapshot_of(noise(2**21), window=window, **keywords)
    assert of_noise.channel_power(-123.4e3, 126.6e3) == pytest.approx(
        -20 + 10 * math.log10(0.25), abs=0.05
    )


def test_bandwidth_neighbours_and_floor():
    channel = scipy.signal.oaconvolve(noise(2**21, -10), scipy.signal.firwin(2001, 0.2), "same")
    totals = snapshot_of((channel + noise(2**21, -50, 1)).astype("c8"), center_freq=1e8)
    band = totals.occupied_bandwidth()
    assert band.width_hz == pytest.approx(198e3, rel=0.01) and band.low_hz == pytest.approx(
        99.901e6, abs=1e3
    )
    np.testing.assert_allclose(totals.adjacent_channel_ratio(1e8, 150e3, 250e3), -40, atol=0.1)
    assert totals.noise_floor() == pytest.approx(-77.08, abs=0.05)
    assert snapshot_of(noise(1024)).noise_floor() == pytest.approx(-47.08, abs=0.6)
    with pytest.raises(SettingsError, match="not within the span"):
        totals.channel_power(0, 1e3)


def test_occupancy_is_exact_on_the_edge_of_a_row():
    samples = noise(200_000)
    wanted = (plain_spectra(samples) >= -45).mean(axis=0)
    assert np.quantile(abs(snapshot_of(samples).occupancy(-45) - wanted), 0.98) < 1e-12


def test_merged_halves_equal_the_whole():
    samples = noise(100 * 512 + 512) * np.linspace(0.1, 1, 101 * 512, dtype="f4")
    samples[3000] = np.nan
    whole = snapshot_of(samples)
    merged = (
        snapshot_of(samples[: 31 * 512])
        .merge(snapshot_of(samples[30 * 512 :]))
        .merge(snapshot_of(samples[:0]))
    )
    for name in ("counts", "max_db", "min_db", "spectra", "bad_spectra"):
        assert np.array_equal(getattr(merged, name), getattr(whole, name))
    np.testing.assert_allclose(merged.mean_db, whole.mean_db, atol=0.001)


@pytest.mark.parametrize("unlike", [{"center_freq": 5.0}, {"window": "hann"}, {"range_db": 100.0}])
def test_unlike_snapshots_do_not_merge(unlike):
    with pytest.raises(SettingsError, match=f"{next(iter(unlike))} .* and"):
        snapshot_of(noise(2000)).merge(snapshot_of(noise(2000), **unlike))


def test_saving_and_loading(tmp_path):
    saved = snapshot_of(noise(40000), window=np.hanning(1024), decay=math.inf, center_freq=3.5)
    saved.save(tmp_path / "s.npz")
    loaded = Snapshot.load(tmp_path / "s.npz")
    assert all(np.array_equal(value, getattr(loaded, name)) for name, value in vars(saved).items())
    (tmp_path / "s.npz").write_bytes((tmp_path / "s.npz").read_bytes()[:5000])
    with pytest.raises(InputError, match=r"s\.npz"):
        Snapshot.load(tmp_path / "s.npz")


@pytest.mark.parametrize("version", [1, 99])
def test_a_file_of_format_1_opens_and_a_later_one_is_refused(tmp_path, version):
    traces = {f"{name}_db": np.full(64, -3.0) for name in ("max", "min", "mean", "live", "hold")}
    images = {"counts": np.ones((2, 64), int), "persistence": np.zeros((2, 64))}
    settings = json.dumps({"samp_rate": 8.0, "fft_size": 64, "levels": 2, "decay": None})
    np.savez(
        tmp_path / "s.npz",
        format_version=version,
        settings=settings,
        spectra=2,
        bad_spectra=0,
        **traces,
        **images,
    )
    if version == 1:
        assert Snapshot.load(tmp_path / "s.npz").freq_hz[0] == -4
    else:
        with pytest.raises(InputError, match="format_version is 99"):
            Snapshot.load(tmp_path / "s.npz")
