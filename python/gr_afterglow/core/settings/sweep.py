"""The settings of a panorama, of the sweep that makes one, and of what is done with it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gr_afterglow.core import checks
from gr_afterglow.core.axis import Axis
from gr_afterglow.core.errors import SettingsConflict, SettingsError
from gr_afterglow.core.files import PathLike
from gr_afterglow.core.stitching import USUAL_CROP, side_width
from gr_afterglow.core.tapers import folded
from gr_afterglow.core.units import engineering

from .analysis import LARGEST_USUAL_SIZE, USUAL_SIZES, Settings
from .declaring import REQUIRED, Group, borrowed, declarations, setting
from .detector import Detecting
from .display import FRAMES_PER_SECOND
from .effects import FIXED, IN_PLACE, RESTART
from .limits import SWITCH, Limits, choice, number, positive, whole
from .trigger import FirstMask, Rules
from .viewing import WINDOW_LEVELS

MOST_BINS = 2**20
MOST_DWELL_LEVELS = 2**24
NOT_OF_A_SWEEP = ("center_freq", "one_sided", "zoom_center", "zoom_span", "spectra_per_frame")
_USUAL_DWELL, _LEAST_USUAL_WINDOWS = 0.02, 8
_MOST_LEAKAGE = 1e-3  # In amplitude.
_FREQUENCY = number(-1e18, 1e18)


@dataclass(frozen=True, kw_only=True)
class PanoramaSettings(Settings):
    """Bins from `freq_low` up, as far apart as those of one FFT. Each sweep counts as a frame."""

    freq_low: float = setting(
        REQUIRED, _FREQUENCY, "Lowest Frequency (Hz)", "Of the first bin", RESTART
    )
    freq_high: float = setting(
        REQUIRED, _FREQUENCY, "Highest Frequency (Hz)", "The bins reach at least this far", RESTART
    )
    levels: int = borrowed(Settings, "levels", "N", default=WINDOW_LEVELS)
    range_db: float = borrowed(Settings, "range_db", "DB", default=140.0)

    def _check_together(self) -> None:
        for name in NOT_OF_A_SWEEP:
            if getattr(self, name) != declarations(Settings)[name].default:
                raise SettingsError(f"{name} is not a setting of a sweep")
        if self.freq_low >= self.freq_high:
            low, high = (engineering(hz, "Hz", 10) for hz in (self.freq_low, self.freq_high))
            raise SettingsConflict(f"a sweep goes upwards, and not from {low} to {high}")
        self._check_window()
        if self.bins > MOST_BINS:
            raise SettingsConflict(self._too_many_bins())
        self._fit_default_levels()
        self._check_cells()

    def _too_many_bins(self) -> str:
        return f"a panorama holds at most {MOST_BINS:,} bins, and this one has {self.bins:,}"

    @cached_property
    def bins(self) -> int:
        steps = (self.freq_high - self.freq_low) * self.fft_size / self.samp_rate
        return math.ceil(steps - 1e-6) + 1

    @cached_property
    def axis(self) -> Axis:
        step, bins = self.samp_rate / self.fft_size, self.bins
        return Axis(self.freq_low + bins // 2 * step, bins * step, bins)

    @property
    def zero_bin(self) -> int:
        return 0

    @property
    def has_own_axis(self) -> bool:
        return True

    @property
    def is_ratio(self) -> bool:
        return False

    @property
    def dwell_spectra(self) -> int:
        """How many each bin gets in a sweep."""
        return 1

    @property
    def frames_per_second(self) -> float:
        return FRAMES_PER_SECOND

    @property
    def spectrum_rate(self) -> float:
        """By the clock that persistence goes by."""
        return FRAMES_PER_SECOND * self.dwell_spectra


@dataclass(frozen=True, kw_only=True)
class SweepSettings(PanoramaSettings):
    window: str | tuple[float, ...] = borrowed(Settings, "window", "NAME", default="flat-top")
    crop: float = setting(
        USUAL_CROP,
        number(0, 0.9),
        "Crop",
        "The share of each tuning's band that is left out at its edges",
        RESTART,
        flag="F",
    )
    dwell: float | None = setting(
        None,
        positive(1e-12, 1e6),
        "Dwell (s)",
        "Seconds of samples that are analysed at each tuning",
        RESTART,
        flag="S",
        unset=f"{_USUAL_DWELL:g}, and at least {_LEAST_USUAL_WINDOWS} windows",
    )
    settle: float | None = borrowed(  # type: ignore[assignment]
        Settings, "settle", "S", default=None, unset="a safe time for the kind of source"
    )

    def _check_together(self) -> None:
        if self.input_type == "f32":
            raise SettingsConflict("a sweep takes IQ: real input cannot tell a tuning's two sides")
        if self.fft_size > LARGEST_USUAL_SIZE:
            raise SettingsConflict(
                f"a sweep's fft_size is at most {LARGEST_USUAL_SIZE}, not {self.fft_size}"
            )
        self._check_unit()
        super()._check_together()
        self._check_clear_of_the_spike()
        if self.dwell_spectra > (most := MOST_DWELL_LEVELS // self.fft_size):
            longest = self.samples_for(most) / self.samp_rate
            raise SettingsConflict(
                f"dwell is at most {longest:.4g} s at this rate, not {self.dwell_time:.4g}"
            )

    def _check_clear_of_the_spike(self) -> None:
        leakage = abs(np.fft.rfft(folded(self.taps, self.fft_size)))[self.side_bins // 2 :]
        if leakage.max() > _MOST_LEAKAGE:
            raise SettingsConflict(
                f"the window would spread the DC spike over the {self.side_bins // 2} bins "
                "that are left out: take a finer resolution, a longer window or a smaller crop"
            )

    @property
    def side_bins(self) -> int:
        """An even number, so that a tuning's centre is on a bin."""
        return max(2 * int(side_width(self.fft_size, self.crop) / 2 + 1e-9), 2)

    def _too_many_bins(self) -> str:
        fitting = [
            size for size in USUAL_SIZES if (self.bins - 1) * size < MOST_BINS * self.fft_size
        ]
        advice = "sweep a narrower range"
        if fitting:
            rbw = self.rbw_hz * self.fft_size / fitting[-1]
            advice += f", or take fft_size {fitting[-1]}, whose RBW is {engineering(rbw, 'Hz')}"
        return f"a sweep holds at most {MOST_BINS:,} bins, and this one has {self.bins:,}: {advice}"

    @cached_property
    def dwell_spectra(self) -> int:
        usual = max(_USUAL_DWELL * self.samp_rate, _LEAST_USUAL_WINDOWS * self.length)
        samples = round(usual if self.dwell is None else self.dwell * self.samp_rate)
        return max(-(-(samples - self.length) // self.hop), 0) + 1

    @cached_property
    def dwell_samples(self) -> int:
        """Rounded up, so that the last is the end of a window."""
        return self.samples_for(self.dwell_spectra)

    @property
    def dwell_time(self) -> float:
        return self.dwell_samples / self.samp_rate

    @property
    def of_one_tuning(self) -> Settings:
        """Those of its FFT, in dBFS."""
        names = "samp_rate input_type fft_size window window_length overlap kaiser_beta pfb_taps"
        return Settings(levels=1, **{name: getattr(self, name) for name in names.split()})


def sweep_settings(rbw: float | None = None, **keywords: Any) -> SweepSettings:
    if rbw is not None:
        keywords["fft_size"] = _size_for_rbw(rbw, keywords)
    return SweepSettings.from_keywords(**keywords)


def _size_for_rbw(rbw: float, keywords: dict[str, Any]) -> int:
    """The smallest FFT with which a sweep of these settings is at least that fine."""
    rbw = checks.positive("rbw", rbw, 1e-15)
    if given := sorted({"fft_size", "window_length"} & set(keywords)):
        raise SettingsConflict(f"rbw chooses the FFT size, so it cannot go with {given[0]}")
    one_bin = {"freq_low": 0, "freq_high": 1e-9, "dwell": 1e-12, "levels": 1}
    usual = SweepSettings.from_keywords(**keywords | one_bin)
    widths = {size: usual.rbw_hz * usual.fft_size / size for size in USUAL_SIZES}
    if not (fitting := [size for size, width in widths.items() if width <= rbw]):
        finest = engineering(min(widths.values()), "Hz")
        raise SettingsConflict(f"at this rate a sweep's finest RBW is {finest}, not {rbw:g} Hz")
    return int(fitting[0])


def settings_from(keywords: dict[str, Any]) -> Settings:
    """Of the class that has these."""
    kind = SweepSettings if "crop" in keywords else PanoramaSettings
    return (kind if "freq_low" in keywords else Settings).from_keywords(**keywords)


@dataclass(frozen=True, kw_only=True)
class SweepWatching(Group):
    """A mask and a list of signals, both across the whole span."""

    mask_db: Any = borrowed(FirstMask, "mask_db")
    learn: float = borrowed(
        FirstMask, "learn", help="The mask is the max of the sweeps in this time, plus the margin"
    )
    margin_db: float = borrowed(Rules, "margin_db", change=FIXED)
    hysteresis_db: float = borrowed(Rules, "hysteresis_db", change=FIXED)
    detect: bool = setting(
        False, SWITCH, "Find Signals", "Lists the signals of each sweep", flag="--signals"
    )
    snr_db: float = borrowed(Detecting, "snr_db", "DB", change=FIXED)
    merge_time: float = borrowed(
        Detecting, "merge_time", "S", change=FIXED, help="A signal goes on through gaps this long"
    )
    merge_hz: float = borrowed(Detecting, "merge_hz", "HZ", change=FIXED)
    ignore: tuple[tuple[float, float], ...] = borrowed(Detecting, "ignore", change=FIXED)

    def _check_together(self) -> None:
        if self.mask_db is not None and self.learn:
            raise SettingsError("give only one of mask_db and learn")

    @property
    def detecting(self) -> Detecting:
        names = "snr_db", "merge_time", "merge_hz", "ignore"
        return Detecting(**{name: getattr(self, name) for name in names})


@dataclass(frozen=True, kw_only=True)
class SweepOutput(Group):
    count: int | None = setting(
        None, whole(1, 2**62), "Sweeps", "Ends after this many sweeps", flag="N", unset="no end"
    )
    csv: PathLike | None = setting(
        None,
        Limits("PathLike"),
        "CSV File",
        "Each sweep is written here as it goes, in rtl_power's form",
        flag="OUT",
        unset="none",
    )
    csv_trace: str = setting(
        "mean", choice(("mean", "max")), "CSV Levels", "Which of a dwell's levels", flag="TRACE"
    )


@dataclass(frozen=True, kw_only=True)
class Commanding(Group):
    """Of the block alone."""

    command: str = setting(
        "dict",
        choice(("dict", "pair")),
        "Command Form",
        'A dictionary with the key freq, for UHD and Soapy; or the pair ("freq", Hz)',
    )
    channel: int | None = setting(
        None, whole(0, 2**16), "Channel", "The dictionary's key chan", unset="the source's default"
    )
    show: bool = setting(False, SWITCH, "Show Window", "Gives the block a window")


IN_MID_SWEEP = {
    name for name, each in declarations(SweepSettings).items() if each.change == IN_PLACE
}
"""Any other change begins the sweep and its statistics again."""
