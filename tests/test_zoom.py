"""Zoom and `Downconvert`, against tones of known frequency, level and phase, and against scipy."""

from fractions import Fraction

import numpy as np
import pytest

from gr_afterglow import (
    Analyzer,
    Downconvert,
    PowerSpectrum,
    Settings,
    SettingsError,
    Snapshot,
    Trigger,
    open_recording,
)
from gr_afterglow.core.conversion import cascade
from gr_afterglow.core.samples import SAMPLE_TYPES
from gr_afterglow.results.reference import random_samples

RATE, CENTER = 2.4e6, 868e6


def tones(count, *hz_and_db, rate=RATE):
    time = np.arange(count) / rate
    return sum(10 ** (db / 20) * np.exp(2j * np.pi * hz * time) for hz, db in hz_and_db)


def gain_db(filters, turns):
    """Of the whole cascade, at these frequencies, by the definition of a filter's response."""
    gain = np.ones(len(turns))
    for each in filters:
        size = 256 * each.length
        response = abs(np.fft.fft(each.taps(Fraction(0)), size))
        gain *= np.interp(turns % 1 * size, np.arange(size), response, period=size)
        turns = turns * each.decimation
    return 20 * np.log10(np.maximum(gain, 1e-20))


@pytest.mark.parametrize("decimation", [2, 3, 7, 12, 16, 97, 100, 262, 480, 1176, 17161, 64000])
@pytest.mark.parametrize("edges", [(0.25, 0.75), (0.4, 0.5)])
def test_filters_are_flat_and_reject_aliases(decimation, edges):
    filters, (flat_to, stops_from) = cascade(decimation, *edges), edges
    assert abs(gain_db(filters, np.linspace(0, flat_to, 200) / decimation)).max() < 0.001
    used = min(stops_from, 1 - stops_from)
    aliases = np.arange(1, decimation)[:, None] + np.linspace(-used, used, 41)
    assert gain_db(filters, aliases.ravel() / decimation).max() < -104


def test_bins_cover_the_span_and_at_most_twice_it():
    random = np.random.default_rng(0)
    spans = [*(RATE * 10 ** random.uniform(-7, 0, 300)), *np.linspace(0.1, 1, 181) * RATE]
    for span in spans:
        center = CENTER + random.choice([-1, 1, random.uniform(-1, 1)]) * (RATE - span) / 2
        settings = Settings(samp_rate=RATE, center_freq=CENTER, zoom_center=center, zoom_span=span)
        first, step = settings.freq_hz[0], settings.axis.bin_hz
        assert span <= step * 1024 * (1 + 1e-12) and step * 1024 <= 2 * span * (1 + 1e-12)
        assert CENTER - RATE / 2 - 1e-6 <= first <= center - span / 2 + 1e-6
        assert center + span / 2 - 1e-6 <= first + step * 1024 <= CENTER + RATE / 2 + 1e-6


@pytest.mark.parametrize("span", [1e6, 150e3, 2400])
def test_every_bin_reads_a_tone_and_no_alias(shape, span):
    zoom = {"center_freq": CENTER, "zoom_center": CENTER + 333e3, "zoom_span": span}
    stage = PowerSpectrum(RATE, fft_size=128, shape=shape, window="kaiser", kaiser_beta=20, **zoom)
    settings = stage.settings
    offsets, covered = settings.freq_hz - CENTER, settings.axis.span_hz

    def spectrum(hz):
        stage.mark_gap()
        (db,) = stage(tones(settings.length, (hz, 0)))
        return db

    for at in (0, 1, 37, 64, 127):
        db = spectrum(offsets[at])
        assert db.argmax() == at and db[at] == pytest.approx(0, abs=0.002)
    for away in (0.6, 1, 1.4, 1.5, 1.52, 2, 2.49, 3.7, 4, 10, 96.1):
        for hz in offsets[64] + np.array([away, -away]) * covered:
            if abs(hz) < RATE / 2:
                assert spectrum(hz).max() < -100


def test_a_tone_50_hz_away_and_70_db_down_is_resolved(shape):
    analyzer = Analyzer(RATE, zoom_center=250e3, zoom_span=500, shape=shape)
    analyzer.feed(tones(analyzer.settings.length, (250e3, 0), (250e3 + 50, -70)))
    found = analyzer.snapshot()
    assert np.diff(found.freq_hz).max() < 1
    assert found.channel_power(250e3 + 45, 250e3 + 55) == pytest.approx(-70, abs=0.02)
    assert found.channel_power(250e3 + 20, 250e3 + 30) < -95
    assert found.channel_power(250e3 - 5, 250e3 + 5) == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize("input_type", ["cf32", "sc16", "cu8", "f32"])
