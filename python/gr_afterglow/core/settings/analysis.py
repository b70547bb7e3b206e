"""Every setting that affects a result, and what follows from them."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gr_afterglow.core import checks
from gr_afterglow.core.axis import Axis
from gr_afterglow.core.errors import SettingsConflict, SettingsError
from gr_afterglow.core.samples import SAMPLE_TYPES, Array, SampleType
from gr_afterglow.core.tapers import WINDOWS, check_window, window_taps

from .declaring import REQUIRED, Group, borrowed, setting
from .effects import FIXED, IN_PLACE, REBUILD, RESCALE, RESTART, RETUNE, Effect
from .limits import Limits, choice, number, positive, whole

FLOOR_DB = -200.0
CEILING_DB = 200.0
FFT_SIZES = tuple(2**power for power in range(6, 17))
FRAMES_PER_SECOND = 30
MAX_CELLS = 2**24
MAX_SPECTRA_PER_FRAME = 2**31 - 1

_SIZES_IN_WORDS = f"a power of two from {FFT_SIZES[0]} to {FFT_SIZES[-1]}"
_TIME_CONSTANT = positive(1e-12)


def _check_fft_size(name: str, value: Any) -> int:
    if checks.number(name, value) not in FFT_SIZES:
        raise SettingsError(f"{name} must be {_SIZES_IN_WORDS}, not {value}")
    return int(value)


def _check_overlap(name: str, value: Any) -> float:
    if not 0 <= checks.number(name, value) < 1:
        raise SettingsError(f"{name} must be at least 0 and below 1, not {value}")
    return float(value)


def _check_decay(name: str, value: Any) -> Any:
    is_endless = isinstance(value, float) and value == math.inf
    return math.inf if is_endless else _TIME_CONSTANT.check(name, value)


_FFT_SIZE = Limits("int", _SIZES_IN_WORDS, _check_fft_size, f"{{}} in {FFT_SIZES}")
_OVERLAP = Limits("float", "0 to below 1", _check_overlap, "0 <= {} < 1")
_DECAY = replace(_TIME_CONSTANT, words="above 0, or infinite", check=_check_decay)
_WINDOW = Limits("str | ArrayLike", ", ".join(WINDOWS), check_window, choices=WINDOWS)


@dataclass(frozen=True, kw_only=True)
class DisplaySettings(Group):
    """What the statistics need, whatever makes their spectra."""

    levels: int = setting(128, whole(1, 1024), "Levels", "The histogram's rows", REBUILD, flag="N")
    ref_level: float = setting(
        0.0, number(-1000, 1000), "Reference Level (dB)", "The histogram's top", RESCALE, flag="DB"
    )
    range_db: float = setting(
        120.0, positive(0.1, 1000), "Range (dB)", "The histogram's height", RESCALE, flag="DB"
    )
    spectra_per_frame: int | None = setting(
        None,
        whole(1, MAX_SPECTRA_PER_FRAME),
        "Spectra per Frame",
        "How many spectra a frame sums up",
        RESCALE | Effect.EVENT,
        unset=f"1/{FRAMES_PER_SECOND} s of signal",
    )
    rise: float = setting(
        0.1, _TIME_CONSTANT, "Rise (s)", "Seconds of signal in which persistence builds", IN_PLACE
    )
    decay: float = setting(
        1.0, _DECAY, "Decay (s)", "Seconds of signal in which persistence fades", IN_PLACE
    )
    live_time: float = setting(
        0.1, _TIME_CONSTANT, "Live Average (s)", "The time constant of the live trace", IN_PLACE
    )
    hold_decay: float = setting(
        0.0, number(0, 1e9), "Hold Decay (dB/s)", "How fast the hold falls, in dB/s", IN_PLACE
    )

    def _check_together(self) -> None:
        if self.levels * self.bins > MAX_CELLS:
            raise SettingsConflict(
                f"levels x bins must be at most {MAX_CELLS}, not {self.levels} x {self.bins}"
            )

    @property
    def bins(self) -> int:
        raise NotImplementedError

    @property
    def sample_type(self) -> SampleType:
        """What one item of the input is."""
        raise NotImplementedError

    @property
    def input_rate(self) -> float:
        """Input items per second of signal."""
        raise NotImplementedError

    @property
    def length(self) -> int:
        """Input items in one spectrum."""
        return 1

    @property
    def hop(self) -> int:
        """Input items from one spectrum to the next."""
        return 1

    @property
    def level_offset(self) -> float:
        """What is added to dBFS to give a reported level."""
        return 0.0

    @property
    def settling_time(self) -> float:
        return 0.0

    @property
    def spectrum_rate(self) -> float:
        """Spectra per second of signal."""
        return self.input_rate / self.hop

    @cached_property
    def frame_spectra(self) -> int:
        """`spectra_per_frame`, or its default."""
        default = max(1, round(self.spectrum_rate / FRAMES_PER_SECOND))
        return self.spectra_per_frame or min(default, MAX_SPECTRA_PER_FRAME)

    @property
    def bottom_level(self) -> float:
        return self.ref_level - self.range_db

    def row_of(self, db: ArrayLike) -> Array:
        """The histogram rows of reported levels."""
        exact = (np.asarray(db, np.float64) - self.bottom_level) * self.levels / self.range_db
        return np.asarray(np.clip(np.floor(exact), 0, self.levels - 1).astype(np.int64))

    @cached_property
    def floor_row(self) -> int:
        exact = (FLOOR_DB + self.level_offset - self.bottom_level) * self.levels / self.range_db
        return min(max(math.floor(exact), 0), self.levels - 1)

    def spectra_in(self, samples: int) -> int:
        return max(0, (samples - self.length) // self.hop + 1)

    def samples_for(self, spectra: int) -> int:
        return (spectra - 1) * self.hop + self.length if spectra else 0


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
        1024, _FFT_SIZE, "FFT Size", "The number of bins", REBUILD | Effect.LEARNED, flag="N"
    )
    window: str | tuple[float, ...] = setting(
        "blackman-harris",
        _WINDOW,
        "Window",
        "The FFT's window",
        REBUILD | Effect.LEARNED,
        flag="NAME",
    )
    window_length: int | None = setting(
        None,
        whole(1, FFT_SIZES[-1]),
        "Window Length",
        "Samples in a window, which is zero-padded to the FFT size",
        REBUILD | Effect.LEARNED,
        flag="L",
        unset="the FFT size",
    )
    overlap: float = setting(
        0.5, _OVERLAP, "Overlap", "The share of a window that the next repeats", RESTART, flag="F"
    )
    unit: str = setting(
        "dBFS",
        choice(("dBFS", "dBFS/Hz")),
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

    def _check_together(self) -> None:
        size = self.fft_size
        if self.window_length and self.window_length > size:
            raise SettingsConflict(
                f"window_length must be from 1 to {size}, not {self.window_length}"
            )
        if not isinstance(self.window, str):
            taps = len(self.window)
            if taps > size:
                raise SettingsConflict(f"window has {taps} taps, more than fft_size {size}")
            if taps != self.length:
                raise SettingsConflict(
                    f"window has {taps} taps, but window_length is {self.length}"
                )
        super()._check_together()

    @property
    def bins(self) -> int:
        return self.fft_size

    @property
    def sample_type(self) -> SampleType:
        return SAMPLE_TYPES[self.input_type]

    @property
    def input_rate(self) -> float:
        return self.samp_rate

    @property
    def settling_time(self) -> float:
        return self.settle

    @cached_property
    def length(self) -> int:
        """Samples in one window: `window_length`, or its default."""
        default = self.fft_size if isinstance(self.window, str) else len(self.window)
        return self.window_length or default

    @cached_property
    def hop(self) -> int:
        return max(1, round(self.length * (1 - self.overlap)))

    @cached_property
    def taps(self) -> Array:
        """The window, scaled to sum to 1."""
        taps = window_taps(self.window, self.length)
        return np.asarray(taps / taps.sum())

    @cached_property
    def axis(self) -> Axis:
        return Axis(self.center_freq, self.samp_rate, self.fft_size)

    @property
    def freq_hz(self) -> Array:
        return self.axis.freq_hz

    @cached_property
    def rbw_hz(self) -> float:
        """Resolution bandwidth: the window's equivalent noise bandwidth."""
        return self.axis.span_hz * float(np.sum(self.taps**2))

    @property
    def level_bandwidth_hz(self) -> float:
        """The bandwidth whose power a reported level is."""
        return 1.0 if self.unit == "dBFS/Hz" else self.rbw_hz

    @property
    def level_offset(self) -> float:
        return self.offset_db - (10 * math.log10(self.rbw_hz) if self.unit == "dBFS/Hz" else 0)

    @property
    def shortest_event(self) -> float:
        """Seconds that an event must last to be certain to read at its full level."""
        return (self.length + self.hop - 1) / self.samp_rate


