"""The measurements that `afterglow analyze` makes when asked: bands, distortion, percentiles."""

import argparse
from collections.abc import Callable
from dataclasses import asdict, dataclass
from itertools import product
from typing import Any

import numpy as np

from gr_afterglow.core import checks
from gr_afterglow.core.errors import InputError, SettingsError
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.units import engineering, printable
from gr_afterglow.results.snapshot import Snapshot

from .commands import say
from .options import add_kurtosis, number

# With the window's leakage this far down, it adds 0.4 dB to the noise.
_LEAKAGE_MATTERS_DB = 10


@dataclass(frozen=True)
class NamedBand:
    name: str
    low_hz: float
    high_hz: float
    spacing_hz: float

    def is_within(self, settings: Settings, shift: float = 0) -> bool:
        (low, high), slack = settings.axis.edges_hz, settings.axis.bin_hz
        return low - slack <= self.low_hz + shift and self.high_hz + shift <= high + slack


def _band(text: str) -> NamedBand:
    name, _, edges = text.rpartition("=")
    values = [number(part) for part in edges.split(":")]
    if len(values) not in (2, 3) or values[0] >= values[1] or min(values[2:], default=1) <= 0:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a band such as wifi=2.402G:2.422G, with its low edge first"
        )
    spacing = values[2] if len(values) == 3 else values[1] - values[0]
    return NamedBand(name or edges, values[0], values[1], spacing)


def add_measurements(parser: argparse.ArgumentParser, of_samples: bool = True) -> None:
    add = parser.add_argument_group("measurements").add_argument
    add(
        "--band",
        type=_band,
        action="append",
        default=[],
        metavar="NAME=LOW:HIGH[:SPACING]",
        help="channel power, occupied bandwidth and adjacent-channel ratio; repeat it",
    )
    if of_samples:
        add(
            "--distortion",
            action="store_true",
            help="SNR, SFDR, THD and SINAD of the strongest tone",
        )
        add_kurtosis(add)
    else:
        parser.set_defaults(distortion=False)
    add(
        "--percentile",
        type=float,
        action="append",
        default=[],
        metavar="P",
        help="a percentile trace, for the npz and the picture; repeat it",
    )


def check_measurements(options: argparse.Namespace, known: list[Settings]) -> None:
    """Before the source is read. Each band must be within the bins of those that are `known`."""
    for percent in options.percentile:
        checks.number("--percentile", percent, 0, 100)
    if options.percentile and not (options.npz or options.png):
        raise SettingsError("--percentile needs --npz or --png")
    for band, settings in product(options.band, known):
        if not band.is_within(settings):
            raise SettingsError(_outside(band, settings))


def _outside(band: NamedBand, settings: Settings) -> str:
    low, high = (engineering(hz, "Hz", 9) for hz in settings.axis.edges_hz)
    return f"the band {printable(band.name)} is not within the bins, {low} to {high}"


def percentile_traces(snapshot: Snapshot, options: argparse.Namespace) -> dict[str, Array]:
    traces = {f"p{percent:g}_db": snapshot.percentile(percent) for percent in options.percentile}
    for name, db in traces.items():
        if unknown := np.isnan(db).sum():
            say(
                f"warning: {name} is NaN in {unknown} bins, where it is outside the histogram; "
                "--ref-level and --range-db move that"
            )
    return traces


def _band_report(snapshot: Snapshot, band: NamedBand) -> dict[str, Any]:
    edges = band.low_hz, band.high_hz
    power, occupied = snapshot.channel_power(*edges), snapshot.occupied_bandwidth(0.99, *edges)
    lower, upper = (
        snapshot.channel_power(band.low_hz + shift, band.high_hz + shift) - power
        if band.is_within(snapshot.settings, shift)
        else None
        for shift in (-band.spacing_hz, band.spacing_hz)
    )
    return {
        **asdict(band),
        "channel_power_db": power,
        "occupied_bandwidth_hz": occupied.width_hz,
        "occupied_low_hz": occupied.low_hz,
        "occupied_high_hz": occupied.high_hz,
        "adjacent_lower_db": lower,
        "adjacent_upper_db": upper,
    }


def _distortion_report(snapshot: Snapshot, rate_known: bool) -> dict[str, Any] | None:
    try:
        found = snapshot.distortion()
    except InputError as error:
        say(f"warning: no distortion is measured: {error}")
        return None
    if found.window_limit_db < found.snr_db + _LEAKAGE_MATTERS_DB:
        say(
            f"warning: the window's own leakage, at -{found.window_limit_db:.0f} dBc, is in the "
            "noise that was measured; --kaiser-beta 20 has far less"
        )
    place = snapshot.settings.axis.position_of(found.freq_hz) - snapshot.settings.zero_bin
    return asdict(found) | {"bin": place, "freq_hz": found.freq_hz if rate_known else None}


def measured(snapshot: Snapshot, options: argparse.Namespace, rate_known: bool) -> dict[str, Any]:
    report: dict[str, Any] = {}
    if options.band:
        report["bands"] = []
    for band in options.band:
        if band.is_within(snapshot.settings):
            report["bands"].append(_band_report(snapshot, band))
        else:
            say(f"for one tuning, {_outside(band, snapshot.settings)}")
    if options.distortion:
        report["distortion"] = _distortion_report(snapshot, rate_known)
    return report


def measured_in_words(
    report: dict[str, Any], unit: str, place: Callable[[dict[str, Any]], str]
) -> list[str]:
    unit, lines = unit.removesuffix("/Hz"), []
    for band in report.get("bands", ()):
        lower, upper = (
            "outside the bins" if db is None else f"{db:+.2f} dB"
            for db in (band["adjacent_lower_db"], band["adjacent_upper_db"])
        )
        lines.append(
            f"  band {printable(band['name'])}: {band['channel_power_db']:.2f} {unit}, 99% within "
            f"{engineering(band['occupied_bandwidth_hz'], 'Hz')}; "
            f"adjacent below {lower}, above {upper}"
        )
    if found := report.get("distortion"):
        thd = (
            "no harmonic over the noise"
            if found["thd_db"] is None
            else f"THD {found['thd_db']:.2f} dBc"
        )
        lines.append(f"  tone     {found['power_db']:8.2f} {unit} at {place(found)}")
        lines.append(
            f"  SNR {found['snr_db']:.2f} dB, SFDR {found['sfdr_db']:.2f} dBc, {thd}, "
            f"SINAD {found['sinad_db']:.2f} dB"
        )
        if harmonics := [f"{n}: {db:.2f}" for n, db in found["harmonics_dbc"].items()]:
            lines.append(f"  harmonics (dBc) {', '.join(harmonics)}")
    return lines
