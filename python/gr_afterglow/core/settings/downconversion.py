"""What the `downconvert` block and `Downconvert` do."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from gr_afterglow.core.conversion import Conversion, cascade
from gr_afterglow.core.errors import SettingsConflict, SettingsError

from .analysis import Settings
from .declaring import REQUIRED, Group, borrowed, setting
from .effects import IN_PLACE
from .limits import number, whole

# Shares of the output rate.
_FLAT_TO, _STOPS_FROM = 0.4, 0.5
_LARGEST_FACTOR = 2**14


@dataclass(frozen=True, kw_only=True)
class Downconversion(Group):
    samp_rate: float = borrowed(Settings, "samp_rate", change=IN_PLACE, help="Of the input")
    offset_hz: float = setting(
        REQUIRED,
        number(-1e15, 1e15),
        "Offset (Hz)",
        "The frequency that becomes 0, from the input's centre",
        IN_PLACE,
    )
    decimation: int = setting(
        REQUIRED, whole(1, 2**20), "Decimation", "Input samples for each output"
    )
    input_type: str = borrowed(Settings, "input_type")

    def _check_together(self) -> None:
        if abs(self.offset_hz) > self.samp_rate / 2:
            raise SettingsConflict(
                f"offset_hz {self.offset_hz:.12g} is outside the input's band, which reaches "
                f"{self.samp_rate / 2:.12g} Hz each side of its centre"
            )
        factor = max(each.decimation for each in self.conversion.filters)
        if factor > _LARGEST_FACTOR:
            raise SettingsError(
                f"decimation {self.decimation} has the prime factor {factor}; "
                f"the limit is {_LARGEST_FACTOR}"
            )

    @cached_property
    def conversion(self) -> Conversion:
        turns = Fraction(self.offset_hz) / Fraction(self.samp_rate)
        return Conversion(cascade(self.decimation, _FLAT_TO, _STOPS_FROM), turns, turns)
