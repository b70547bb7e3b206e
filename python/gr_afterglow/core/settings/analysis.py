"""Every setting that affects a result, and what follows from them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from gr_afterglow.core import checks
from gr_afterglow.core.axis import Axis
from gr_afterglow.core.calibration import Calibration, check_calibration
from gr_afterglow.core.conversion import Conversion
from gr_afterglow.core.errors import SettingsConflict, SettingsError
from gr_afterglow.core.samples import SAMPLE_TYPES, Array, SampleType
from gr_afterglow.core.tapers import KAISER_BETA, WINDOWS, check_filter_bank, check_window, weights
from gr_afterglow.core.zoom import Zoom, plan_zoom

from .declaring import REQUIRED, declarations, setting
from .display import FRAMES_PER_SECOND, MAX_CELLS, DisplaySettings
from .effects import IN_PLACE, REBUILD, RESCALE, RESTART, RETUNE, Effect
from .limits import SWITCH, Limits, choice, number, positive, whole
from .viewing import WINDOW_LEVELS

FFT_SIZES = tuple(2**power for power in range(6, 21))
LARGEST_USUAL_SIZE = 2**16
"""Up to this size, the default `levels` fit, and `tune` and `bench` try each."""
USUAL_SIZES = tuple(size for size in FFT_SIZES if size <= LARGEST_USUAL_SIZE)
DEFAULT_LEVELS = (declarations(DisplaySettings)["levels"].default, WINDOW_LEVELS)
UNITS = ("dBFS", "dBFS/Hz", "dBm", "dBm/Hz", "dB")
SINCE_THE_FIRST_RELEASE = (
    "kaiser_beta",
    "pfb_taps",
    "one_sided",
    "zoom_center",
    "zoom_span",
    "calibration",
)

_S = TypeVar("_S", bound="Settings")
_MOST_WEIGHTS = 2**24
_SIZES_IN_WORDS = f"a power of two from {FFT_SIZES[0]} to {FFT_SIZES[-1]}"
_NEW_SPECTRA = REBUILD | Effect.LEARNED


def _check_fft_size(name: str, value: Any) -> int:
    if checks.number(name, value) not in FFT_SIZES:
        raise SettingsError(f"{name} must be {_SIZES_IN_WORDS}, not {value}")
    return int(value)


def _check_overlap(name: str, value: Any) -> float:
    if not 0 <= checks.number(name, value) < 1:
        raise SettingsError(f"{name} must be at least 0 and below 1, not {value}")
    return float(value)


def with_implied_window(keywords: dict[str, Any]) -> dict[str, Any]:
    """Who gives a beta and no window means Kaiser's."""
    return {"window": "kaiser", **keywords} if "kaiser_beta" in keywords else keywords


_FFT_SIZE = Limits("int", _SIZES_IN_WORDS, _check_fft_size, f"{{}} in {FFT_SIZES}")
_OVERLAP = Limits("float", "0 to below 1", _check_overlap, "0 <= {} < 1")
_WINDOW = Limits("str | ArrayLike", ", ".join(WINDOWS), check_window, choices=WINDOWS)
_CALIBRATION = Limits("ArrayLike | PathLike", "points, or a CSV file", check_calibration)