@dataclass(frozen=True, kw_only=True)
class VectorSettings(DisplaySettings):
    """The settings of the statistics when they are given spectra, not samples."""

    levels: int = borrowed(DisplaySettings, "levels", change=FIXED)
    vlen: int = setting(REQUIRED, whole(1, 2**20), "Vector Length", "Levels in a vector")
    vector_rate: float | None = setting(
        None,
        positive(1e-9, 1e15),
        "Vectors per Second",
        "Vectors per second of signal",
        RESCALE,
        unset=f"{FRAMES_PER_SECOND} frames a second",
    )

    def _check_together(self) -> None:
        if self.vector_rate is None and self.spectra_per_frame is None:
            raise SettingsConflict("give spectra_per_frame or vector_rate")
        super()._check_together()

    @property
    def bins(self) -> int:
        return self.vlen

    @property
    def sample_type(self) -> SampleType:
        return SampleType("vector", np.dtype(np.float32), (self.vlen,))

    @property
    def input_rate(self) -> float:
        return self.vector_rate or float(FRAMES_PER_SECOND * (self.spectra_per_frame or 1))


def real_differences(one: Settings, other: Settings) -> set[str]:
    """As `differences`, except that a `window_length` which spells out its default is none."""
    names = one.differences(other)
    return names - {"window_length"} if one.length == other.length else names
