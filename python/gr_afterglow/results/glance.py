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
        if unseen is None or unseen.settings.differences(self.settings):
            return self
        return replace(self, shades=np.maximum(self.shades, unseen.shades))


def joined(earlier: Traces | None, later: Traces) -> Traces:
    """Of two runs of spectra, one after the other. The hold has gone on through both."""
    if earlier is None or not earlier.spectra:
        return later
    spectra = earlier.spectra + later.spectra
    power = sum(10 ** (t.mean_db.astype(np.float64) / 10) * t.spectra for t in (earlier, later))
    has_live = later.spectra and np.ptp(later.live_db) > 0  # It is flat until a frame closes.
    return Traces(
        spectra=spectra,
        bad_spectra=earlier.bad_spectra + later.bad_spectra,
        max_db=np.maximum(earlier.max_db, later.max_db),
        min_db=np.minimum(earlier.min_db, later.min_db) if later.spectra else earlier.min_db,
        mean_db=(10 * np.log10(power / spectra)).astype(np.float32),
        live_db=(later if has_live else earlier).live_db,
        hold_db=later.hold_db,
    )


def faintest_shown(settings: Settings, slowness: float = 1.0) -> float:
    """The persistence that is left of a single hit when it drops off the scale."""
    step = slowness / settings.spectrum_rate
    seconds, gain = settings.frame_spectra_at(slowness) * step, step / settings.rise
    rate = gain + seconds / settings.decay
    one_hit = -gain / rate * math.expm1(-rate)
    return max(one_hit / _FADING, 1e-30)
