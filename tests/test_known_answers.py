"""A driver that miscompiles is noticed, worked around where that is possible, and else refused."""

import copy
import types
import uuid

import numpy as np
import pytest

import gr_afterglow as ga
from gr_afterglow import AfterglowWarning, DeviceError
from gr_afterglow.offline.survey import execution
from gr_afterglow.offline.survey.work import Job
from gr_afterglow.opencl import device
from gr_afterglow.opencl.device import Device, matching_devices
from gr_afterglow.opencl.ops import launch
from gr_afterglow.opencl.ops.launch import is_cpu_shaped
from support import in_calls, noise, plain_spectra, tone

SAMPLES = noise(20000, -40) + tone(20000, 0.1234, -6)
SWAPPED_PARTS = "im[a] = sum_im;", "im[a] = sum_re;"


def miscompiling(*changes, only_with=""):
    """The real device under another name, with a compiler that changes the source text.

    It does that to the programs whose options hold `only_with`.
    """
    odd = copy.copy(matching_devices()[0])
    odd.name, odd.driver, odd._programs = "Odd", uuid.uuid4().hex, {}

    def build(source, options):
        for old, new in changes:
            if old in source and only_with in " ".join(options):
                source = source.replace(old, new)
        return Device._build(matching_devices()[0], source, options)

    odd._build = build
    return odd


def assert_right(analyzer):
    found = in_calls(analyzer, SAMPLES, [20000]).snapshot().max_db
    np.testing.assert_allclose(found, plain_spectra(SAMPLES).max(axis=0), atol=0.02)


def test_a_miscompiled_fft_is_refused(shape):
    odd = miscompiling(SWAPPED_PARTS)
    for make in (
        ga.Analyzer,
        ga.PowerSpectrum,
        ga.Analyzer,
    ):  # A failure is not remembered as a pass.
        with pytest.raises(DeviceError, match=r"Odd gives wrong answers.*safe plan fails too"):
            make(1e6, device=odd, shape=shape)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("other->end <= most_gap", "other->end < 0"), "the wrong cells"),
        (("run.x -= run.x > done;", ""), "the wrong cells"),
        (("is_at_an_end || is_likely(own, spread)", "1"), "the wrong cells"),
        (("!is_modulation && outside", "is_modulation && outside"), "the wrong cells"),
        (("? taken : 0.0f", "? 0.0f : taken"), "the power of a stroke"),
        (("share = 1.0f / slabs;", "share = 1.0f;"), "the power of a stroke"),
        (("vload8(0, lobe->excess), row", "vload8(0, lobe->excess).s10325476, row"), "the power"),
    ],
)
def test_a_miscompiled_detector_is_refused(change, cause):
    with pytest.raises(DeviceError, match=f"Odd gives wrong answers.*{cause}"):
        ga.Detector(1e6, device=miscompiling(change))


@pytest.mark.parametrize("fft_size", [64, 128])
@pytest.mark.parametrize("settings", [{}, {"window_length": 32}, {"pfb_taps": 8}])
def test_a_good_device_passes_for_a_small_detector_of_real_samples(fft_size, settings):
    detector = ga.Detector(48e3, fft_size=fft_size, input_type="f32", **settings)
    detector.feed(noise(48_000, -50).real + tone(48_000, 0.2, -20).real)
    detector.finish()
    (found,) = {each.number: each.center_freq for each in detector.signals()}.values()
    assert found == pytest.approx(9600, abs=375)


