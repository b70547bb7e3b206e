"""What a window needs from an analyzer each time that it draws."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings

from .frames import Traces

# A single hit stays on the scale until it has faded this much: three decay times.
_FADING = 20


@dataclass(frozen=True, eq=False)
class Glance:
    settings: Settings
    traces: Traces
    shades: Array
    """Persistence as (levels, bins) bytes, on a log scale from 1 at `faintest` to 255 at full."""
    faintest: float

    def after(self, unseen: "Glance | None") -> "Glance":
        """Keeps what an earlier glance showed, for a viewer who has missed that."""
        if unseen is None or unseen.settings != self.settings:
            return self
        return replace(self, shades=np.maximum(self.shades, unseen.shades))


def faintest_shown(settings: Settings) -> float:
    """The persistence that is left of a single hit when it drops off the scale."""
    seconds = settings.frame_spectra / settings.spectrum_rate
    gain = 1 / settings.spectrum_rate / settings.rise
    rate = gain + seconds / settings.decay
    one_hit = -gain / rate * math.expm1(-rate)
    return max(one_hit / _FADING, 1e-30)
