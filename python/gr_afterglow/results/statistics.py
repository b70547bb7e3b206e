"""Every statistic, in one table.

The names of the outputs, the layout of a frame's record, the state on the device and the constants
that the kernels are built with all follow from it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.display import FLOOR_DB

_LARGEST = float(np.finfo(np.float32).max)
# The square of a smaller power is lost in float32. kernels/traces.cl has the same limit.
_LEAST_SQUARED = 1e-18


@dataclass(frozen=True)
class Statistic:
    name: str
    is_image: bool = False
    """An image has `levels` rows of bins, and a trace has one."""
    planes: tuple[str, ...] = ()
    """What a front end works out for it in each piece. Any but "max" and "min" is a sum."""
    state: Mapping[str, float] = field(default_factory=dict)
    """The rows that kernels/traces.cl keeps for it between batches, with their first values."""
    survives_rescale: bool = False
    on_request: bool = False
    """Its planes cost time, so they are left out unless it is an output. It must come last."""


# A row named "lost" holds what rounding took from a running sum.
STATISTICS = (
    Statistic(
        "max",
        planes=("max",),
        state={"open_max": -_LARGEST, "open_max_db": -_LARGEST, "closed_max_db": -_LARGEST},
    ),
    Statistic(
        "min",
        planes=("min",),
        state={"open_min": _LARGEST, "open_min_db": _LARGEST, "closed_min_db": _LARGEST},
    ),
    Statistic(
        "mean",
        planes=("sum",),
        state={"open_sum": 0, "open_lost": 0, "closed_sum": 0, "closed_lost": 0},
    ),
    Statistic("live", state={"live": 0}),
    Statistic("hold", state={"hold_db": FLOOR_DB, "hold_lost": 0}, survives_rescale=True),
    Statistic("density", is_image=True),
    Statistic("persistence", is_image=True),
    Statistic(
        "kurtosis",
        planes=("squares",),
        state=dict.fromkeys(
            ("open_squares", "open_squares_lost", "closed_squares", "closed_squares_lost"), 0
        ),
        on_request=True,
    ),
)

FRAME_OUTPUTS = tuple(statistic.name for statistic in STATISTICS)
IMAGE_OUTPUTS = tuple(statistic.name for statistic in STATISTICS if statistic.is_image)


def kurtosis_of(mean_power: Array, mean_square: Array, spectra: int, offset_db: float = 0) -> Array:
    """NaN for fewer than two spectra, and in a bin that was too faint before `offset_db`."""
    if spectra < 2:
        return np.full(mean_power.shape, np.nan)
    has_value = mean_power >= _LEAST_SQUARED * 10 ** (offset_db / 10)
    ratio = mean_square / np.where(has_value, mean_power, np.nan) ** 2
    return np.asarray((spectra + 1) / (spectra - 1) * np.maximum(ratio - 1, 0))