def test_results_do_not_depend_on_the_cuts(shape, input_type):
    samples = random_samples(1_500_000, input_type)
    zoom = {"zoom_center": 301e3, "zoom_span": 5e3, "fft_size": 128, "spectra_per_frame": 4}
    found = []
    for cuts in ([], np.sort(np.random.default_rng(1).integers(0, len(samples), 60))):
        analyzer = Analyzer(RATE, input_type=input_type, shape=shape, outputs=("max",), **zoom)
        frames = []
        for part in np.split(samples, cuts):
            analyzer.feed(part)
            frames += analyzer.frames()
        starts = np.concatenate([batch.start for batch in frames])
        assert np.array_equal(starts, np.arange(len(starts)) * 4 * analyzer.settings.hop)
        assert analyzer.samples == len(samples)
        found.append(analyzer.snapshot())
    assert found[0].spectra == analyzer.settings.spectra_in(len(samples)) > 40
    assert np.array_equal(found[0].counts, found[1].counts)
    assert np.array_equal(found[0].max_db, found[1].max_db)
    tone_db = 20 * np.log10(0.15 if input_type == "f32" else 0.3)
    assert found[0].channel_power(299.7e3, 300.3e3) == pytest.approx(tone_db, abs=0.03)


def test_noise_has_the_same_density_in_every_bin():
    noise = np.random.default_rng(2).normal(0, 0.1 / np.sqrt(2), (2**22, 2)).astype(np.float32)
    analyzer = Analyzer(RATE, fft_size=64, zoom_span=200e3, zoom_center=-1e6, unit="dBFS/Hz")
    analyzer.feed(noise)
    assert analyzer.snapshot().mean_db == pytest.approx(-20 - 10 * np.log10(RATE), abs=0.2)


def test_settings_change_while_it_runs():
    signal = tones(2**19, (100e3, -10), (-700e3, -30))
    analyzer, fed = Analyzer(RATE, fft_size=256), 0
    for changes, hz, db in [
        ({"zoom_center": 100e3, "zoom_span": 20e3}, 100e3, -10),
        ({"zoom_center": -700e3}, -700e3, -30),
        ({"zoom_span": 3e3}, -700e3, -30),
        ({"fft_size": 128}, -700e3, -30),
        ({"center_freq": -800e3}, -700e3, -10),
        ({"zoom_span": None, "center_freq": 0}, 100e3, -10),
    ]:
        analyzer.configure(**changes)
        analyzer.feed(signal)
        found, fed = analyzer.snapshot(), fed + len(signal)
        assert found.spectra == found.settings.spectra_in(len(signal)) > 0
        assert (found.gaps, analyzer.samples) == (0, fed)
        reach = 5 * found.settings.axis.bin_hz
        assert found.channel_power(hz - reach, hz + reach) == pytest.approx(db, abs=0.01)


def test_a_shorter_window_uses_the_samples_that_wait():
    stage = PowerSpectrum(RATE, fft_size=256, zoom_span=20e3, window_length=255)
    signal = tones(stage.settings.length - 1, (0, -3))
    assert not len(stage(signal))
    stage.configure(window_length=64)
    db = stage(signal[:0])
    assert len(db) == stage.settings.spectra_in(len(signal)) == 6
    assert db[:, 128] == pytest.approx(-3, abs=0.002)


def test_own_taps_give_what_the_named_window_does():
    zoom, hann = {"fft_size": 64, "zoom_span": 1e5}, np.hanning(65)[:-1]
    own, named = (Settings(samp_rate=RATE, window=each, **zoom) for each in (hann, "hann"))
    assert own.taps == pytest.approx(named.taps, abs=1e-12)


def test_a_bad_sample_spoils_only_the_spectra_that_hold_it(shape):
    stage = PowerSpectrum(RATE, fft_size=64, zoom_span=4e3, shape=shape)
    samples, at = random_samples(600_000), 300_001
    samples[at] = np.nan
    db, settings = stage(samples), stage.settings
    starts = np.arange(len(db)) * settings.hop
    holds = (starts <= at) & (at < starts + settings.length)
    assert np.array_equal(np.isnan(db).all(axis=1), holds) and not np.isnan(db[~holds]).any()


def test_a_trigger_counts_input_samples_and_saves_them(tmp_path):
    samples = (1e-4 * random_samples(2_000_000)).astype(np.complex64)
    samples[1_000_000:1_200_000] += tones(200_000, (50_100, -20))
    samples[300_000:500_000] += tones(200_000, (90e3, -20)) * np.hanning(200_000)
    zoom = {"center_freq": CENTER, "zoom_center": CENTER + 50e3, "zoom_span": 10e3}
    trigger = Trigger(RATE, fft_size=128, mask_db=-40, capture_dir=tmp_path, **zoom)
    for part in np.array_split(samples, 23):
        trigger.feed(part)
    trigger.finish()
    (event,) = trigger.events()
    assert 1_000_000 - trigger.settings.length < event.offset < 1_000_000
    assert event.peak_freq == pytest.approx(CENTER + 50_100, abs=45)
    with open_recording(trigger.captures[0]) as capture:
        first = event.offset - round(0.01 * RATE)
        assert np.array_equal(capture.read(0, 250_000), samples[first : first + 250_000])


