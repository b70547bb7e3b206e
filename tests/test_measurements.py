"""Kurtosis, percentiles and distortion, and where users meet them: the commands and notebooks."""

import csv
import warnings
import wave

import numpy as np
import pytest
from scipy import signal

import gr_afterglow
from gr_afterglow import AfterglowWarning, Analyzer, InputError, Snapshot, open_recording
from support import in_calls, joined, noise, packed, plain_spectra, tone, write_sigmf

RATE = 1e6
LOW_PASS = signal.butter(8, 0.17, output="sos")


def snapshot_of(samples, rate=RATE, **keywords):
    return in_calls(Analyzer(rate, **keywords), samples, [100_003]).snapshot()


def kurtosis_of(db):
    power, count = 10 ** (db / 10), len(db)
    return (count + 1) / (count - 1) * (count * (power**2).sum(0) / power.sum(0) ** 2 - 1)


@pytest.mark.parametrize("level", [-20, -150, 150])
def test_kurtosis_of_frames_totals_and_merged_totals(shape, level):
    samples = noise(64 * 100, level) + tone(6400, 0.25, level + 10)
    samples[1000:1200] += tone(200, -0.25, level + 20)
    keywords = {"fft_size": 64, "overlap": 0, "spectra_per_frame": 30, "outputs": ("kurtosis",)}
    analyzer = in_calls(Analyzer(RATE, shape=shape, **keywords), samples, [701])
    db = plain_spectra(samples, 64, 64)
    of_frames = np.array([kurtosis_of(db[first : first + 30]) for first in (0, 30, 60)])
    assert joined(analyzer.frames(), "kurtosis") == pytest.approx(of_frames, rel=1e-3, abs=1e-4)
    found = analyzer.snapshot().kurtosis
    assert found == pytest.approx(kurtosis_of(db), rel=1e-3, abs=1e-4)
    assert found[48] < 0.1 and found[16] > 10
    one, two, rest = (snapshot_of(part, **keywords) for part in np.split(samples, [64, 2560]))
    assert np.isnan(one.kurtosis).all()
    assert one.merge(two).merge(rest).kurtosis == pytest.approx(found, rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("more", [{}, {"pfb_taps": 4}, {"zoom_span": 4e5}])
def test_kurtosis_is_1_on_noise(shape, more):
    found = snapshot_of(noise(2**24), fft_size=64, outputs=("kurtosis",), shape=shape, **more)
    assert found.kurtosis == pytest.approx(1, rel=0.02)


def test_kurtosis_has_no_value_where_float32_loses_it(shape):
    keywords = {"fft_size": 64, "spectra_per_frame": 50, "offset_db": 100, "shape": shape}
    analyzer = Analyzer(RATE, outputs=("kurtosis",), **keywords)
    analyzer.feed(tone(3000, 0.25, -195) + tone(3000, -0.25, -175))
    found = analyzer.snapshot()
    for values in (found.kurtosis, found.merge(found).kurtosis, *analyzer.frames()[0]["kurtosis"]):
        assert np.isnan(values[48]) and 0 <= values[16] < 0.001


def test_kurtosis_only_when_asked_for():
    plain, asked = snapshot_of(noise(5000)), snapshot_of(noise(5000), outputs=("kurtosis",))
    assert plain.kurtosis is None and asked.merge(plain).kurtosis is None
    assert np.array_equal(plain.counts, asked.counts)


def test_percentiles_are_numpys():
    samples = noise(2**18) + tone(2**18, 0.25, -10)
    found, db = snapshot_of(samples, fft_size=64), plain_spectra(samples, 64, 32)
    for percent, tolerance in ((0, 0.3), (10, 0.3), (50, 0.15), (99, 0.4), (100, 0.01)):
        right = np.percentile(db, percent, axis=0)
        assert found.percentile(percent) == pytest.approx(right, abs=tolerance)


def test_a_percentile_outside_the_histogram_is_not_made_up(cli, tmp_path):
    path = write_sigmf(tmp_path / "r", noise(2**16, -70) + tone(2**16, 0.25, -10))
    flags = "--ref-level", -20, "--percentile", 50, "--npz", tmp_path / "a.npz"
    assert "p50_db is NaN in 3 bins" in cli("analyze", path, *flags).err
    assert np.isnan(np.load(tmp_path / "a.npz")["p50_db"][767:770]).all()


def distorted(count, noise_db, cycles=997 / 48e3):
    harmonics = tone(count, cycles, -0.01) + tone(count, 2 * cycles, -80.01)
    return (harmonics + tone(count, 3 * cycles, -70.01) + noise(count, noise_db)).real.copy()


@pytest.mark.parametrize("cycles", [997 / 48e3, 0.3071], ids=["plain", "aliased"])
@pytest.mark.parametrize("one_sided", [False, True])
def test_distortion_of_a_sine(cycles, one_sided):
    keywords = {"input_type": "f32", "window": "kaiser", "kaiser_beta": 20, "fft_size": 4096}
    samples = distorted(2**18, -90.01, cycles) + np.float32(0.3)
    found = snapshot_of(samples, 48e3, one_sided=one_sided, **keywords).distortion()
    assert found.freq_hz == pytest.approx(cycles * 48e3, abs=0.01)
    assert found.power_db == pytest.approx(-0.01 if one_sided else -6.03, abs=0.02)
    assert found.harmonics_dbc == pytest.approx({2: -80, 3: -70}, abs=0.03)
    assert (found.snr_db, found.sfdr_db) == pytest.approx((90, 70), abs=0.1)
    assert found.thd_db == pytest.approx(10 * np.log10(1.1e-7), abs=0.02)
    assert found.sinad_db == pytest.approx(-10 * np.log10(1.11e-7), abs=0.02)


@pytest.mark.parametrize("harmonics", [{}, {2: -75, 3: -72}])
def test_harmonics_are_judged_by_the_noise_beside_them(harmonics):
    white = noise(2**18, -50).real
    shaped = np.diff(white, 2, prepend=(0, 0)) if harmonics else signal.sosfilt(LOW_PASS, white)
    lines = sum(tone(2**18, n * 0.0208, db).real for n, db in {1: 0, **harmonics}.items())
    keywords = {"input_type": "f32", "one_sided": True, "kaiser_beta": 20, "fft_size": 4096}
    found = snapshot_of((lines + shaped).astype("f4"), **keywords).distortion()
    assert found.harmonics_dbc == pytest.approx(harmonics, abs=0.2)
    assert found.snr_db == pytest.approx(10 * np.log10(0.5 / shaped.var()), abs=0.15)


def test_noise_is_no_harmonic_and_no_tone():
    found = snapshot_of(noise(2**19, -30) + tone(2**19, 0.0417, -20), fft_size=512).distortion()
    assert found.harmonics_dbc == {} and found.thd_db is None
    assert (found.power_db, found.snr_db, found.sinad_db) == pytest.approx((-20, 10, 10), abs=0.03)
    with pytest.raises(InputError, match="no tone"):
        snapshot_of(noise(2**16)).distortion()


@pytest.mark.parametrize("hz", [100, 200, 250, 23_900, 23_990])
@pytest.mark.parametrize("one_sided", [False, True])
def test_a_tone_near_dc_or_half_the_rate_needs_finer_bins(hz, one_sided):
    samples = distorted(2**19, -90, hz / 48e3)
    keywords = {"input_type": "f32", "one_sided": one_sided}
    with pytest.raises(InputError, match="too near"):
        snapshot_of(samples, 48e3, **keywords).distortion()
    found = snapshot_of(samples, 48e3, fft_size=65536, **keywords).distortion()
    level = -0.01 if one_sided else -6.03
    assert (found.freq_hz, found.power_db) == pytest.approx((hz, level), abs=0.02)


@pytest.mark.parametrize("window", ["hann", "blackman-harris"])
def test_a_tone_half_way_between_two_bins_is_measured(window):
    for khz in range(101, 141, 2):
        samples = tone(2**15, khz / 2048, -6) + noise(2**15, -90, khz)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*lobes overlap")
            found = snapshot_of(samples, 2.048e6, window=window).distortion()
        assert found.power_db == pytest.approx(-6, abs=0.02)


@pytest.mark.parametrize("hz", [280, 9590, 11_950, 15_950])
def test_harmonics_that_overlap_are_mentioned(hz):
    snapshot = snapshot_of(distorted(2**17, -90, hz / 48e3), 48e3, input_type="f32")
    with pytest.warns(AfterglowWarning, match="lobes overlap"):
        assert snapshot.distortion().freq_hz == pytest.approx(hz, abs=0.1)


def test_a_stronger_line_at_the_centre_is_mentioned():
    samples = noise(2**17, -70) + tone(2**17, 0, -10) + tone(2**17, 0.0417, -30)
    with pytest.warns(AfterglowWarning, match="left out as DC, and is 20 dB over"):
        assert snapshot_of(samples).distortion().power_db == pytest.approx(-30, abs=0.02)


@pytest.fixture
def sine(tmp_path):
    with wave.open(str(tmp_path / "sine.wav"), "wb") as file:
        file.setparams((1, 2, 48000, 0, "NONE", ""))
        file.writeframes(np.rint(32767 * distorted(96_000, -95)).astype("<i2").tobytes())
    return tmp_path / "sine.wav"


def test_the_command_on_real_input(cli, sine, tmp_path):
    plain = cli("analyze", sine, "--json")
    assert "--one-sided" in plain.err and plain.json["peak"]["freq_hz"] > 0
    assert [each["freq_hz"] for each in plain.json["peaks"]] == pytest.approx(
        [997, 2991, 1994], abs=3
    )
    assert plain.json["peaks"][0]["db"] == pytest.approx(-6.03, abs=0.02)
    flags = "--one-sided", "--distortion", "--png", tmp_path / "a.png"
    done = cli("analyze", sine, *flags, "--json")
    assert "--one-sided" not in done.err and "--kaiser-beta" in done.err
    found = done.json["distortion"]
    assert (found["freq_hz"], found["power_db"]) == pytest.approx((997, -0.01), abs=0.02)
    assert found["harmonics_dbc"] == pytest.approx({"2": -80, "3": -70}, abs=0.1)
    assert f"THD {found['thd_db']:.2f} dBc" in cli("analyze", sine, *flags).out


def test_dc_is_listed_at_0_hz(cli, tmp_path):
    (noise(9000, -80).real + np.float32(0.5)).tofile(tmp_path / "dc.f32")
    flags = "--rate", "48k", "--one-sided", "--window", "flat-top", "--json"
    (found,) = cli("analyze", tmp_path / "dc.f32", *flags).json["peaks"]
    assert (found["freq_hz"], found["db"]) == pytest.approx((0, -3.01), abs=0.02)


def test_only_a_reference_is_bound_to_its_tuning(cli, tmp_path):
    hops = [{"sample_start": 0, "frequency": 1e8}, {"sample_start": 5000, "frequency": 2e8}]
    path = write_sigmf(tmp_path / "r", noise(10_000), captures=hops)
    (tmp_path / "table.csv").write_text("1e6,3\n1e9,4\n")
    flags = "--calibration", tmp_path / "table.csv", "--unit", "dB", "--npz", tmp_path / "a.npz"
    events = "--mask", -100, "--events", tmp_path / "events.csv"
    assert len(cli("analyze", path, *flags, *events, "--json").json["tunings"]) == 2
    assert {row["unit"] for row in csv.DictReader((tmp_path / "events.csv").open())} == {"dB"}
    done = cli("analyze", path, "--reference", tmp_path / "a-2.npz", "--json")
    assert [each["center_freq"] for each in done.json["tunings"]] == [2e8]
    assert "leaving out 1" in done.err


def test_dcf77s_carrier_is_placed(cli, recordings):
    path = recordings / "20171127T104156Z_77500_DF0KL_iq.wav"
    with open_recording(path) as recording:
        samples, rate = recording.read_complex().astype(complex), recording.samp_rate
    spectrum = abs(np.fft.fft(samples * np.hanning(len(samples)), 2**23))
    right = 77500 + np.fft.fftfreq(2**23, 1 / rate)[spectrum.argmax()]
    found = cli("analyze", path, "--zoom-center", 77510, "--rbw", 0.2, "--json").json
    assert 0.1 < found["rbw_hz"] <= 0.2
    assert found["peaks"][0]["freq_hz"] == pytest.approx(right, abs=0.05)


@pytest.fixture
def channel(tmp_path):
    """Noise of -20 dBFS from 100.1 to 100.2 MHz, over a floor of -100 dBFS/Hz."""
    spectrum, hz = np.fft.fft(noise(2**18, -10)), np.fft.fftfreq(2**18, 1 / RATE)
    inside = np.fft.ifft(spectrum * (abs(hz - 150e3) < 50e3))
    return write_sigmf(tmp_path / "c", (inside + noise(2**18, -40, 1)).astype("c8"))


def test_named_bands(cli, channel):
    bands = "--band", "own=100.09M:100.21M", "--band", "100.3M:100.4M:200k"
    own, quiet = cli("analyze", channel, *bands, "--json").json["bands"]
    assert (own["name"], own["channel_power_db"]) == ("own", pytest.approx(-20, abs=0.1))
    assert own["occupied_bandwidth_hz"] == pytest.approx(99e3, abs=1e3)
    assert (own["adjacent_lower_db"], own["adjacent_upper_db"]) == pytest.approx(
        (-29.2,) * 2, abs=0.2
    )
    assert quiet["adjacent_lower_db"] == pytest.approx(30, abs=0.2)
    assert quiet["adjacent_upper_db"] is None
    assert f"band own: {own['channel_power_db']:.2f} dBFS" in cli("analyze", channel, *bands).out


@pytest.mark.parametrize(
    ("flags", "size", "is_zoomed"),
    [
        ("--rbw 100", 32768, False),
        ("--rbw 100 --fft-size 256", 256, True),
        ("--rbw 100 --zoom-center 100.15M", 1024, True),
        ("--rbw 100 --zoom-span 20k", 512, True),
    ],
)
def test_rbw_chooses(cli, channel, flags, size, is_zoomed):
    found = cli("analyze", channel, *flags.split(), "--json").json
    assert (found["fft_size"], found["zoomed"]) == (size, is_zoomed) and 50 < found["rbw_hz"] <= 100


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--band 1M:2M", "not within the bins"),
        ("--zoom-center 100M", "--zoom-span"),
        ("--zoom-center 5k --zoom-span 1k", "absolute"),
        ("--zoom-span 10", "coarser resolution"),
        ("--rbw 1 --fft-size 64 --zoom-span 1k", "only one"),
        ("--kaiser-beta 9 --window hann", "--kaiser-beta"),
        ("--unit dBm", "calibration"),
        ("--calibration missing.csv", "missing.csv"),
        ("--percentile 50", "--npz"),
        ("--one-sided", "real input"),
    ],
)
def test_the_command_refuses(cli, channel, flags, named):
    done = cli("analyze", channel, *flags.split())
    assert done.status == 2 and named in done.err and not done.out


