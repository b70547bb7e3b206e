"""What `afterglow analyze` prints, as JSON's values and as text."""

import math
from functools import partial
from typing import Any

import numpy as np

from gr_afterglow.core.units import engineering, printable
from gr_afterglow.offline.analysis import Analysis, Tuning
from gr_afterglow.offline.signals import IN_HZ, highest_bin
from gr_afterglow.results.losses import Losses
from gr_afterglow.results.snapshot import Snapshot
from gr_afterglow.sources.recordings.recording import Recording

from .measuring import measured_in_words


def peak_of(snapshot: Snapshot) -> dict[str, Any]:
    at = highest_bin(snapshot)
    return {
        "bin": at - snapshot.settings.zero_bin,
        "freq_hz": float(snapshot.freq_hz[at]),
        "db": float(snapshot.max_db[at]),
    }


def tuning_report(
    tuning: Tuning, recording: Recording, signals: list[dict[str, float]]
) -> dict[str, Any]:
    snapshot, peak = tuning.snapshot, peak_of(tuning.snapshot)
    axis = snapshot.settings.axis
    peaks: list[dict[str, Any]] = [dict(signal) for signal in signals]
    if recording.samp_rate is None:
        peak["freq_hz"] = None
        for each in peaks:
            each.update(dict.fromkeys(IN_HZ))
    return {
        "center_freq": tuning.center_freq,
        "samp_rate": snapshot.settings.samp_rate if recording.samp_rate else None,
        "rbw_hz": snapshot.rbw_hz if recording.samp_rate else None,
        "bin_hz": axis.bin_hz if recording.samp_rate else None,
        "freq_range_hz": snapshot.freq_hz[[0, -1]].tolist() if recording.samp_rate else None,
        "samples": tuning.samples,
        "spectra": snapshot.spectra,
        "bad_spectra": snapshot.bad_spectra,
        **{name: getattr(snapshot, name) for name in vars(Losses())},
        "noise_floor_db": snapshot.noise_floor(),
        "peak": peak,
        "peaks": peaks,
    }


def summary_of(
    reports: list[dict[str, Any]], recording: Recording, analysis: Analysis, any_tuning: Tuning
) -> dict[str, Any]:
    """Counts are of the whole recording; the rest is of the tuning with the strongest peak."""
    settings = any_tuning.snapshot.settings
    return {
        **max(reports, key=lambda report: report["peak"]["db"]),
        "samples": analysis.samples_analysed,
        "spectra": sum(report["spectra"] for report in reports),
        "bad_spectra": analysis.bad_spectra,
        **vars(analysis.losses),
        "format": recording.input_type,
        "fft_size": settings.fft_size,
        "zoomed": settings.zoom is not None,
        "one_sided": settings.one_sided,
        "unit": settings.unit,
        "device": analysis.device.name,
        "tunings": reports,
    }


def _place(peak: dict[str, Any], report: dict[str, Any], fft_size: int) -> str:
    if peak["freq_hz"] is None:
        return f"{peak['bin'] / fft_size:+.5f} cycles per sample"
    digits = 2 - int(np.log10(report["bin_hz"]))
    return engineering(round(peak["freq_hz"], digits), "Hz", 14)


def levels_in_words(report: dict[str, Any], unit: str, fft_size: int) -> list[str]:
    place, lines = partial(_place, report=report, fft_size=fft_size), []
    peak = report["peak"]
    lines.append(f"  noise    {report['noise_floor_db']:8.2f} {unit}")
    lines.append(f"  peak     {peak['db']:8.2f} {unit} at {place(peak)} (bin {peak['bin']:+d})")
    for rank, each in enumerate(report["peaks"], 1):
        kurtosis = f", kurtosis {each['kurtosis']:.2f}" if "kurtosis" in each else ""
        hz = each["bandwidth_hz"]
        width = f", {engineering(hz, 'Hz', 3)} wide" if hz else ""
        lines.append(
            f"  signal {rank:<2}{each['db']:8.2f} {unit} at {place(each)}{width}, "
            f"mean power {each['power_db']:.1f}, SNR {each['snr_db']:.1f} dB{kurtosis}"
        )
    lines += measured_in_words(report, unit, place)
    return lines


def as_text(summary: dict[str, Any], recording: Recording) -> str:
    rate_changes = len({report["samp_rate"] for report in summary["tunings"]}) > 1
    rate, unit = None if rate_changes else summary["samp_rate"], summary["unit"]
    lines = [
        f"{printable(recording.name)}: {summary['samples']:,} {summary['format']} samples"
        + (f" at {engineering(rate, 'S/s', 9)}" if rate else ""),
        f"{summary['spectra']:,} spectra on {summary['device']}"
        + (f", RBW {engineering(summary['rbw_hz'], 'Hz')}" if rate else ""),
    ]
    lines += Losses(**{name: summary[name] for name in vars(Losses())}).in_words()
    for report in summary["tunings"]:
        if report["center_freq"] is not None:
            lines.append(f"centre {engineering(report['center_freq'], 'Hz', 10)}")
        if rate_changes:
            own, rbw = (
                engineering(report["samp_rate"], "S/s", 9),
                engineering(report["rbw_hz"], "Hz"),
            )
            lines.append(f"at {own}, RBW {rbw}")
        if summary["zoomed"]:
            low, high = (_place({"freq_hz": hz}, report, 0) for hz in report["freq_range_hz"])
            lines.append(f"bins from {low} to {high}")
        lines += levels_in_words(report, unit, summary["fft_size"])
    if "events" in summary:
        lines.append(f"{summary['events']} events")
    return "\n".join(lines)


def without_nan(value: Any) -> Any:
    """JSON has only null for it."""
    if isinstance(value, dict):
        return {name: without_nan(each) for name, each in value.items()}
    if isinstance(value, list):
        return [without_nan(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
