"""Signals whose results are known, put through the default device. One case runs a process."""

import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import support
from gr_afterglow import AfterglowWarning, Analyzer, PowerSpectrum, Trigger, open_recording
from gr_afterglow.core.samples import Array
from gr_afterglow.opencl.autotune.plan import choose_plan

_SIZES = (256, 1024, 4096)
# Needs the split FFT. llvmpipe takes many minutes to build the CPU's shape at such a size.
_LARGE_SIZE = 65536
_RATE = 1e6
_MASK_DB = -20.0
_TOLERANCE_DB = 0.02
# That tolerance is promised down to 70 dB below the burst. Lower levels count as this one.
_FAINTEST_DB = -80.0


class Wrong(Exception):
    """The device's answer, or the way it came by it."""


@dataclass(frozen=True)
class Case:
    run: Callable[[], None]
    skip: str = ""


def _expect(what: str, found: Any, wanted: Any, tolerance: float = 0) -> None:
    found, wanted = np.asarray(found, float), np.asarray(wanted, float)
    if found.shape != wanted.shape:
        raise Wrong(f"{what} has shape {found.shape}, not {wanted.shape}")
    errors = abs(found - wanted)
    if not (errors <= tolerance).all():
        at = int(np.argmax(errors))
        place = f"[{at}]" if found.ndim else ""
        raise Wrong(f"{what}{place} is {found.flat[at]:.7g}, not {wanted.flat[at]:.7g}")


def _expect_levels(what: str, found: Array, wanted: Array) -> None:
    _expect(what, np.maximum(found, _FAINTEST_DB), np.maximum(wanted, _FAINTEST_DB), _TOLERANCE_DB)


def _expect_tuned_plan(analyzer: Analyzer, shape: str) -> None:
    used = analyzer._engine.pipeline.plan
    tuned = choose_plan(analyzer.device, analyzer.settings.fft_size, shape)
    if used != tuned or analyzer.shape != shape:
        raise Wrong(f"it ran {used}, where the tuned plan of the {shape} shape is {tuned}")


def _recording(
    shape: str, name: str, overrides: dict[str, Any], count: int, peak_bin: int, peak_db: float
) -> None:
    # A file's name and header can cause warnings, which say nothing of the device.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", AfterglowWarning)
        with open_recording(support.RECORDINGS / name, **overrides) as recording:
            samples = np.concatenate(list(recording.blocks()))
    analyzer = Analyzer(_RATE, input_type=recording.input_type, overlap=0, shape=shape)
    analyzer.feed(samples)
    snapshot = analyzer.snapshot()
    _expect("the number of spectra", snapshot.spectra, count // 1024)
    found_bin = int(np.argmax(snapshot.max_db)) - 512
    if recording.input_type == "f32":  # A real signal has its peak twice.
        found_bin = abs(found_bin)
    found_db = snapshot.max_db.max()
    if found_bin != peak_bin or not abs(found_db - peak_db) <= _TOLERANCE_DB:
        raise Wrong(f"{found_db:.2f} dBFS at bin {found_bin}, not {peak_db:.2f} at {peak_bin}")
    _expect_tuned_plan(analyzer, shape)


def _signal(size: int) -> tuple[Array, Array]:
    """Noise, a steady tone under the mask and a burst over it; and its spectra in float64."""
    count = 40 * size
    samples = support.noise(count, -20) + support.tone(count, -0.3137, -35)
    samples[10 * size : 15 * size] += support.tone(5 * size, 0.125, -10)
    return samples, support.plain_spectra(samples, size, size // 2)


def _expect_statistics(analyzer: Analyzer, spectra: Array) -> None:
    snapshot, settings = analyzer.snapshot(), analyzer.settings
    _expect("the number of spectra", snapshot.spectra, len(spectra))
    _expect_levels("max_db", snapshot.max_db, spectra.max(axis=0))
    _expect_levels("min_db", snapshot.min_db, spectra.min(axis=0))
    _expect_levels("mean_db", snapshot.mean_db, 10 * np.log10(np.mean(10 ** (spectra / 10), 0)))
    _expect("each bin's count", snapshot.counts.sum(axis=0), [len(spectra)] * settings.fft_size)
    rows = (spectra - settings.bottom_level) * settings.levels / settings.range_db
    wanted = np.zeros(snapshot.counts.shape)
    np.add.at(wanted, (rows.clip(0, settings.levels - 1).astype(int), range(rows.shape[1])), 1)
    # Rounding moves a level on the edge of a row to the next.
    moved = abs(snapshot.counts - wanted).sum() / 2 / spectra.size
    _expect("the share of counts in a wrong row", moved, 0, 0.002)


def _plain(shape: str, size: int) -> None:
    samples, spectra = _signal(size)
    analyzer = Analyzer(_RATE, fft_size=size, shape=shape)
    support.in_calls(analyzer, samples, [17 * size + 3])
    _expect_statistics(analyzer, spectra)
    _expect_tuned_plan(analyzer, shape)


def _watching(shape: str, size: int) -> None:
    samples, spectra = _signal(size)
    trigger = Trigger(_RATE, fft_size=size, shape=shape, mask_db=_MASK_DB)
    support.in_calls(trigger, samples, [17 * size + 3])
    trigger.finish()
    _expect_statistics(trigger, spectra)
    events = trigger.events()
    _expect("the number of events", len(events), 1)
    starts = np.flatnonzero(spectra.max(axis=1) > _MASK_DB) * (size // 2)
    _expect("the event's offset", events[0].offset, starts[0])
    _expect("its length", round(events[0].duration * _RATE), starts[-1] + size - starts[0])
    _expect("its peak's frequency", events[0].peak_freq, 0.125 * _RATE, 1e-3)
    _expect("its peak's level", events[0].peak_db, spectra.max(), _TOLERANCE_DB)
    _expect_tuned_plan(trigger, shape)


def _every_spectrum(shape: str, size: int) -> None:
    samples, spectra = _signal(size)
    _expect_levels("dB", PowerSpectrum(_RATE, fft_size=size, shape=shape)(samples), spectra)


def cases() -> dict[str, Case]:
    absent = "" if support.RECORDINGS.is_dir() else support.NO_RECORDINGS
    found = {}
    for shape in ("gpu", "cpu"):
        for row in support.REAL_PEAKS:
            found[f"{shape} shape, {row[0]}"] = Case(partial(_recording, shape, *row), absent)
        for size in _SIZES:
            found[f"{shape} shape, FFT {size}"] = Case(partial(_plain, shape, size))
            found[f"{shape} shape, FFT {size}, watching"] = Case(partial(_watching, shape, size))
        found[f"{shape} shape, PowerSpectrum"] = Case(partial(_every_spectrum, shape, 1024))
    found[f"gpu shape, FFT {_LARGE_SIZE}"] = Case(partial(_plain, "gpu", _LARGE_SIZE))
    return found


def faults(case: Case) -> list[str]:
    """A warning is a fault: the product gives one when it leaves the tuned path or the device."""
    wrong = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", AfterglowWarning)
        try:
            case.run()
        except Wrong as error:
            wrong.append(str(error))
    ours = [each for each in caught if issubclass(each.category, AfterglowWarning)]
    return [*(f"it warned: {each.message}" for each in ours), *wrong]


if __name__ == "__main__":
    sys.exit("; ".join(faults(cases()[sys.argv[1]])) or None)