def test_files_of_the_command(cli, channel, tmp_path):
    first, second = tmp_path / "first.npz", tmp_path / "second.npz"
    cli("analyze", channel, "--kurtosis", "--percentile", 50, "--npz", first)
    stored = np.load(first)
    assert np.median(stored["kurtosis"]) == pytest.approx(1, abs=0.03)
    assert np.median(stored["p50_db"] - stored["mean_db"]) == pytest.approx(-1.59, abs=0.05)
    assert cli("analyze", channel, "--reference", first, "--npz", second).status == 0
    relative = Snapshot.load(second)
    assert relative.settings.unit == "dB" and relative.mean_db == pytest.approx(0, abs=0.001)
    assert "fft_size" in cli("analyze", channel, "--reference", first, "--fft-size", 64).err
    assert cli("analyze", channel, "--reference", first, "--npz", first).status == 2


def test_a_zoomed_survey_in_pieces_equals_one_pass(cli, channel, tmp_path):
    write_sigmf(tmp_path / "far", noise(2**16), captures=[{"sample_start": 0, "frequency": 4e8}])
    zoom = "--zoom-center", "100.2M", "--zoom-span", "40k", "--fft-size", 64
    flags = *zoom, "--offset-db", -30, "--unit", "dBm"
    out = tmp_path / "out"
    cli("survey", tmp_path, *flags, "--kurtosis", "--piece", 50_000, "--out", out)
    cli("analyze", channel, *flags, "--kurtosis", "--npz", tmp_path / "one.npz")
    (surveyed,), whole = map(Snapshot.load, out.glob("*.npz")), Snapshot.load(tmp_path / "one.npz")
    assert surveyed.spectra == whole.spectra
    assert surveyed.max_db == pytest.approx(whole.max_db, abs=0.002)
    assert surveyed.kurtosis == pytest.approx(whole.kurtosis, rel=0.001)
    notes = {row["file"]: row["note"] for row in csv.DictReader((out / "files.csv").open())}
    assert "zoom_center" in notes[str(tmp_path / "far.sigmf-data")]


