"""The engine against known answers and the float64 reference, in both shapes."""

import math

import numpy as np
import pytest
import scipy.signal
from hypothesis import given, settings
from hypothesis import strategies as st

from gr_afterglow import Analyzer, InputError, Settings, SettingsError
from gr_afterglow.core.settings.analysis import FFT_SIZES
from gr_afterglow.core.tapers import WINDOWS
from gr_afterglow.opencl.autotune import plan, table
from gr_afterglow.opencl.device import cl
from gr_afterglow.opencl.ops import stream
from gr_afterglow.opencl.ops.inlet import SharedInlet, UploadInlet
from gr_afterglow.opencl.ops.layout import STATE, fresh_state
from gr_afterglow.opencl.ops.parameters import CpuFft, runnable_qs
from gr_afterglow.results import reference
from support import ALL_OUTPUTS, in_calls, joined, noise, packed, plain_spectra, tone


def assert_matches_reference(analyzer, samples):
    db = reference.spectra_db(samples, analyzer.settings)
    assert reference.disagreement(analyzer.snapshot(), db, analyzer.settings) == ""


def busy(count):
    return noise(count, -40) + tone(count, 0.1234, -6) + tone(count, -0.3, -50)


def test_the_reference_follows_the_definition():
    samples = busy(9000)
    db = reference.spectra_db(samples, Settings(samp_rate=1))
    np.testing.assert_allclose(db, plain_spectra(samples), atol=1e-9)


@pytest.mark.parametrize("window", WINDOWS)
def test_windows_are_scipys(window):
    names = {"rectangular": "boxcar", "kaiser": ("kaiser", 6.76)}
    taps = scipy.signal.get_window(names.get(window, window.replace("-", "")), 1024)
    np.testing.assert_allclose(
        Settings(samp_rate=1, window=window).taps, taps / taps.sum(), atol=1e-12
    )


@pytest.mark.parametrize("spoil", ["max_db", "min_db", "mean_db", "counts"])
def test_the_check_against_the_reference_can_fail(spoil):
    analyzer, samples = Analyzer(1e6), noise(20000)
    totals = in_calls(analyzer, samples, [20000]).snapshot()
    values = getattr(totals, spoil)
    values[...] = np.roll(values, 1, axis=0) if spoil == "counts" else values + 0.03
    db = reference.spectra_db(samples, analyzer.settings)
    assert spoil.removesuffix("_db") in reference.disagreement(totals, db, analyzer.settings)


@pytest.mark.parametrize("size", FFT_SIZES)
def test_every_size(shape, size):
    samples = busy(6 * size + 17)
    analyzer = Analyzer(1e6, fft_size=size, shape=shape, spectra_per_frame=4)
    assert_matches_reference(in_calls(analyzer, samples, [3 * size + 5]), samples)


@pytest.mark.parametrize("input_type", ["sc16", "sc8", "cu8", "f32"])
@pytest.mark.parametrize("length", [1024, 333])
def test_every_sample_type(shape, input_type, length):
    samples = packed(busy(20001), input_type)
    kept = samples.copy()
    analyzer = Analyzer(1e6, input_type=input_type, window_length=length, shape=shape)
    assert_matches_reference(in_calls(analyzer, samples, [20001]), samples)
    assert np.array_equal(samples, kept)