@dataclass(frozen=True, kw_only=True)
class Settings(DisplaySettings):
    """An analyzer's settings. docs/settings.md lists them."""

    samp_rate: float = setting(
        REQUIRED, positive(1e-6, 1e15), "Sample Rate", "Samples per second", RETUNE | Effect.LEARNED
    )
    center_freq: float = setting(
        0.0, number(-1e18, 1e18), "Center Frequency (Hz)", "The centre frequency in Hz", RETUNE
    )
    input_type: str = setting("cf32", choice(SAMPLE_TYPES), "Input Type", "The type of a sample")
    fft_size: int = setting(
        1024,
        _FFT_SIZE,
        "FFT Size",
        "The number of bins; one_sided keeps half",
        _NEW_SPECTRA,
        flag="N",
    )
    window: str | tuple[float, ...] = setting(
        "blackman-harris",
        _WINDOW,
        "Window",
        "The FFT's window",
        _NEW_SPECTRA,
        flag="NAME",
    )
    window_length: int | None = setting(
        None,
        whole(1, FFT_SIZES[-1]),
        "Window Length",
        "Samples in a window, which is zero-padded to the FFT size",
        _NEW_SPECTRA,
        flag="L",
        unset="the FFT size",
    )
    overlap: float = setting(
        0.5, _OVERLAP, "Overlap", "The share of a window that the next repeats", RESTART, flag="F"
    )
    unit: str = setting(
        "dBFS",
        choice(UNITS),
        "Unit",
        "The unit of every level",
        RESCALE | Effect.EVENT,
        flag="U",
    )
    offset_db: float = setting(
        0.0,
        number(-1000, 1000),
        "Calibration (dB)",
        "A calibration, added to every level",
        RESCALE | Effect.EVENT,
        flag="DB",
    )
    settle: float = setting(
        0.0,
        number(0, 1e6),
        "Settle (s)",
        "Seconds of samples left out, and counted, after a retune",
        IN_PLACE,
        flag="S",
    )
    kaiser_beta: float = setting(
        KAISER_BETA,
        number(0, 40),
        "Kaiser Beta",
        "The kaiser window's shape: 20 keeps leakage under -140 dB",
        RESTART | Effect.LEARNED,
        flag="B",
    )
    pfb_taps: int = setting(
        1,
        whole(1, 16),
        "Filter Bank Taps",
        "With more than 1, a polyphase filter bank, whose bins have steep sides",
        _NEW_SPECTRA,
        flag="N",
    )
    one_sided: bool = setting(
        False,
        SWITCH,
        "One-sided",
        "For real input: bins from 0 Hz up, where a full-scale sine reads 0 dBFS",
        _NEW_SPECTRA,
        flag="--one-sided",
    )
    zoom_center: float | None = setting(
        None,
        number(-1e18, 1e18),
        "Zoom Center (Hz)",
        "The zoom's absolute frequency",
        RESTART | Effect.LEARNED,
        flag="HZ",
        unset="the centre frequency",
    )
    zoom_span: float | None = setting(
        None,
        positive(1e-15, 1e15),
        "Zoom Span (Hz)",
        "Down-converts, so that the bins cover at least this and at most twice it",
        _NEW_SPECTRA,
        flag="HZ",
        unset="no zoom",
    )
    calibration: Calibration | None = setting(
        None,
        _CALIBRATION,
        "Calibration Table",
        "(frequency, dB) points, added to each bin by its frequency",
        REBUILD,
        flag="CSV",
        unset="none",
    )

    @classmethod
    def from_keywords(cls: type[_S], **keywords: Any) -> _S:
        return super().from_keywords(**with_implied_window(keywords))

    def _check_together(self) -> None:
        self._check_window()
        if self.one_sided and self.input_type != "f32":
            raise SettingsConflict(f"one_sided is for real input, f32, and not {self.input_type}")
        self._check_unit()
        if self.pfb_taps * self.points > _MOST_WEIGHTS:
            raise SettingsConflict(
                f"with zoom_span, pfb_taps x fft_size must be at most {_MOST_WEIGHTS // 2}, "
                f"not {self.pfb_taps} x {self.fft_size}"
            )
        if self.fft_size > LARGEST_USUAL_SIZE:
            self._fit_default_levels()
        super()._check_together()

    def _check_unit(self) -> None:
        if not self.unit.startswith("dBFS") and not (self.offset_db or self.calibration):
            raise SettingsConflict(f"unit {self.unit} needs a calibration or an offset_db")

    def _fit_default_levels(self) -> None:
        if self.levels in DEFAULT_LEVELS:
            fitting = min(self.levels, MAX_CELLS // self.bins)
            # The class is frozen. `replace` starts again from the default that is noted here.
            vars(self).update(levels=fitting, _default_levels=self.levels)

    def _check_window(self) -> None:
        size = self.fft_size
        if self.window_length and self.window_length > size:
            raise SettingsConflict(
                f"window_length must be from 1 to {size}, not {self.window_length}"
            )
        if not isinstance(self.window, str):
            taps = len(self.window)
            if taps > size:
                raise SettingsConflict(f"window has {taps} taps, more than fft_size {size}")
            if taps != self.window_size:
                raise SettingsConflict(
                    f"window has {taps} taps, but window_length is {self.window_size}"
                )
        check_filter_bank(self.window, self.window_length, size, self.pfb_taps)

    def replace(self: _S, **changes: Any) -> _S:
        """A checked copy. Default `levels` that were lowered to fit rise again if they can."""
        if changes and "_default_levels" in vars(self):
            changes = {"levels": vars(self)["_default_levels"], **changes}
        return super().replace(**changes)

    # The input

    @property
    def sample_type(self) -> SampleType:
        return SAMPLE_TYPES[self.input_type]

    @property
    def input_rate(self) -> float:
        return self.samp_rate

    @property
    def input_band(self) -> tuple[float, float]:
        """The frequencies that a zoom can choose from."""
        half = self.samp_rate / 2
        return self.center_freq - (0 if self.one_sided else half), self.center_freq + half

    @property
    def settling_time(self) -> float:
        return self.settle

    @cached_property
    def length(self) -> int:
        """Input samples that one spectrum is made from."""
        conversion = self.conversion
        return conversion.samples_for(self.fft_length) if conversion else self.fft_length

    @cached_property
    def hop(self) -> int:
        return self.fft_hop * (self.conversion.hop if self.conversion else 1)

    @property
    def shortest_event(self) -> float:
        """Seconds that an event must last to be certain to read at its full level."""
        return (self.length + self.hop - 1) / self.samp_rate

    # What the FFT takes: the input, or with a zoom the down-converted samples

    @cached_property
    def zoom(self) -> Zoom | None:
        if self.zoom_span is None:
            return None
        wanted = self.zoom_center, self.zoom_span
        return plan_zoom(self.input_band, *wanted, self.center_freq, self.samp_rate)

    @property
    def conversion(self) -> Conversion | None:
        return self.zoom.conversion if self.zoom else None

    @property
    def fft_input(self) -> SampleType:
        return SAMPLE_TYPES["cf32"] if self.zoom else self.sample_type

    @property
    def points(self) -> int:
        """Of the FFT. If there are fewer bins, those are its first half."""
        return self.fft_size * (2 if self.zoom else 1)

    @property
    def window_size(self) -> int:
        """`window_length`, or its default."""
        default = self.fft_size if isinstance(self.window, str) else len(self.window)
        return self.window_length or default

    @property
    def fft_length(self) -> int:
        return self.window_size * (self.points // self.fft_size) * self.pfb_taps

    @property
    def fft_hop(self) -> int:
        return max(1, round(self.fft_length // self.pfb_taps * (1 - self.overlap)))

    @property
    def shape_of_taps(self) -> tuple[str | tuple[float, ...], int, float, int]:
        """All that `taps` depend on."""
        return self.window, self.fft_length // self.pfb_taps, self.kaiser_beta, self.pfb_taps

    @cached_property
    def taps(self) -> Array:
        """The weights of a spectrum's samples, scaled to sum to 1."""
        return weights(*self.shape_of_taps)

    # The bins

    @property
    def bins(self) -> int:
        return self.fft_size // 2 if self.one_sided and not self.zoom else self.fft_size

    @cached_property
    def axis(self) -> Axis:
        if self.zoom:
            return Axis(self.zoom.center_hz, self.zoom.span_hz, self.bins)
        if self.one_sided:
            return Axis(self.center_freq + self.samp_rate / 4, self.samp_rate / 2, self.bins)
        return Axis(self.center_freq, self.samp_rate, self.bins)

    @property
    def freq_hz(self) -> Array:
        return self.axis.freq_hz

    @property
    def is_at_center(self) -> Array:
        """For each bin. With real input, that one has no mirror."""
        return np.asarray(abs(self.freq_hz - self.center_freq) < self.axis.bin_hz / 100)

    @property
    def has_own_axis(self) -> bool:
        """Whether the bins' centre and span differ from the input's centre and rate."""
        return self.bins < self.points

    @property
    def frames_per_second(self) -> float:
        """Fewer at the largest sizes, so that the levels given each second stay as many."""
        return FRAMES_PER_SECOND / max(1, self.bins // LARGEST_USUAL_SIZE)

    @property
    def zero_bin(self) -> int:
        """The bin from which lists count."""
        return 0 if self.bins < self.fft_size else self.axis.center_bin

    @property
    def unmirrored(self) -> slice:
        """The bins that hold each signal once. Real input has a mirror on the other side of 0."""
        zero = self.axis.position_of(self.center_freq)
        if self.input_type != "f32" or not 0 < zero < self.bins - 1:
            return slice(0, self.bins)
        if zero <= self.axis.center_bin:
            return slice(round(zero), self.bins)
        return slice(0, round(zero) + 1)

    @property
    def shown_hz(self) -> tuple[float, float]:
        """The outer edges of those bins, which is where pictures open."""
        return self.axis.hz_at(self.unmirrored.start - 0.5), self.axis.hz_at(
            self.unmirrored.stop - 0.5
        )

    @cached_property
    def rbw_hz(self) -> float:
        """Resolution bandwidth: the window's equivalent noise bandwidth."""
        return self.axis.bin_hz * self.points * float(np.sum(self.taps**2))

    # The levels

    @property
    def power_unit(self) -> str:
        """Of the power in a band."""
        return self.unit.removesuffix("/Hz")

    @property
    def is_ratio(self) -> bool:
        """Whether the levels are over those of a reference."""
        return self.unit == "dB"

    @property
    def level_bandwidth_hz(self) -> float:
        """The bandwidth whose power a reported level is."""
        return self.rbw_hz if self.unit == self.power_unit else 1.0

    @cached_property
    def level_offset(self) -> float:
        offset = self.offset_db + (self.calibration.middle_db if self.calibration else 0)
        return offset - (0 if self.unit == self.power_unit else 10 * math.log10(self.rbw_hz))

    @property
    def has_gains(self) -> bool:
        return self.one_sided or self.calibration is not None

    @property
    def true_freq_hz(self) -> Array:
        """Of the signal in each bin. A real signal's mirror has the frequency of the signal."""
        if self.input_type != "f32":
            return self.freq_hz
        return np.asarray(self.center_freq + abs(self.freq_hz - self.center_freq))

    @property
    def table_gains_db(self) -> Array:
        """The calibration table in each bin, less its middle."""
        table = self.calibration
        return table.db_at(self.true_freq_hz) - table.middle_db if table else np.zeros(self.bins)

    @cached_property
    def gains_db(self) -> Array:
        """What the kernels add to each bin. `level_offset` is the rest, which all bins share."""
        gains = self.table_gains_db
        if self.one_sided:
            # A bin takes its mirror's power too, and a full-scale sine has a power of a half.
            gains += 10 * np.log10(np.where(self.is_at_center, 2, 4))
        return gains