def test_one_call_for_notebooks(tmp_path):
    samples = tone(50_000, 0.125, -20) + noise(50_000, -50)
    path = write_sigmf(tmp_path / "r", packed(samples, "sc16"), "ci16_le")
    with open_recording(path) as recording:
        assert recording.read_complex(7, 100) == pytest.approx(samples[7:107], abs=3e-5)
        assert len(recording.read_complex(49_000)) == 1000 and len(repr(recording)) < 200
    found = gr_afterglow.analyze(path, fft_size=256, duration=0.01, outputs=("kurtosis",))
    assert (found.spectra, found.freq_hz[found.kurtosis.argmin()]) == (77, 100.125e6)
    assert "77 spectra" in repr(found) and len(repr(found)) + len(repr(found.settings)) < 300
    axes = found.plot()
    mhz, db = axes.lines[0].get_data()
    assert (mhz[db.argmax()], db.max()) == pytest.approx((100.125, -20), abs=0.1)
    assert "dBFS" in axes.get_ylabel()


def test_one_call_says_what_it_cannot_know(tmp_path):
    hops = [{"sample_start": 0, "frequency": 1e8}, {"sample_start": 5000, "frequency": 2e8}]
    path = write_sigmf(tmp_path / "r", noise(10_000), captures=hops)
    with pytest.raises(InputError, match="2 tunings"):
        gr_afterglow.analyze(path)
    assert gr_afterglow.analyze(path, start=0.005).settings.center_freq == 2e8
    noise(5000).tofile(tmp_path / "bare.cf32")
    with pytest.warns(AfterglowWarning, match="samp_rate"):
        gr_afterglow.analyze(tmp_path / "bare.cf32")