def test_a_snapshot_keeps_its_settings(tmp_path):
    new = {"zoom_center": 3e5, "zoom_span": 9e4, "pfb_taps": 3, "one_sided": True, "unit": "dBm"}
    new |= {"window": "kaiser", "kaiser_beta": 9, "calibration": [(0, -3), (1e6, 4.5)]}
    analyzer = Analyzer(RATE, fft_size=64, input_type="f32", outputs=("kurtosis",), **new)
    analyzer.feed(random_samples(100_000, "f32"))
    made = analyzer.snapshot()
    made.save(tmp_path / "a.npz")
    loaded = Snapshot.load(tmp_path / "a.npz")
    assert loaded.settings == made.settings and np.array_equal(loaded.kurtosis, made.kurtosis)
    assert np.array_equal(np.load(tmp_path / "a.npz")["freq_hz"], made.freq_hz)
    assert loaded.channel_power(2.9e5, 3.1e5) == pytest.approx(-10.458 - 0.75, abs=0.1)


@pytest.mark.parametrize(
    ("keywords", "named"),
    [
        ({"zoom_span": 3e6}, "zoom_span"),
        ({"zoom_span": 0}, "zoom_span"),
        ({"zoom_span": 0.01}, "zoom_span"),
        ({"zoom_span": 1e3, "zoom_center": 1.2e6}, "zoom_center"),
        ({"zoom_span": 1e3, "zoom_center": 5e3, "center_freq": CENTER}, "absolute"),
        ({"zoom_span": 1e3, "zoom_center": -5e3, "one_sided": True, "input_type": "f32"}, "zoom_c"),
        ({"one_sided": True}, "one_sided"),
        ({"pfb_taps": 17}, "pfb_taps"),
        ({"pfb_taps": 4, "window_length": 100}, "pfb_taps 4 cannot go with window_length"),
        ({"pfb_taps": 4, "window": np.ones(1024)}, "pfb_taps"),
        ({"pfb_taps": 16, "fft_size": 2**20, "zoom_span": 1e3}, "pfb_taps x fft_size"),
        ({"unit": "dBm/Hz"}, "calibration or an offset_db"),
        ({"fft_size": 2**20, "levels": 1024}, "levels"),
        ({"fft_size": 2**21}, "fft_size"),
        ({"calibration": [1, 2, 3]}, "calibration"),
        ({"calibration": [(0, np.nan)]}, "calibration"),
        ({"calibration": [(0, -200), (1, 200)]}, "calibration"),
    ],
)
def test_conflicts_are_refused_by_name(keywords, named):
    with pytest.raises(SettingsError, match=named):
        Settings(samp_rate=RATE, **keywords)


@pytest.mark.parametrize("decimation", [1, 2, 7, 100, 131, 1000])
def test_downconvert_gives_the_signal_at_each_output(shape, decimation):
    out_rate, offset = RATE / decimation, 123456.7
    wanted = [(0.39 * out_rate, -6), (-0.1 * out_rate, -20)]
    unwanted = [(offset + 0.501 * out_rate, 0)] if decimation > 1 else []
    count = 400 * decimation + 5
    samples = tones(count, *[(hz + offset, db) for hz, db in wanted], *unwanted)
    stage = Downconvert(RATE, offset, decimation, shape=shape)
    whole = stage(samples)
    assert len(whole) == (count - 1 - stage.delay) // decimation + 1 > 350
    assert whole[50:] == pytest.approx(
        tones(count, *wanted)[::decimation][50 : len(whole)], abs=3e-5
    )
    again = Downconvert(RATE, offset, decimation, shape=shape)
    parts = [again(part) for part in np.split(samples, [0, 1, 2, count // 3, count // 3 + 7])]
    assert np.array_equal(np.concatenate(parts), whole)


@pytest.mark.parametrize("input_type", ["sc16", "sc8", "cu8", "f32"])
def test_downconvert_unpacks(shape, input_type):
    packed = random_samples(20_000, input_type)
    found = Downconvert(RATE, 3e5, 10, input_type, shape=shape)(packed)
    right = Downconvert(RATE, 3e5, 10, shape=shape)(SAMPLE_TYPES[input_type].to_complex(packed))
    assert found[50:] == pytest.approx(right[50:], abs=1e-6)


def test_the_phase_is_exact_after_a_trillion_samples(shape):
    offset, start = 123456.789, 10**12 + 3
    stage = Downconvert(RATE, offset, 5, shape=shape)
    stage.skip(start)
    step = Fraction(offset) / Fraction(RATE)
    turns = np.array([float(step * n % 1) for n in range(start, start + 2000)])
    assert stage(np.exp(2j * np.pi * turns))[50:] == pytest.approx(1, abs=2e-6)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [((2e6, 4), "offset_hz"), ((0, 0), "decimation"), ((0, 2.5), "whole"), ((0, 65537), "prime")],
)
def test_downconvert_refuses(arguments, named):
    with pytest.raises(SettingsError, match=named):
        Downconvert(RATE, *arguments)
