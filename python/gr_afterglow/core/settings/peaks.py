"""Which local maxima of a spectrum are listed, and at what frequencies."""

from dataclasses import dataclass

from gr_afterglow.core.errors import SettingsConflict
from gr_afterglow.core.tapers import check_filter_bank

from .analysis import Settings
from .declaring import REQUIRED, Group, borrowed, setting
from .display import FLOOR_DB
from .effects import FIXED, IN_PLACE
from .limits import number, whole

MAX_PEAKS = 1024
_MAX_VLEN = 2**22


@dataclass(frozen=True, kw_only=True)
class PeakSettings(Group):
    vlen: int = setting(
        REQUIRED, whole(1, _MAX_VLEN), "Vector Length", "Bins in a vector, ascending in frequency"
    )
    max_peaks: int = setting(10, whole(1, MAX_PEAKS), "Most Peaks", "The most to report")
    within_db: float = setting(
        60.0,
        number(0, 1e6),
        "Within (dB of the max)",
        "How far under the vector's max a peak may be",
        IN_PLACE,
    )
    floor_db: float = setting(
        FLOOR_DB, number(-1e6, 1e6), "Floor (dB)", "The least level of a peak", IN_PLACE
    )
    spacing: int = setting(
        1,
        whole(1, _MAX_VLEN),
        "Least Spacing (bins)",
        "Of two peaks fewer bins apart than this, the stronger stays, and of equal ones the lower",
        IN_PLACE,
    )
    samp_rate: float = borrowed(Settings, "samp_rate", default=1.0, change=IN_PLACE)
    center_freq: float = borrowed(Settings, "center_freq", change=IN_PLACE)
    window: str | tuple[float, ...] = borrowed(
        Settings, "window", change=FIXED, help="The one that made the spectra, by name or as taps"
    )
    window_length: int | None = borrowed(
        Settings, "window_length", change=FIXED, limits=whole(1, _MAX_VLEN)
    )
    kaiser_beta: float = borrowed(Settings, "kaiser_beta", change=FIXED)
    pfb_taps: int = borrowed(
        Settings, "pfb_taps", change=FIXED, help="Those of the filter bank that made the spectra"
    )

    def _check_together(self) -> None:
        check_filter_bank(self.window, self.window_length, self.vlen, self.pfb_taps)
        if self.window_length and self.window_length > self.vlen:
            raise SettingsConflict(
                f"window_length must be from 1 to {self.vlen}, not {self.window_length}"
            )