def test_the_next_device_takes_over_and_the_list_says_why(monkeypatch, cli):
    good, odd = copy.copy(matching_devices()[0]), miscompiling(SWAPPED_PARTS)
    good.index, odd.index, odd.compute_units = 0, 1, 2 * good.compute_units
    monkeypatch.setattr(device, "_all_devices", lambda: (good, odd))
    monkeypatch.delenv("AFTERGLOW_DEVICE", raising=False)
    with pytest.warns(AfterglowWarning, match="skipping device 1: Odd gives wrong answers"):
        analyzer = ga.Analyzer(1e6)
    assert analyzer.device is good
    assert_right(analyzer)
    listed = cli("devices", "--json").json
    assert [each["default"] for each in listed] == [True, False]
    assert listed[0]["problem"] is None and "wrong answers" in listed[1]["problem"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [(SWAPPED_PARTS, "to a test signal: max of bin"), (("__kernel", "nonsense"), "not build")],
)
def test_the_safe_plan_takes_over_and_says_why(change, cause):
    odd = miscompiling(change, only_with="LAST_RADIX")
    with pytest.warns(AfterglowWarning, match=f"{cause}.*using a safer plan"):
        analyzer = ga.Analyzer(1e6, device=odd, shape="cpu")
    assert (analyzer.shape, analyzer.qs) == ("gpu", 4)
    assert_right(analyzer)


def test_a_size_that_fails_in_mid_stream_is_refused_and_the_old_one_goes_on():
    analyzer = ga.Analyzer(1e6, device=miscompiling(SWAPPED_PARTS, only_with="FFT_SIZE=64 "))
    with pytest.raises(DeviceError, match="wrong answers"):
        analyzer.configure(fft_size=64)
    assert_right(analyzer)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("sum[i] += power[i];", "sum[i] = power[i];", "mean of bin"),
        ("largest > LARGEST_SAMPLE", "false", "bad spectra"),
        ("clamped * (LEVELS - 1", "clamped * (LEVELS - 3", "counts are in the wrong rows"),
        ("bytes_of(high[i]) << 8", "bytes_of(high[i])", "a long frame loses counts"),
        ("(gain - h * x) * share", "gain * share", "persistence is wrong"),
        ("s[HOLD_DB] = larger(max_db, s[HOLD_DB])", "s[HOLD_DB] = max_db", ": hold is wrong"),
        ("old * exp(-elapsed)", "old", "live does not fall"),
        ("larger(crests[cell], persistence[cell])", "persistence[cell]", "window's picture"),
        ("larger(level, (real)0.0f)", "(isinf(level) ? 1 : larger(level, 0.0f))", "silence"),
        ("(uint4)(1, 0, 0, 0)", "(uint4)(0)", "over a mask"),
        ("vstore4(others, 1", "vstore4(seen, 1", "over a mask"),
        ("~BIN_MASK) | bin", "~BIN_MASK) | 5", "over a mask"),
        ("(mean - old) * step", "(mean - old)", "live is wrong"),
        ("bin, s[HOLD_DB] + offset_db", "bin, max_db + offset_db", "each frame's hold is wrong"),
        ("log2_of(h) * scale.x", "log2_of(h)", "the window's picture is wrong"),
        ("first_bin + i * TEAM * SPLIT;", "first_bin + i;", "over a mask"),
    ],
)
def test_a_fault_in_any_kernel_of_the_pipeline_is_found(old, new, cause):
    with pytest.raises(DeviceError, match=cause):
        ga.Trigger(
            1e6, fft_size=64, shape="gpu", outputs=("hold",), device=miscompiling((old, new))
        )


@pytest.mark.parametrize(
    ("stage", "arguments", "old", "new"),
    [
        (ga.Histogram, (100, 5), "lowest = fmin(lowest, db)", "lowest = db"),
        (ga.Unpack, ("cu8",), "127.5f", "128.0f"),
        (ga.Unpack, ("sc8", "sc16"), "(uint)x.y << 16", "(uint)x.x << 16"),
        (ga.Pad, ((3, 5), (4, 8)), "from[x * GROUP_X] : (BITS)0", "from[x * GROUP_X] : (BITS)1"),
        (ga.Quantize, (), "+ 0.5f", "+ 1.5f"),
        (ga.Equalize, (1000,), "(ulong)255 << 55", "(ulong)250 << 55"),
        (ga.MinMax, (1000,), "high_at(mine)++", "high_at(mine) += 0"),
        (ga.Peaks, (1000,), "values[b] > values[a]", "values[b] < values[a]"),
    ],
)
def test_every_stage_is_checked(stage, arguments, old, new):
    sound, odd = (
        device.limited(cpu_lanes=1) for device in (miscompiling(), miscompiling((old, new)))
    )
    stage(*arguments, device=sound)
    with pytest.raises(DeviceError, match="Odd gives wrong answers"):
        stage(*arguments, device=odd)


