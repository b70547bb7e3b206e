"""What the detector takes for one signal, and how it hands signals over."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gr_afterglow.core.errors import SettingsConflict, SettingsError
from gr_afterglow.core.files import PathLike

from .analysis import LARGEST_USUAL_SIZE, Settings
from .declaring import Group, borrowed, setting
from .effects import REARM
from .limits import SWITCH, Limits, number, positive
from .trigger import LONGEST, Capturing

_FEWEST_BINS, MOST_OVERLAP = 64, 0.75
_BANDS_IN_WORDS = "(low, high) pairs in Hz"


def _check_bands(name: str, bands: Any) -> tuple[tuple[float, float], ...]:
    try:
        pairs = np.array(bands, float, ndmin=2)
    except (TypeError, ValueError):
        pairs = np.zeros((1, 1))
    if not pairs.size:
        return ()
    if pairs.shape[1:] != (2,) or not (pairs[:, 0] < pairs[:, 1]).all():
        raise SettingsError(f"{name} must be {_BANDS_IN_WORDS}, each low first, not {bands!r}")
    return tuple((low, high) for low, high in pairs.tolist())


@dataclass(frozen=True, kw_only=True)
class Detecting(Group):
    snr_db: float = setting(
        -3.0,
        number(-10, 200),
        "Least SNR (dB)",
        "Signals with less than this, in their own band, are left out",
        REARM,
        flag="DB",
    )
    merge_time: float = setting(
        0.0,
        number(0, LONGEST),
        "Merge Time (s)",
        "A signal goes on through gaps this long, and always through three windows",
        REARM,
        flag="S",
    )
    merge_hz: float = setting(
        0.0,
        number(0),
        "Merge Distance (Hz)",
        "Parts that are no further apart than this are one signal",
        REARM,
        flag="HZ",
    )
    ignore: tuple[tuple[float, float], ...] = setting(
        (),
        Limits("ArrayLike", _BANDS_IN_WORDS, _check_bands),
        "Ignored Bands",
        "Signals with most of their power in these bands are left out",
        REARM,
    )
    max_duration: float = setting(
        1.0,
        positive(1e-12, LONGEST),
        "Report After (s)",
        "A signal that lasts this long is reported as ongoing, and again when it ends",
        REARM,
        flag="S",
    )


@dataclass(frozen=True, kw_only=True)
class Extracting(Group):
    extract: bool = setting(False, SWITCH, "Cut Out Bursts", "Gives each signal's own samples")
    extract_rate: float | None = setting(
        None,
        positive(1e-6, 1e15),
        "Burst Rate",
        "The sample rate of what is cut out",
        flag="HZ",
        unset="one that fits each signal",
    )
    capture_dir: PathLike | None = setting(
        None,
        Limits("PathLike"),
        "Capture Folder",
        "Each signal is cut out and saved here, as SigMF",
    )
    disk_budget: float = borrowed(Capturing, "disk_budget", flag="BYTES")

    def _check_together(self) -> None:
        Capturing(capture_dir=self.capture_dir, disk_budget=self.disk_budget)

    def check_rate(self, samp_rate: float) -> None:
        if self.extract_rate and self.extract_rate > samp_rate:
            raise SettingsConflict(
                f"extract_rate {self.extract_rate:.12g} is over the stream's own, {samp_rate:.12g}"
            )


def check_detectable(settings: Settings) -> None:
    if settings.fft_size > LARGEST_USUAL_SIZE or settings.bins < _FEWEST_BINS:
        raise SettingsConflict(
            f"the detector takes {_FEWEST_BINS} to {LARGEST_USUAL_SIZE} bins, not {settings.bins}"
        )
    if settings.overlap > MOST_OVERLAP:
        raise SettingsConflict(
            f"the detector takes an overlap of at most {MOST_OVERLAP}, not {settings.overlap:g}"
        )
    if settings.unit == "dB":
        raise SettingsConflict("the detector gives powers, so its unit cannot be dB")
