"""The settings of the statistics, whatever makes their spectra."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gr_afterglow.core.conversion import Conversion
from gr_afterglow.core.errors import SettingsConflict
from gr_afterglow.core.framing import Framing
from gr_afterglow.core.samples import Array, SampleType

from .declaring import REQUIRED, Group, borrowed, setting
from .effects import FIXED, IN_PLACE, REBUILD, RESCALE, Effect
from .limits import number, positive, whole

FLOOR_DB = -200.0
CEILING_DB = 200.0
FRAMES_PER_SECOND = 30
MAX_CELLS = 2**24
MAX_SPECTRA_PER_FRAME = 2**31 - 1

_TIME_CONSTANT = positive(1e-12)


def _check_decay(name: str, value: Any) -> Any:
    is_endless = isinstance(value, float) and value == math.inf
    return math.inf if is_endless else _TIME_CONSTANT.check(name, value)


_DECAY = replace(_TIME_CONSTANT, words="above 0, or infinite", check=_check_decay)


@dataclass(frozen=True, kw_only=True)
class DisplaySettings(Group, Framing):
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
        unset=f"1/{FRAMES_PER_SECOND} s of signal, and longer above 65536 bins",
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
        self._check_cells()

    def _check_cells(self) -> None:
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
    def level_offset(self) -> float:
        """What is added to the kernels' levels to give reported ones."""
        return 0.0

    @property
    def conversion(self) -> Conversion | None:
        """What is done to the input before it is cut into windows."""
        return None

    @property
    def settling_time(self) -> float:
        return 0.0

    @property
    def spectrum_rate(self) -> float:
        """Spectra per second of signal."""
        return self.input_rate / self.hop

    @property
    def frames_per_second(self) -> float:
        """By default."""
        return FRAMES_PER_SECOND

    @cached_property
    def frame_spectra(self) -> int:
        """`spectra_per_frame`, or its default."""
        return self.frame_spectra_at(1)

    def frame_spectra_at(self, slowness: float) -> int:
        """Where a second of signal takes `slowness` seconds to arrive."""
        default = max(1, round(self.spectrum_rate / self.frames_per_second / slowness))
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
