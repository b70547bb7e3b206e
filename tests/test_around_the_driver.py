"""Forks, caches, warnings, shared memory and the length of a launch."""

import copy
import json
import mmap
import os
import types
import warnings

import numpy as np
import pytest

from gr_afterglow import AfterglowWarning, Analyzer
from gr_afterglow.frontends.cli import devices as devices_command
from gr_afterglow.opencl import cache
from gr_afterglow.opencl.device import cl, matching_devices
from gr_afterglow.opencl.ops import pacing, readback
from gr_afterglow.opencl.ops.inlet import SharedInlet, make_inlet
from gr_afterglow.opencl.ops.launch import address_of, finished, upload
from gr_afterglow.results import reference
from support import noise, run_python, tone, write_sigmf

POOL = """
import multiprocessing, sys, numpy as np, gr_afterglow as ga
def job(use_parents):
    analyzer = parents if use_parents else ga.Analyzer(1e6)
    analyzer.feed(np.ones(100_000, "c8"))
    return analyzer.snapshot().spectra
if __name__ == "__main__":
    method, before = sys.argv[1:]
    parents = eval(before)
    with multiprocessing.get_context(method).Pool(1) as pool:
        try:
            print(pool.apply_async(job, [method == "fork" and "1e6" in before]).get(100))
        except ga.DeviceError as error:
            print(error)
"""


@pytest.mark.parametrize(
    ("method", "before", "printed"),
    [
        ("fork", "ga.devices()", "spawn"),
        ("fork", "ga.Analyzer(1e6)", "spawn"),
        ("fork", "ga.Analyzer", "194"),
        ("spawn", "ga.Analyzer(1e6)", "194"),
    ],
)
def test_a_child_process_works_or_is_told_to_spawn(tmp_path, method, before, printed):
    (tmp_path / "pool.py").write_text(POOL)
    done = run_python(tmp_path / "pool.py", method, before)
    assert printed in done.stdout, done.stderr


def analyze(tmp_path, **env):
    meta = write_sigmf(tmp_path / "r", tone(9000, 0.125, -20))
    done = run_python("-m", "gr_afterglow", "analyze", meta, "--json", env=env, timeout=200)
    assert json.loads(done.stdout or "{}").get("peak", {}).get("freq_hz") == 100.125e6, done.stderr
    return done.stderr


def test_a_home_that_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "temporary").mkdir()
    home = str(tmp_path / "file" / "home")
    said = analyze(tmp_path, HOME=home, XDG_CACHE_HOME="", TMPDIR=str(tmp_path / "temporary"))
    assert said.count("\n") == 1 and f"the cache folder {home}/.cache cannot be written" in said
    assert not os.listdir(tmp_path / "temporary")


@pytest.mark.parametrize("fault", ["full", "pocl", "POCL_CACHE_DIR"])
def test_a_cache_that_is_full_or_partly_unwritable_is_named(tmp_path, monkeypatch, fault):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path / "POCL_CACHE_DIR"))
    if fault == "full":
        monkeypatch.setattr(cache, "_ROOM_TO_COMPILE", 2**62)
    else:
        (tmp_path / fault).touch()
    with pytest.warns(
        AfterglowWarning, match="No space" if fault == "full" else f"/{fault} cannot"
    ):
        cache.ensure_writable_home()
    assert os.environ["XDG_CACHE_HOME"] != str(tmp_path) and "POCL_CACHE_DIR" not in os.environ


def test_nothing_that_a_killed_run_leaves_in_the_cache_holds_up_the_next(tmp_path):
    home = tmp_path / "cache"
    assert analyze(tmp_path, XDG_CACHE_HOME=str(home)) == ""
    # These two guard their entries with lock files, which a killed process leaves behind.
    assert not list(home.glob("pyopencl/*")) and not list(home.glob("pytools/pdict-v[1-4]*/*"))
    entries = list(home.glob("afterglow/kernels/*"))
    assert len(entries) > 1
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:-1000])
    assert analyze(tmp_path, XDG_CACHE_HOME=str(home)) == ""