@pytest.mark.parametrize(
    ("stage", "arguments", "old", "new"),
    [
        (ga.Histogram, (100, 5), "lowest = lower(db, lowest)", "lowest = db"),
        (ga.Unpack, ("sc8", "sc16"), "? 128 : 0", "? 128 : 1"),
        (ga.Pad, ((3, 5), (4, 8)), "to[at] = 0", "to[at] = 1"),
        (ga.Equalize, (1000,), "counts[0][bytes[at]]++", ""),
        (ga.MinMax, (1000,), "higher(highs[1], highs[0])", "lower(highs[1], highs[0])"),
    ],
)
def test_a_stage_that_is_wrong_in_a_cpus_shape_takes_the_other(stage, arguments, old, new):
    if not is_cpu_shaped(miscompiling()):
        pytest.skip("this device does not run the stages in a CPU's shape")
    stage(*arguments, device=miscompiling())
    with pytest.warns(ga.AfterglowWarning, match="Odd gives wrong answers.*using a safer plan"):
        stage(*arguments, device=miscompiling((old, new)))


def test_a_pass_is_remembered_for_that_driver_and_those_kernels(monkeypatch, cli):
    from gr_afterglow.engine import analyzer_engine
    from gr_afterglow.opencl.known_answers import policy

    checked = []
    monkeypatch.setattr(
        analyzer_engine, "fault_in_pipeline", lambda *given: checked.append(given) or ""
    )
    odd = miscompiling()

    def is_checked(**keywords):
        checked.clear()
        ga.Analyzer(1e6, device=odd, **keywords)
        return bool(checked)

    assert is_checked() and not is_checked() and not is_checked(overlap=0, center_freq=5)
    assert is_checked(fft_size=64) and is_checked(outputs=("max",))
    odd.driver += " updated"
    assert is_checked() and not is_checked()
    monkeypatch.setattr(policy, "all_kernels_hash", lambda: "other kernels")
    assert is_checked() and not is_checked()
    monkeypatch.setattr(device, "_all_devices", lambda: (odd,))
    odd.index = 0
    assert "gives the known answers" in cli("devices").out and checked


def test_a_kernels_own_limit_on_its_work_group(monkeypatch):
    monkeypatch.setattr(launch, "_most_items", lambda kernel, device: 32)
    with pytest.warns(
        AfterglowWarning, match="work-groups of 32 items at most.*using a safer plan"
    ):
        analyzer = ga.Analyzer(1e6, shape="gpu")
    assert_right(analyzer)
    values = np.arange(-130.0, 10, dtype=np.float32)
    assert np.array_equal(ga.Quantize(-120, 135)(values), (values + 120).clip(0, 255))


def test_a_surveys_worker_moves_on_to_a_sound_device(monkeypatch, tmp_path):
    distributed = pytest.importorskip("distributed", reason="the extra `survey` is not installed")
    good, odd = copy.copy(matching_devices()[0]), miscompiling(SWAPPED_PARTS)
    good.index, odd.index, odd.compute_units = 0, 1, 2 * good.compute_units
    monkeypatch.setattr(device, "_all_devices", lambda: (good, odd))
    monkeypatch.setattr(distributed, "get_worker", lambda: types.SimpleNamespace(name=0))
    monkeypatch.delenv("AFTERGLOW_DEVICE", raising=False)
    piece = types.SimpleNamespace(settings=ga.Settings(samp_rate=1))
    monkeypatch.setattr(execution, "measure", lambda *given: ga.Analyzer(1, device=given[2].device))
    with pytest.warns(AfterglowWarning, match="a worker skips device 1: Odd gives wrong answers"):
        assert execution._measure_on_worker(piece, 1, Job(tmp_path, None, 0)).device is good
    with pytest.raises(DeviceError, match="no OpenCL device works on a worker: Odd") as raised:
        execution._measure_on_worker(piece, 1, Job(tmp_path, "Odd", 0))
    assert raised.value.__context__ is None
