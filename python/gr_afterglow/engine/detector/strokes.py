"""A stroke is one signal, at about one level, in consecutive slabs. The device finds them."""

from dataclasses import dataclass, fields

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.scales import SLAB
from gr_afterglow.opencl.ops.strokes import Strokes

OFF = 1 / 30
"""A signal that has fallen to this share of its power is off. kernels/strokes.cl has it too."""
# Standard deviations that noise beside a signal does not reach.
_CLEAR = 5.5
_AS_FOUND = (
    *("low", "first_core", "last_core", "reach", "shared"),
    *("first_level", "last_level", "level", "peak", "highest", "deviation"),
)


@dataclass(slots=True)
class Stroke:
    """Spectra count from the first of their tuning. Powers are sums of bins, over the floor."""

    first: int
    end: int
    first_core: tuple[int, int]
    last_core: tuple[int, int]
    first_level: float
    last_level: float
    level: float
    """The mean, while it is on."""
    energy: float
    peak: float
    highest: float
    """Its strongest bin in any slab."""
    noise_density: float
    """The floor of a bin in its core."""
    deviation: float
    """Of the noise in one spectrum of it."""
    is_steady: bool
    """Whether it is what its bins hold even while they are quiet."""
    is_dc: bool
    shared: int
    """Slabs in which it touches another lobe."""
    reach: tuple[int, int]
    """The bins that it touches through those."""
    first_slab: int
    surety: float
    """Its energy, in standard deviations of noise's."""
    is_clear: bool
    is_diffuse: bool
    """Whether it is barely over the floor in all its bins."""
    excess: Array
    """A row for each slab, with the power of each spectrum."""
    low: int
    profile: Array
    """The energy of each bin, from `low` on."""

    @property
    def bins(self) -> tuple[int, int]:
        return self.low, self.low + len(self.profile)

    def could_hide(self, level: float) -> tuple[int, int]:
        """The spectra, from first to end, in which its bins have enough power to hold another."""
        is_enough = self.excess.ravel() > level / 4 - 2 * self.deviation
        first = self.first_slab * SLAB
        return first + int(is_enough.argmax()), first + len(is_enough) - int(
            is_enough[::-1].argmax()
        )


def strokes_of(found: Strokes, origin: int) -> list[Stroke]:
    """`origin` numbers the block's first spectrum."""
    records = found.records
    if not len(records):
        return []
    series = found.series.astype(np.float64)
    spectra, excess = records["slabs"] * float(SLAB), records["excess"].astype(np.float64)
    is_dc, steady = records["is_dc"] != 0, records["steady"]
    noise_density = records["core_noise"] / records["core_width"].astype(np.float64)
    surety = excess / records["deviation"] * np.sqrt(spectra)

    # The profiles lie end to end, in an order of their own.
    order, widths = records["first_bin"].argsort(), records["high"] - records["low"]
    profiles = found.profiles * spectra[order].repeat(widths[order])
    densest = np.empty(len(records))
    densest[order] = np.maximum.reduceat(found.profiles, records["first_bin"][order])

    columns = {
        **{name: records[name] for name in _AS_FOUND},
        "first": records["first"].astype(np.int64) + origin,
        "end": records["end"].astype(np.int64) + origin,
        "first_slab": records["first_slab"].astype(np.int64) + origin // SLAB,
        "energy": excess * spectra,
        "noise_density": noise_density,
        "is_steady": is_dc | (excess / 2 < steady) & (steady < 2 * excess),
        "is_dc": is_dc,
        "surety": surety,
        "is_clear": surety > _CLEAR,
        "is_diffuse": densest < 3.5 * noise_density,
    }
    lists = {name: column.tolist() for name, column in columns.items()}
    rows = zip(records["first_row"].tolist(), records["slabs"].tolist(), strict=True)
    lists["excess"] = [series[first : first + count] for first, count in rows]
    bins = zip(records["first_bin"].tolist(), widths.tolist(), strict=True)
    lists["profile"] = [profiles[first : first + count] for first, count in bins]
    return list(map(Stroke, *(lists[each.name] for each in fields(Stroke))))
