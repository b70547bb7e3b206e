"""What a window needs from an analyzer each time that it draws."""

import math
from dataclasses import dataclass

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.opencl.ops.accumulator import Display

from .frames import Traces

# A single hit stays on the scale until it has faded this much: three decay times.
_FADING = 20


@dataclass(frozen=True, eq=False)
class Glance:
    settings: Settings
    traces: Traces
    shades: Array
    """Persistence on a log scale, (levels, bins): 1 is `faintest`, 255 is 1, and 0 is less."""
    faintest: float


def faintest_shown(settings: Settings) -> float:
    seconds = settings.frame_spectra / settings.spectrum_rate
    gain = 1 / settings.spectrum_rate / settings.rise
    rate = gain + seconds / settings.decay
    one_hit = -gain / rate * math.expm1(-rate)
    return max(one_hit / _FADING, 1e-30)


def glance_at(display: Display[Settings], settings: Settings) -> Glance:
    faintest = faintest_shown(settings)
    return Glance(settings, *display.glance(faintest), faintest)
