"""Signals and small helpers that the tests share. The oracles here use nothing of the product."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
RECORDINGS = Path(os.environ.get("AFTERGLOW_RECORDINGS", ROOT.parent / "shared" / "iq"))
NO_RECORDINGS = "the real recordings are absent; AFTERGLOW_RECORDINGS names their folder"
WMBUS = "rtlsdr_868.625M_2M4_issue48.cu8"
# File, what its name and header do not say, samples, and the peak at FFT 1024 without overlap.
REAL_PEAKS = [
    (WMBUS, {}, 102400, 100, -6.961),
    ("modes1.bin", {"format": "cu8"}, 356868, -34, -7.633),
    ("esaver.complex16s", {}, 299046, 27, -1.147),
    ("enocean.complex", {}, 49100, 2, -22.083),
    ("dmr_tier3_control_48k.sigmf-meta", {}, 110400, -6, -10.322),
    ("20171127T104156Z_77500_DF0KL_iq.wav", {}, 351744, 0, -32.740),
    ("ao73.wav", {}, 267743, 11, -21.558),
]
ALL_OUTPUTS = ("max", "min", "mean", "live", "hold", "density", "persistence", "kurtosis")


def tone(count, cycles_per_sample, db=0.0):
    return (10 ** (db / 20) * np.exp(2j * np.pi * cycles_per_sample * np.arange(count))).astype(
        "c8"
    )


def noise(count, db=-20.0, seed=0):
    parts = np.random.default_rng(seed).normal(0, 10 ** (db / 20) / np.sqrt(2), 2 * count)
    return parts.astype(np.float32).view(np.complex64)


def packed(samples, input_type):
    pairs = samples.view(np.float32).reshape(-1, 2)
    return {
        "cf32": lambda: samples,
        "f32": lambda: samples.real.copy(),
        "sc16": lambda: np.rint(pairs * 32768).astype(np.int16),
        "sc8": lambda: np.rint(pairs * 128).astype(np.int8),
        "cu8": lambda: np.rint(pairs * 127.5 + 127.5).astype(np.uint8),
    }[input_type]()


def plain_spectra(samples, size=1024, hop=512):
    """Blackman-Harris spectra in dBFS, straight from the definition."""
    phase = 2 * np.pi * np.arange(size) / size
    window = (
        0.35875
        - 0.48829 * np.cos(phase)
        + 0.14128 * np.cos(2 * phase)
        - 0.01168 * np.cos(3 * phase)
    )
    pieces = np.lib.stride_tricks.sliding_window_view(samples.astype(complex), size)[::hop]
    bins = np.fft.fftshift(np.fft.fft(pieces * window), axes=1) / window.sum()
    return 20 * np.log10(np.maximum(abs(bins), 1e-10))


def in_calls(target, samples, sizes):
    """Feeds in calls of these sizes, over and over."""
    at = turn = 0
    while at < len(samples):
        size = sizes[turn % len(sizes)]
        target.feed(samples[at : at + size])
        at, turn = at + size, turn + 1
    return target


def joined(batches, name):
    return np.concatenate([frames[name] for frames in batches])


def write_sigmf(stem, samples, datatype="cf32_le", captures=None, **fields):
    top = {"core:datatype": datatype, "core:sample_rate": 1e6, "core:version": "1.2.0"}
    top.update({f"core:{key}": value for key, value in fields.items()})
    captures = captures or [{"sample_start": 0, "frequency": 100e6}]
    listed = [{f"core:{key}": value for key, value in each.items()} for each in captures]
    Path(f"{stem}.sigmf-data").write_bytes(bytes(samples))
    meta = Path(f"{stem}.sigmf-meta")
    meta.write_text(json.dumps({"global": top, "captures": listed, "annotations": []}))
    return meta


def environment(**changes):
    paths = [str(ROOT / "python"), str(ROOT / "tests"), os.environ.get("PYTHONPATH", "")]
    return {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, paths)), **changes}


def run_python(*arguments, env=None, timeout=300, **keywords):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(
        command, env=environment(**env or {}), capture_output=True, timeout=timeout, **keywords
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done
