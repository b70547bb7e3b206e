"""Every setting that affects a result, checked once, and what follows from them."""

import dataclasses
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from . import checks
from .errors import SettingsError
from .samples import SAMPLE_TYPES, Array, SampleType
from .tapers import check_window, window_taps

FLOOR_DB = -200.0
CEILING_DB = 200.0
FFT_SIZES = tuple(2**power for power in range(6, 17))
UNITS = ("dBFS", "dBFS/Hz")
FRAMES_PER_SECOND = 30
MAX_LEVELS = 1024
MAX_CELLS = 2**24
MAX_VECTOR_BINS = 2**20
MAX_SPECTRA_PER_FRAME = 2**31 - 1
# These change with no effect on the statistics gathered so far.
TIME_CONSTANTS = frozenset({"rise", "decay", "live_time", "hold_decay"})
TUNING = frozenset({"samp_rate", "center_freq"})

_S = TypeVar("_S", bound="Checked")


@dataclass(frozen=True, kw_only=True)
class Checked:
    """Settings that are checked when made, and never change."""

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)

    @classmethod
    def from_keywords(cls: type[_S], **keywords: Any) -> _S:
        known = [field.name for field in dataclasses.fields(cls)]
        for name in keywords:
            if name not in known:
                raise SettingsError(f"unknown setting {name!r}; there are {', '.join(known)}")
        return cls(**keywords)

    def as_keywords(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def replace(self: _S, **changes: Any) -> _S:
        """A checked copy with some settings changed."""
        return self.from_keywords(**{**self.as_keywords(), **changes})

    def differences(self: _S, other: _S) -> set[str]:
        """The names of the settings in which two differ."""
        return {name for name, value in self.as_keywords().items() if value != getattr(other, name)}


@dataclass(frozen=True, kw_only=True)
class DisplaySettings(Checked):
    """What the display stage needs, whatever makes its spectra."""

    levels: int = 128
    ref_level: float = 0.0
    range_db: float = 120.0
    spectra_per_frame: int | None = None
    rise: float = 0.1
    decay: float = 1.0
    live_time: float = 0.1
    hold_decay: float = 0.0

    def __post_init__(self) -> None:
        per_frame = self.spectra_per_frame
        self._set(
            levels=checks.whole("levels", self.levels, 1, MAX_LEVELS),
            ref_level=checks.number("ref_level", self.ref_level, -1000, 1000),
            range_db=checks.positive("range_db", self.range_db, 0.1, 1000),
            spectra_per_frame=None
            if per_frame is None
            else checks.whole("spectra_per_frame", per_frame, 1, MAX_SPECTRA_PER_FRAME),
            rise=checks.positive("rise", self.rise, 1e-12),
            decay=math.inf
            if isinstance(self.decay, float) and self.decay == math.inf
            else checks.positive("decay", self.decay, 1e-12),
            live_time=checks.positive("live_time", self.live_time, 1e-12),
            hold_decay=checks.number("hold_decay", self.hold_decay, 0, 1e9),
        )
        if self.levels * self.bins > MAX_CELLS:
            raise SettingsError(
                f"levels x bins must be at most {MAX_CELLS}, not {self.levels} x {self.bins}"
            )

    @property
    def bins(self) -> int:
        raise NotImplementedError

    @property
    def spectrum_rate(self) -> float:
        """Spectra per second of signal."""
        raise NotImplementedError

    @property
    def level_offset(self) -> float:
        """What is added to dBFS to give a reported level."""
        return 0.0

    @property
    def frame_spectra(self) -> int:
        """`spectra_per_frame`, or its default."""
        default = max(1, round(self.spectrum_rate / FRAMES_PER_SECOND))
        return self.spectra_per_frame or min(default, MAX_SPECTRA_PER_FRAME)

    @property
    def bottom_level(self) -> float:
        return self.ref_level - self.range_db

    def row_of(self, db: Any) -> Array:
        """The histogram rows of reported levels."""
        exact = (np.asarray(db, np.float64) - self.bottom_level) * self.levels / self.range_db
        return np.asarray(np.clip(np.floor(exact), 0, self.levels - 1).astype(np.int64))

    @cached_property
    def floor_row(self) -> int:
        return int(self.row_of(FLOOR_DB + self.level_offset))


@dataclass(frozen=True, kw_only=True)
class Settings(DisplaySettings):
    """An analyzer's settings. docs/definitions.md says what each means."""

    samp_rate: float
    center_freq: float = 0.0
    input_type: str = "cf32"
    fft_size: int = 1024
    window: str | tuple[float, ...] = "blackman-harris"
    window_length: int | None = None
    overlap: float = 0.5
    unit: str = "dBFS"
    offset_db: float = 0.0

    def __post_init__(self) -> None:
        if checks.number("fft_size", self.fft_size) not in FFT_SIZES:
            raise SettingsError(
                f"fft_size must be a power of two from 64 to 65536, not {self.fft_size}"
            )
        if not 0 <= checks.number("overlap", self.overlap) < 1:
            raise SettingsError(f"overlap must be at least 0 and below 1, not {self.overlap}")
        self._set(
            samp_rate=checks.positive("samp_rate", self.samp_rate, 1e-6, 1e15),
            center_freq=checks.number("center_freq", self.center_freq, -1e18, 1e18),
            input_type=checks.choice("input_type", self.input_type, SAMPLE_TYPES),
            fft_size=int(self.fft_size),
            window=check_window(self.window),
            overlap=float(self.overlap),
            unit=checks.choice("unit", self.unit, UNITS),
            offset_db=checks.number("offset_db", self.offset_db, -1000, 1000),
        )
        if self.window_length is not None:
            length = checks.whole("window_length", self.window_length, 1, self.fft_size)
            self._set(window_length=length)
        if not isinstance(self.window, str):
            taps = len(self.window)
            if taps > self.fft_size:
                raise SettingsError(f"window has {taps} taps, more than fft_size {self.fft_size}")
            if taps != self.length:
                raise SettingsError(f"window has {taps} taps, but window_length is {self.length}")
        super().__post_init__()

    @property
    def sample_type(self) -> SampleType:
        return SAMPLE_TYPES[self.input_type]

    @property
    def bins(self) -> int:
        return self.fft_size

    @property
    def length(self) -> int:
        """Samples in one window: `window_length`, or its default."""
        default = self.fft_size if isinstance(self.window, str) else len(self.window)
        return self.window_length or default

    @cached_property
    def hop(self) -> int:
        return max(1, round(self.length * (1 - self.overlap)))

    @property
    def spectrum_rate(self) -> float:
        return self.samp_rate / self.hop

    @cached_property
    def taps(self) -> Array:
        """The window, scaled to sum to 1."""
        taps = window_taps(self.window, self.length)
        return np.asarray(taps / taps.sum())

    @cached_property
    def rbw_hz(self) -> float:
        """Resolution bandwidth: the window's equivalent noise bandwidth."""
        return self.samp_rate * float(np.sum(self.taps**2))

    @property
    def level_offset(self) -> float:
        return self.offset_db - (10 * math.log10(self.rbw_hz) if self.unit == "dBFS/Hz" else 0)

    @property
    def shortest_event(self) -> float:
        """Seconds that an event must last to be certain to read at its full level."""
        return (self.length + self.hop - 1) / self.samp_rate

    @property
    def freq_hz(self) -> Array:
        bins = np.arange(self.fft_size) - self.fft_size // 2
        return self.center_freq + bins * (self.samp_rate / self.fft_size)

    def spectra_in(self, samples: int) -> int:
        return max(0, (samples - self.length) // self.hop + 1)

    def samples_for(self, spectra: int) -> int:
        return (spectra - 1) * self.hop + self.length if spectra else 0


@dataclass(frozen=True, kw_only=True)
class VectorSettings(DisplaySettings):
    """The settings of the display stage when it is given spectra, not samples."""

    vlen: int
    vector_rate: float | None = None

    def __post_init__(self) -> None:
        self._set(vlen=checks.whole("vlen", self.vlen, 1, MAX_VECTOR_BINS))
        if self.vector_rate is not None:
            self._set(vector_rate=checks.positive("vector_rate", self.vector_rate, 1e-9, 1e15))
        elif self.spectra_per_frame is None:
            raise SettingsError("give spectra_per_frame or vector_rate")
        super().__post_init__()

    @property
    def bins(self) -> int:
        return self.vlen

    @property
    def spectrum_rate(self) -> float:
        return self.vector_rate or float(FRAMES_PER_SECOND * (self.spectra_per_frame or 1))


def spectrum_settings(base: Settings, changes: dict[str, Any]) -> Settings:
    """For a stage that ends at the spectrum, where a display setting would do nothing."""
    for field in dataclasses.fields(DisplaySettings):
        if field.name in changes:
            raise SettingsError(f"{field.name} is a setting of the display stage, not of this one")
    return base.replace(**changes)