def test_a_damaged_entry_is_not_loaded(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    cache.store("key", b"binary")
    assert (cache.load("key"), cache.load("other")) == (b"binary", None)
    (entry,) = tmp_path.glob("afterglow/kernels/*")
    entry.write_bytes(entry.read_bytes().replace(b"binary", b"binery"))
    assert cache.load("key") is None


def test_a_dependencys_warning_is_not_printed_as_ours(cli, monkeypatch):
    monkeypatch.setattr(
        devices_command, "run", lambda _: warnings.warn("theirs", stacklevel=1) or 0
    )
    with pytest.warns(UserWarning, match="theirs"):
        assert "afterglow" not in cli("devices").err


def test_ctrl_c_leaves_no_kernel_reading_the_callers_memory():
    analyzer, launched = Analyzer(1e9), []
    launch = analyzer._engine.pipeline.launch

    def interrupted(*arguments):
        launched.append(launch(*arguments))
        raise KeyboardInterrupt

    analyzer._engine.pipeline.launch, samples = interrupted, np.zeros(2**24, np.complex64)
    with pytest.raises(KeyboardInterrupt):
        analyzer.feed(samples)
    assert finished(launched[0])


def as_gpu(unified_memory):
    card = copy.copy(matching_devices()[0])
    card.type, card.unified_memory, card.driver = "gpu", unified_memory, "as a GPU"
    return card


def test_an_integrated_gpu_is_handed_whole_pages_of_the_callers_memory():
    card, samples = as_gpu(unified_memory=True), noise(100000)[1001:]
    inlet = make_inlet(card)
    _, buffer, offset = inlet.place_samples(card.queue(), None, samples)
    assert isinstance(inlet, SharedInlet) and buffer.size % mmap.PAGESIZE == 0
    assert address_of(buffer.hostbuf) % mmap.PAGESIZE == 0
    assert address_of(buffer.hostbuf) + 8 * offset == address_of(samples)


def test_an_integrated_gpu_that_refuses_our_pages_gets_copies(monkeypatch):
    def refuse(context, flags, *size, **hostbuf):
        if flags & cl.mem_flags.USE_HOST_PTR:
            raise cl.RuntimeError("clCreateBuffer failed: INVALID_HOST_PTR")
        return make(context, flags, *size, **hostbuf)

    make = cl.Buffer
    monkeypatch.setattr(cl, "Buffer", refuse)
    analyzer = Analyzer(1e6, device=as_gpu(unified_memory=True), fft_size=256)
    analyzer.feed(tone(100000, 0.125, -20))
    assert analyzer.snapshot().max_db[160] == pytest.approx(-20, abs=0.01)


@pytest.mark.parametrize("unified_memory", [True, False])
def test_a_gpu_takes_samples_at_any_address(unified_memory):
    samples = noise(200001).view(np.float32)[1:-1].view(np.complex64)
    analyzer = Analyzer(1e6, device=as_gpu(unified_memory), fft_size=256)
    analyzer.feed(samples[:100001])
    analyzer.feed(samples[100001:])
    db = reference.spectra_db(samples, analyzer.settings)
    assert reference.disagreement(analyzer.snapshot(), db, analyzer.settings) == ""


def test_a_large_download_comes_in_parts(monkeypatch):
    monkeypatch.setattr(readback, "_STAGING_BYTES", 2**16)
    card, values = as_gpu(unified_memory=False), np.arange(100003)
    download = readback.LargeDownload(card, card.queue())
    assert np.array_equal(download.read(upload(card, values), values.shape, values.dtype), values)


def batch_times(points_a_second, frame_length, overhead=1e-4):
    """Those of 30 batches on a simulated GPU, where a cell takes an eighth of a point's time."""
    pacer, times = pacing.Pacer(levels=128, bins=1024), []
    for _ in range(30):
        spectra = min(pacer.most_spectra(frame_length), 2**19)
        times.append(overhead + spectra * 1024 * (1 + 16 / frame_length) / points_a_second)
        profile = types.SimpleNamespace(start=0, end=round(times[-1] * 1e9))
        event = types.SimpleNamespace(command_execution_status=0, profile=profile)
        pacer.note(spectra, frame_length, event, event)
    return times


@pytest.mark.parametrize("points_a_second", [1e8, 1e9, 1e10])
@pytest.mark.parametrize("frame_length", [1, 3000])
def test_batches_settle_at_the_time_allowed(points_a_second, frame_length):
    times = batch_times(points_a_second, frame_length)
    assert max(times) < 0.05 and times[-1] == pytest.approx(0.02, rel=0.02)


def test_a_fixed_cost_over_the_time_allowed_does_not_shrink_batches_to_nothing():
    assert batch_times(1e9, 3000, overhead=0.03)[-1] > 0.031


def test_a_slow_gpu_gets_shorter_batches(monkeypatch):
    monkeypatch.setattr(pacing, "BATCH_SECONDS", 1e-6)
    analyzer = Analyzer(1e9, device=as_gpu(unified_memory=True), fft_size=256, overlap=0)
    analyzer.feed(np.zeros(2**22, np.complex64))
    assert analyzer.snapshot().spectra == 2**14
    assert analyzer._engine.pipeline.batch_size(10**6) == pytest.approx(2**20 / 256, abs=1)
