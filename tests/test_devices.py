"""Choosing a device, and what happens when one fails."""

import copy

import numpy as np
import pytest

import gr_afterglow
from gr_afterglow import AfterglowWarning, Analyzer, DeviceError, SettingsError
from gr_afterglow.core import native
from gr_afterglow.offline.survey.execution import devices_for
from gr_afterglow.opencl import device
from gr_afterglow.opencl.device import Device, cl, matching_devices
from support import in_calls, noise, run_python


@pytest.fixture
def real():
    return matching_devices()[0]


@pytest.fixture
def two_devices(monkeypatch, real):
    """Both are the real one under another name. The second scores higher."""
    pair = copy.copy(real), copy.copy(real)
    for index, each in enumerate(pair):
        each.index, each.name, each._programs = index, f"Card {index + 4090}", {}
    pair[1].compute_units *= 2
    monkeypatch.setattr(device, "_all_devices", lambda: pair)
    monkeypatch.delenv("AFTERGLOW_DEVICE", raising=False)
    return pair


def test_the_best_is_chosen_unless_one_is_named(two_devices, monkeypatch):
    assert [matching_devices(spec)[0].index for spec in (None, 0, "0", "card 4090", "4091")] == [
        1,
        0,
        0,
        0,
        1,
    ]
    monkeypatch.setenv("AFTERGLOW_DEVICE", "4090")
    assert [matching_devices(spec)[0].index for spec in (None, 1)] == [0, 1]


def test_workers_take_turns_at_devices(two_devices):
    assert [devices_for(worker, None) for worker in range(4)] == [[1, 0], [0, 1]] * 2


def test_a_device_that_fails_to_build_is_skipped_with_the_reason(two_devices, cli):
    broken = two_devices[1]
    broken.program = lambda file, *_, **__: Device.program(broken, file, {"FFT_SIZE": "nonsense"})
    with pytest.warns(AfterglowWarning, match="does not build on Card 4091.*error"):
        assert Analyzer(1e6).device.index == 0
    with pytest.raises(DeviceError, match="does not build"):
        Analyzer(1e6, device=1)
    listing = cli("devices").out
    assert "0: Card 4090 (default)" in listing and "skipped: " in listing


def test_a_device_of_64_items(real):
    small = copy.copy(real)
    small.max_work_group, small.local_memory = 64, 2**14
    with pytest.raises(SettingsError, match=r"it can run 4, 8, or 0"):
        Analyzer(1e6, device=small, qs=16)
    analyzer = in_calls(
        Analyzer(1e6, device=small, shape="gpu", fft_size=4096), noise(9000), [9000]
    )
    assert analyzer.qs <= 8 and (analyzer.snapshot().counts.sum(axis=0) == 3).all()


@pytest.mark.parametrize("fault", ["absent", "failing"])
def test_counting_without_atomics(real, fault):
    odd, samples = copy.copy(real), noise(100000)
    if fault == "absent":
        odd.c_version, odd.extensions = (1, 0), set()
        analyzer = Analyzer(1e6, device=odd, qs=8)
    else:  # Atomics that build, and lose every hit.
        broken = {"barrier(flags)": "return"}
        odd.program = lambda file, defines: real.program(
            file,
            {
                **defines,
                **(broken if defines.get("ATOMICS", "ATOMICS_NONE") != "ATOMICS_NONE" else {}),
            },
        )
        with pytest.warns(AfterglowWarning, match="not using (core|extension) atomics"):
            analyzer = Analyzer(1e6, device=odd, qs=8)
    assert analyzer._engine.pipeline.accumulator._histogram.atomics == "none"
    wanted = in_calls(Analyzer(1e6), samples, [100000]).snapshot().counts
    assert np.array_equal(in_calls(analyzer, samples, [100000]).snapshot().counts, wanted)


def test_no_opencl_names_the_package(tmp_path):
    nothing = {"OCL_ICD_VENDORS": str(tmp_path), "OCL_ICD_FILENAMES": str(tmp_path / "none.so")}
    done = run_python("-c", "import gr_afterglow; gr_afterglow.Analyzer(1e6)", env=nothing)
    assert "DeviceError" in done.stderr and "pocl-opencl-icd" in done.stderr
    done = run_python("-m", "gr_afterglow", "devices", env=nothing)
    assert (
        done.returncode == 1 and done.stderr.count("\n") == 1 and "pocl-opencl-icd" in done.stderr
    )


def test_a_failed_analyzer_gives_no_stale_results(monkeypatch):
    analyzer = Analyzer(1e6)
    with monkeypatch.context() as patch, pytest.raises(DeviceError, match="OUT_OF_RESOURCES"):

        def lost(*_, **__):
            raise cl.RuntimeError("clEnqueueReadBuffer failed: OUT_OF_RESOURCES")

        patch.setattr(cl, "enqueue_copy", lost)
        analyzer.snapshot()
    with pytest.raises(DeviceError, match="OUT_OF_RESOURCES"):
        analyzer.snapshot()


def test_imports_point_one_way():
    code = """
import sys, gr_afterglow
gr_afterglow.open_recording, gr_afterglow.Snapshot, gr_afterglow.load_mask
import gr_afterglow.offline.picture
assert "pyopencl" not in sys.modules
[getattr(gr_afterglow, name) for name in gr_afterglow.__all__]
assert not {"gnuradio", "PyQt5", "distributed"} & set(sys.modules)
"""
    assert run_python("-c", code).stderr == ""
    assert "Analyzer" in dir(gr_afterglow)


@pytest.mark.parametrize("compiled", [True, False])
def test_threaded_copies_and_reads(compiled, tmp_path, monkeypatch):
    if not compiled:
        monkeypatch.setattr(native, "_extension", None)
    elif not native.available():
        pytest.skip("the extension is not built, or its folder is not on PYTHONPATH")
    source = np.frombuffer(np.random.default_rng(0).bytes(5_000_003), np.uint8)
    target = np.zeros_like(source)
    native.copy(target, source)
    assert np.array_equal(target, source)
    source.tofile(tmp_path / "bytes")
    with open(tmp_path / "bytes", "rb") as file:
        assert native.read(file.fileno(), 1_000_001, target) == 4_000_002
    assert np.array_equal(target[:4_000_002], source[1_000_001:])
    with open(tmp_path / "bytes", "wb") as file, pytest.raises(OSError):
        native.read(file.fileno(), 0, target)