@pytest.mark.parametrize("window", [*WINDOWS, np.bartlett(1024)])
@pytest.mark.parametrize("size", [1024, 4096])
def test_a_full_scale_tone_reads_zero(shape, window, size):
    analyzer = Analyzer(
        1e6, window=window, fft_size=size, window_length=1024, shape=shape, center_freq=5e6
    )
    totals = in_calls(analyzer, tone(4096, 0.125), [4096]).snapshot()
    assert totals.freq_hz[totals.max_db.argmax()] == pytest.approx(5.125e6, abs=300)
    assert totals.max_db[size // 2 + size // 8] == pytest.approx(0, abs=0.002)


@pytest.mark.parametrize(
    ("keywords", "level"), [({}, -47.08), ({"unit": "dBFS/Hz"}, -80.0), ({"offset_db": 7}, -40.08)]
)
def test_the_level_of_white_noise(shape, keywords, level):
    totals = in_calls(Analyzer(1e6, shape=shape, **keywords), noise(2**21), [2**21]).snapshot()
    assert totals.mean_db.mean() == pytest.approx(level, abs=0.02)
    row = totals.counts.sum(axis=1).argmax()
    assert -120 + (row + 0.5) * 120 / 128 == pytest.approx(level, abs=1)


def test_a_burst_of_one_window_loses_little_wherever_it_falls(shape):
    analyzer, losses = Analyzer(1e6, shape=shape), []
    for start in range(1024, 1536, 16):
        samples = np.zeros(4096, np.complex64)
        samples[start : start + 1024] = tone(1024, 0.125)
        analyzer.reset()
        losses.append(-in_calls(analyzer, samples, [4096]).snapshot().max_db.max())
    assert 0.3 < max(losses) <= 0.35


@pytest.mark.parametrize("decay", [0.02, math.inf])
@pytest.mark.parametrize("poison", [np.nan, np.inf, 3e38j, None])
def test_frames_follow_the_definitions_and_recover(shape, decay, poison):
    samples = busy(70000) * np.linspace(1, 0.01, 70000, dtype=np.float32)
    if poison is not None:
        samples[[1000, 20000]] = poison
        samples[30000:42000] = poison  # Whole frames.
    analyzer = Analyzer(
        1e6, shape=shape, outputs=ALL_OUTPUTS, spectra_per_frame=9, rise=0.003, decay=decay,
        live_time=0.01, hold_decay=300, offset_db=3, ref_level=-10, range_db=250,
    )  # fmt: skip
    batches = in_calls(analyzer, samples, [66000]).frames()
    db = reference.spectra_db(samples, analyzer.settings)
    for name, wanted in reference.frames(db, analyzer.settings).items():
        found = joined(batches, name)
        has_value = np.isfinite(found)
        assert np.array_equal(has_value, np.isfinite(wanted))
        assert name == "kurtosis" or has_value.all()
        # A level on the edge of a row may fall either side, and a deep null is beyond float32.
        errors = abs(found - wanted)[has_value]
        assert np.quantile(errors, 0.999) < (1e-5 if wanted.ndim == 3 else 0.02), name
    assert np.array_equal(np.concatenate([b.start for b in batches]), np.arange(15) * 9 * 512)
    assert sum(b.bad_spectra.sum() for b in batches) == np.isnan(db[:, 0]).sum()
    assert_matches_reference(analyzer, samples)


@pytest.mark.parametrize("value", [0, 1e-42, 1e-20])
def test_silence_and_denormals_read_the_floor(shape, value):
    analyzer = Analyzer(1e6, shape=shape, ref_level=-150, range_db=100)
    totals = in_calls(analyzer, np.full(5000, value, np.complex64), [5000]).snapshot()
    assert all((trace == -200).all() for trace in (totals.max_db, totals.min_db, totals.mean_db))
    assert (totals.counts[64] == totals.spectra).all() and totals.spectra == 8


def test_calls_of_any_length_give_the_same(shape):
    samples, results = busy(140000), []
    for sizes in ([131072], [1000], [1], [70000, 3, 0, 511]):
        analyzer = in_calls(Analyzer(1e6, shape=shape, outputs=ALL_OUTPUTS), samples, sizes)
        results.append((analyzer.frames(), analyzer.snapshot()))
    for batches, totals in results[1:]:
        for name in ("counts", "max_db", "min_db", "persistence"):
            assert np.array_equal(getattr(totals, name), getattr(results[0][1], name))
        assert np.array_equal(joined(batches, "max"), joined(results[0][0], "max"))
        np.testing.assert_allclose(totals.mean_db, results[0][1].mean_db, atol=0.001)


@pytest.mark.parametrize("levels", [128, 700])
def test_any_qs_gives_the_same(shape, levels):
    samples, usual = busy(200000), Analyzer(1e6, shape=shape, levels=levels)
    assert_matches_reference(in_calls(usual, samples, [200000]), samples)
    for qs in runnable_qs(usual.device)[:: 1 if levels == 128 else 3]:
        analyzer = in_calls(Analyzer(1e6, shape=shape, levels=levels, qs=qs), samples, [200000])
        assert analyzer.qs == qs
        assert np.array_equal(analyzer.snapshot().counts, usual.snapshot().counts)
        np.testing.assert_allclose(
            analyzer.snapshot().persistence, usual.snapshot().persistence, atol=1e-6
        )


def test_more_hits_in_a_cell_than_a_local_counter_holds(shape):
    analyzer = Analyzer(1e9, fft_size=64, overlap=0.99, shape=shape)
    totals = in_calls(analyzer, np.ones(200063, np.complex64) * 0.9, [10**6]).snapshot()
    assert totals.spectra == totals.counts[:, 32].max() == 200000
    assert totals.mean_db[32] == pytest.approx(20 * math.log10(0.9), abs=0.001)


def test_counts_pass_32_bits(shape):
    analyzer, near = Analyzer(1e6, shape=shape, spectra_per_frame=2), 2**32 - 3
    accumulator, state = analyzer._engine.pipeline.accumulator, fresh_state(1024)
    state[list(STATE).index("closed_good_low")].view(np.uint32)[:] = near
    cl.enqueue_copy(analyzer._engine.pipeline.queue, accumulator._state, state)
    cl.enqueue_copy(
        analyzer._engine.pipeline.queue, accumulator._closed_counts, np.full(128 * 1024, near)
    )
    totals = in_calls(analyzer, np.zeros(1024 + 8 * 512, np.complex64), [10**6]).snapshot()
    assert totals.spectra == totals.counts.max() == near + 9


@pytest.mark.parametrize("inlet", [UploadInlet, SharedInlet])
def test_a_gpus_way_in(monkeypatch, inlet):
    monkeypatch.setattr(stream, "make_inlet", lambda device, **_: inlet(device))
    samples, analyzer = packed(busy(700001), "sc16"), Analyzer(1e6, input_type="sc16")
    analyzer._engine.stream.inlet.max_bytes = 2**18
    analyzer.feed(samples[:400001])
    buffer = analyzer.input_buffer(100000)
    for part in np.split(samples[400001:], 3):
        buffer[:] = part
        analyzer.feed(buffer)
    assert_matches_reference(analyzer, samples)


@pytest.mark.parametrize("size", [256, 1024, 8192, 16384])
def test_the_shipped_gpu_plans(monkeypatch, size):
    entries = [e for e in table.load(table.SHIPPED) if (e.kernel, e.size) == ("fft_gpu", size)]
    fft = max(entries[0].rates, key=entries[0].rates.get)
    monkeypatch.setattr(plan, "choose_fft", lambda *_: fft)
    samples = busy(6 * size + 17)
    analyzer = Analyzer(1e6, fft_size=size, shape="gpu", spectra_per_frame=4)
    assert analyzer._engine.pipeline.plan.fft == fft
    assert_matches_reference(in_calls(analyzer, samples, [3 * size + 5]), samples)


@pytest.mark.parametrize(
    ("radices", "input_type", "length"),
    [((4, 4), "cf32", 256), ((8, 8), "cu8", 1001), ((16, 2, 8), "f32", 4096)],
)
def test_sixteen_lanes(monkeypatch, radices, input_type, length):
    fft, size = CpuFft(radices, 4, 2**22), 16 * math.prod(radices)
    monkeypatch.setattr(plan, "choose_fft", lambda *_: fft)
    samples = packed(busy(30 * size), input_type)
    analyzer = Analyzer(
        1e6, fft_size=size, input_type=input_type, window_length=length, shape="cpu"
    )
    assert analyzer._engine.pipeline.plan.fft == fft
    assert_matches_reference(in_calls(analyzer, samples, [7 * size + 1]), samples)


def test_samples_just_inside_and_outside_the_range(shape):
    samples = np.full(3 * 1024, 9.9e9 - 9.9e9j, np.complex64)
    samples[1024] = 1.01e10j
    totals = in_calls(Analyzer(1e6, overlap=0, shape=shape), samples, [4096]).snapshot()
    assert (totals.spectra, totals.bad_spectra) == (2, 1)


@pytest.mark.parametrize("frames_per_decay", [3e6, 6e7, 1e9])
def test_steps_below_a_floats_last_bit_add_up(shape, frames_per_decay):
    """A frame is one spectrum, and one second. Nothing changes by as much as 1e-6 in one."""
    frames = 40000
    analyzer = Analyzer(
        64, fft_size=64, overlap=0, levels=8, shape=shape, spectra_per_frame=1,
        rise=0.3, decay=frames_per_decay, live_time=frames_per_decay,
    )  # fmt: skip
    before = in_calls(analyzer, np.full(64, 0.1, np.complex64), [64]).snapshot()
    row = before.counts[:, 32].argmax()
    after = in_calls(analyzer, np.zeros(64 * frames, np.complex64), [10**7]).snapshot()
    fallen = -math.expm1(-frames / frames_per_decay)
    assert 1 - after.persistence[row, 32] / before.persistence[row, 32] == pytest.approx(
        fallen, 0.01
    )
    live = 10 ** ((after.live_db[32] - before.live_db[32]) / 10)
    assert 1 - live == pytest.approx(fallen, 0.05)

    analyzer.configure(rise=frames_per_decay, decay=math.inf)
    risen = in_calls(analyzer, np.full(64 * frames, 0.1, np.complex64), [10**7]).snapshot()
    left = (1 - risen.persistence[row, 32]) / (1 - after.persistence[row, 32])
    assert 1 - left == pytest.approx(fallen, 0.1)


@settings(max_examples=60)
@given(
    shape=st.sampled_from(["cpu", "gpu"]),
    layout=st.sampled_from([(64, "cf32"), (1024, "cu8"), (1024, "cf32")]),
    length=st.none() | st.integers(2, 1024),
    overlap=st.floats(0, 0.95),
    window=st.sampled_from(WINDOWS),
    scale=st.tuples(st.floats(-100, 30), st.floats(1, 300), st.floats(-40, 40)),
    unit=st.sampled_from(["dBFS", "dBFS/Hz"]),
    frame=st.integers(1, 300),
    spectra=st.integers(0, 400),
    calls=st.lists(st.integers(50, 100000), min_size=1, max_size=5),
)
def test_any_settings_and_any_cutting(
    shape, layout, length, overlap, window, scale, unit, frame, spectra, calls
):
    analyzer = Analyzer(
        48e3, shape=shape, fft_size=layout[0], input_type=layout[1], overlap=overlap, window=window,
        window_length=length and min(length, layout[0]), unit=unit, spectra_per_frame=frame,
        ref_level=scale[0], range_db=scale[1], offset_db=scale[2], outputs=("max",),
    )  # fmt: skip
    samples, frames, at = packed(busy(analyzer.settings.samples_for(spectra)), layout[1]), 0, 0
    while at < len(samples):
        for size in calls:
            analyzer.feed(samples[at : at + size])
            frames += sum(map(len, analyzer.frames(wait=size % 2 == 0)))
            at += size
    assert frames + sum(map(len, analyzer.frames())) == spectra // frame
    assert_matches_reference(analyzer, samples)


def test_a_retune_mixes_nothing():
    analyzer = Analyzer(1e6, outputs=("max", "hold"), spectra_per_frame=10)
    analyzer.feed(tone(8000, 0.125))
    analyzer.configure(center_freq=1e9)
    analyzer.feed(tone(8000, -0.25))
    batches = analyzer.frames()
    assert [(b.settings.center_freq, int(b.spectra[0])) for b in batches] == [
        (0, 10),
        (0, 4),
        (1e9, 10),
    ]
    assert batches[1]["max"][0, 256] < -100 and batches[2]["hold"][0, 640] < -100
    assert batches[2].start[0] == 8000


def test_what_each_change_restarts():
    analyzer = in_calls(Analyzer(1e6), tone(8192, 0.125), [8192])
    analyzer.configure(decay=5)
    assert analyzer.snapshot().spectra == 15
    analyzer.configure(ref_level=-10)
    totals = analyzer.snapshot()
    assert totals.spectra == 0 and totals.hold_db.max() == pytest.approx(0, abs=0.01)
    analyzer.configure(fft_size=4096)
    totals = in_calls(analyzer, tone(8192, 0.125), [8192]).snapshot()
    assert totals.spectra == 3 and totals.max_db[2560] == pytest.approx(0, abs=0.01)
    with pytest.raises(SettingsError, match="overlap"):
        analyzer.configure(window="hann", overlap=1)
    assert analyzer.settings.window == "blackman-harris" and analyzer.snapshot().spectra == 3


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"fft_size": 1000}, "power of two"),
        ({"fft_size": 2**21}, "1048576"),
        ({"overlap": -0.1}, "overlap"),
        ({"samp_rate": 0}, "samp_rate must be above 0"),
        ({"samp_rate": math.nan}, "finite"),
        ({"samp_rate": "fast"}, "number"),
        ({"window": "triangle"}, "blackman-harris"),
        ({"window": [1, -1]}, "sum to zero"),
        ({"window": [1] * 2000}, "2000 taps"),
        ({"window_length": 2000}, "window_length"),
        ({"levels": 10**9}, "levels"),
        ({"levels": 1024, "fft_size": 65536}, "levels x bins"),
        ({"range_db": 0}, "range_db"),
        ({"input_type": "cs12"}, "cu8"),
        ({"outputs": ("median",)}, "persistence"),
        ({"qs": 5}, "4, 8"),
        ({"device": "no such card"}, "matches no OpenCL device"),
        ({"fftsize": 64}, "unknown setting 'fftsize'"),
    ],
)
def test_bad_settings_name_their_cause(keywords, cause):
    with pytest.raises(SettingsError, match=cause) as raised:
        Analyzer(**{"samp_rate": 1e6, **keywords})
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    ("input_type", "samples"),
    [
        ("cu8", np.zeros(10, np.uint8)),
        ("cu8", np.zeros((5, 2), np.int8)),
        ("f32", np.zeros(5, "c8")),
    ],
)
def test_samples_of_the_wrong_kind_are_refused(input_type, samples):
    with pytest.raises(InputError, match=input_type):
        Analyzer(1e6, input_type=input_type).feed(samples)


def test_a_frame_that_ends_early_closes_once(shape):
    analyzer = Analyzer(
        512e3, shape=shape, outputs=("hold",), hold_decay=1000, spectra_per_frame=99
    )
    for samples in (tone(1024, 0.125), np.zeros(1024 + 4 * 512, np.complex64)):
        analyzer.feed(samples)
        analyzer.end_frame()
        analyzer.mark_gap()
    np.testing.assert_allclose(joined(analyzer.frames(), "hold")[:, 640], [0, -5], atol=0.01)
    assert analyzer.snapshot().hold_db[640] == pytest.approx(-5, abs=0.01)
