"""Large FFTs, real input, the filter bank and calibration, against numpy and scipy in float64."""

import numpy as np
import pytest
from scipy import signal

from gr_afterglow import AfterglowWarning, Analyzer, PowerSpectrum, Settings, SettingsError, Trigger
from support import in_calls, joined, noise, plain_spectra, tone

RATE = 1e6


def assert_levels(found, right):
    """To 0.02 dB, within 70 dB of the strongest."""
    strong = right > right.max() - 70
    assert found.shape == right.shape and abs(found - right)[strong].max() < 0.02


def mean_db(db):
    return 10 * np.log10(np.mean(10 ** (db / 10), axis=0))


@pytest.mark.parametrize(("power", "levels"), [(17, 128), (18, 64), (20, 16)])
def test_large_sizes_work_with_the_defaults(shape, power, levels):
    size = 2**power
    samples = noise(2 * size) + tone(2 * size, 0.1234567, -40)
    found = in_calls(Analyzer(RATE, fft_size=size, shape=shape), samples, [300_001]).snapshot()
    right = plain_spectra(samples, size, size // 2)
    assert_levels(found.max_db, right.max(axis=0))
    assert_levels(found.mean_db, mean_db(right))
    rows = np.clip((right + 120) * levels // 120, 0, levels - 1)
    counts = np.array([(rows == row).sum(axis=0) for row in range(levels)])
    assert (found.counts.sum(axis=0) == 3).all() and abs(found.counts - counts).sum() < size / 500


def test_default_levels_rise_again():
    large = Settings(samp_rate=RATE, fft_size=2**20)
    assert (large.levels, large.replace(fft_size=1024).levels) == (16, 128)
    assert large.replace(levels=8).replace(fft_size=1024).levels == 8


def test_a_trigger_names_the_bin_among_a_quarter_of_a_million(shape):
    size = 2**18
    trigger = Trigger(RATE, fft_size=size, mask_db=-30, shape=shape)
    trigger.feed(tone(size, 100_001 / size, -20) + tone(size, -70_000 / size, -25))
    trigger.finish()
    (event,) = trigger.events()
    assert event.peak_freq == pytest.approx(RATE * 100_001 / size, abs=0.01)
    assert event.peak_db == pytest.approx(-20, abs=0.02)
    assert event.freq_low == pytest.approx(-RATE * 70_000 / size, abs=3 * RATE / size)


@pytest.mark.parametrize("size", [64, 1024, 2**15])
def test_one_sided_is_scipys_density(shape, size):
    samples = noise(6 * size).real + tone(6 * size, 0.1, -3).real + np.float32(0.1)
    keywords = {"input_type": "f32", "one_sided": True, "unit": "dBFS/Hz", "window": "hann"}
    analyzer = Analyzer(RATE, fft_size=size, shape=shape, **keywords)
    found = in_calls(analyzer, samples, [1001, 77_777]).snapshot()
    freq, density = signal.welch(samples.astype(float), RATE, nperseg=size, detrend=False)
    assert found.freq_hz == pytest.approx(freq[:-1])
    assert_levels(found.mean_db, 10 * np.log10(density[:-1] / 0.5))
    assert found.counts.shape == (128, size // 2)


@pytest.mark.parametrize("more", [{}, {"pfb_taps": 4}, {"zoom_center": 125e3, "zoom_span": 2e4}])
def test_a_full_scale_sine_reads_0(shape, more):
    analyzer = Analyzer(RATE, input_type="f32", one_sided=True, shape=shape, **more)
    analyzer.feed(tone(100_000, 0.125).real.copy())
    found = analyzer.snapshot()
    assert found.freq_hz[found.max_db.argmax()] == pytest.approx(125e3)
    assert found.max_db.max() == pytest.approx(0, abs=0.002)


@pytest.mark.parametrize(("size", "taps"), [(64, 16), (1024, 4), (1024, 3), (2**15, 2)])
def test_the_filter_bank_folds_its_weights(shape, size, taps):
    samples = noise((taps + 3) * size) + tone((taps + 3) * size, 0.25, -6)
    stage = PowerSpectrum(RATE, fft_size=size, pfb_taps=taps, shape=shape)
    found = np.concatenate([stage(part) for part in np.array_split(samples, 5)])
    weights = stage.settings.taps
    windows = np.lib.stride_tricks.sliding_window_view(samples, taps * size)[:: size // 2]
    # Every so many bins of the long FFT, which needs no folding.
    right = np.fft.fftshift(np.fft.fft(windows * weights)[:, ::taps], axes=1) / weights.sum()
    assert_levels(found, 20 * np.log10(abs(right)))
    assert found[:, 3 * size // 4] == pytest.approx(-6, abs=0.5)


@pytest.mark.parametrize(
    ("keywords", "bins_away", "leakage"),
    [
        ({"window": "kaiser", "kaiser_beta": 20}, 7, -140),
        ({"window": "kaiser", "kaiser_beta": 16, "pfb_taps": 8}, 2, -140),
        ({"pfb_taps": 4}, 2, -105),
    ],
)
def test_leakage(shape, keywords, bins_away, leakage):
    stage = PowerSpectrum(RATE, shape=shape, **keywords)
    (on_a_bin,) = stage(tone(stage.settings.length, 100 / 1024))
    assert on_a_bin[612] == pytest.approx(0, abs=0.002)
    stage.mark_gap()
    (between,) = stage(tone(stage.settings.length, 100.37 / 1024))
    assert between[abs(np.arange(1024) - 612.37) > bins_away].max() < leakage


def test_kaisers_beta_is_scipys():
    taps = Settings(samp_rate=RATE, window="kaiser", kaiser_beta=13.5).taps
    right = signal.get_window(("kaiser", 13.5), 1024)
    assert taps == pytest.approx(right / right.sum(), rel=1e-6)


TABLE = [(99.7e6, -30.0), (100.1e6, -21.0), (101e6, -39.0)]


def correction(freq_hz):
    return np.interp(freq_hz, *np.transpose(TABLE))


@pytest.mark.filterwarnings("ignore:the calibration covers only")
def test_calibration_is_by_true_frequency_in_every_result(shape):
    samples, outputs = noise(20_480), ("max", "min", "mean", "hold", "live")
    keywords = {"calibration": TABLE, "offset_db": 2, "unit": "dBm", "spectra_per_frame": 39}
    analyzer = Analyzer(RATE, center_freq=1, outputs=outputs, shape=shape, **keywords)
    for center in (100e6, 100.7e6):
        analyzer.configure(center_freq=center)
        analyzer.feed(samples)
        found, frames = analyzer.snapshot(), analyzer.frames()
        right = plain_spectra(samples) + correction(center + np.arange(-512, 512) * RATE / 1024) + 2
        high, mean = right.max(axis=0), mean_db(right)
        for name, trace in zip(outputs, (high, right.min(axis=0), mean, high, mean), strict=True):
            assert_levels(joined(frames, name)[0], trace)
            assert_levels(getattr(found, f"{name}_db"), trace)
        assert abs(found.occupancy(-75) - (right >= -75).mean(axis=0)).sum() < 0.1


def test_a_mask_and_its_events_are_in_dbm(shape, tmp_path):
    (tmp_path / "table.csv").write_text("MHz;dB\n99,7;-30\n100,1;-21\n101;-39\n")
    keywords = {"center_freq": 100e6, "calibration": tmp_path / "table.csv", "unit": "dBm"}
    trigger = Trigger(RATE, mask_db=-35, shape=shape, **keywords)
    trigger.feed(tone(5000, -0.375, -9) + tone(5000, 0.125, -10))
    trigger.finish()
    (event,) = trigger.events()
    assert event.freq_low > 100.1e6 and (event.peak_freq, event.unit) == (100.125e6, "dBm")
    assert event.peak_db == pytest.approx(-10 + correction(100.125e6), abs=0.02)


def test_a_learned_mask_follows_a_new_calibration():
    trigger = Trigger(RATE, center_freq=100e6, learn=0.01)
    trigger.feed(noise(20_000))
    before = trigger.mask_db
    trigger.configure(calibration=TABLE)
    assert trigger.mask_db == pytest.approx(before + correction(trigger.settings.freq_hz), abs=1e-3)


def test_a_density_in_dbm():
    analyzer = Analyzer(RATE, unit="dBm/Hz", calibration=[(0, -50)], fft_size=64, pfb_taps=4)
    analyzer.feed(noise(2**20, -20))
    found = analyzer.snapshot()
    assert found.mean_db == pytest.approx(-20 - 50 - 60, abs=0.15)
    assert found.channel_power() == pytest.approx(-70, abs=0.02)


def test_a_reference_is_subtracted():
    def snapshot_of(samples, **keywords):
        return in_calls(Analyzer(RATE, **keywords), samples, [len(samples)]).snapshot()

    shaped = signal.lfilter([1, 0.8j], 1, noise(50_000))
    calibrated = {"calibration": [(-5e5, 3), (5e5, -9)], "offset_db": 7, "unit": "dBm/Hz"}
    reference = snapshot_of(shaped, **calibrated)
    louder = snapshot_of(2 * shaped, **calibrated)
    assert louder.relative_to(reference) == pytest.approx(6.0206, abs=0.001)
    live = snapshot_of(2 * shaped, calibration=reference.as_calibration(), unit="dB")
    assert live.mean_db == pytest.approx(6.0206, abs=0.001)
    assert live.channel_power(1e5, 2e5) == pytest.approx(6.0206, abs=0.001)
    with pytest.warns(AfterglowWarning, match="no longer relative.*fft_size"):
        snapshot_of(shaped, calibration=reference.as_calibration(), unit="dB", fft_size=64)
    with pytest.warns(AfterglowWarning, match="covers only -500 kHz"):
        elsewhere = snapshot_of(shaped, center_freq=5e3, **calibrated)
    with pytest.raises(SettingsError, match="center_freq"):
        elsewhere.relative_to(reference)


def test_the_mirror_of_a_real_signal_is_calibrated_as_the_signal():
    table = [(20, 20), (200, 0), (24e3, 0)]
    trigger = Trigger(48e3, input_type="f32", calibration=table, mask_db=-35)
    trigger.feed(tone(9000, 1 / 16, -40).real.copy())
    trigger.finish()
    assert not trigger.events()
    assert trigger.snapshot().max_db[[512 - 64, 512 + 64]] == pytest.approx(-46.02, abs=0.01)
