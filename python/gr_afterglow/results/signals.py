"""What the detector reports."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any

from gr_afterglow.core.files import PathLike, row_of, save_csv
from gr_afterglow.core.samples import Array


@dataclass(frozen=True)
class Signal:
    """One transmission. docs/detector.md defines each field."""

    offset: int
    time: float
    duration: float
    freq_low: float
    freq_high: float
    center_freq: float
    bandwidth_hz: float
    power_db: float
    peak_db: float
    snr_db: float
    ongoing: bool
    dc: bool
    number: int = field(compare=False)
    unit: str = field(default="dBFS", compare=False)


SIGNAL_COLUMNS = [each.name for each in fields(Signal)]


@dataclass(frozen=True, eq=False)
class Burst:
    """A signal's own cf32 samples, with `center_freq` at 0 Hz.

    `offset` and `time` are those of the first, which comes a little before the signal.
    """

    signal: Signal
    samples: Array = field(repr=False)
    samp_rate: float
    center_freq: float
    offset: int
    time: float


def annotation(signal: Signal, first: int, count: int, in_hz: bool = True) -> dict[str, Any]:
    """SigMF's, for a signal that lies in these samples of a recording."""
    band = {"core:freq_lower_edge": signal.freq_low, "core:freq_upper_edge": signal.freq_high}
    return {
        "core:sample_start": first,
        "core:sample_count": count,
        **(band if in_hz else {}),
        "core:label": "DC" if signal.dc else f"signal {signal.number}",
        "core:comment": f"{signal.power_db:.1f} {signal.unit}, SNR {signal.snr_db:.1f} dB"
        + (", ongoing" if signal.ongoing else ""),
    }


def save_signals(path: PathLike, signals: Iterable[Signal]) -> None:
    save_csv(path, SIGNAL_COLUMNS, (row_of(signal, SIGNAL_COLUMNS) for signal in signals))
