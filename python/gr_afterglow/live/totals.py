"""The statistics of several runs of spectra, each at its own tuning, on one axis."""

import numpy as np

from gr_afterglow.core.axis import Axis
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.display import FLOOR_DB
from gr_afterglow.results.frames import Totals, Traces
from gr_afterglow.results.glance import Glance
from gr_afterglow.results.style import density_bytes

# The rarest share that is shown is this much under that of one spectrum.
_UNDER_ONE = 20


class JoinedTotals:
    def __init__(self) -> None:
        self._settings: Settings | None = None
        self.left_out = 0
        """Spectra whose bins are of another width."""

    def _begin(self, settings: Settings) -> None:
        self._settings, bins = settings, settings.bins
        self._spectra, self._power = np.zeros(bins, np.int64), np.zeros(bins)
        self._max, self._min = np.full(bins, FLOOR_DB), np.full(bins, np.inf)
        self._hits = np.zeros((settings.levels, bins), np.float32)

    def add(self, totals: Totals, axis: Axis, onto: Settings) -> None:
        """Each bin goes to the nearest of `onto`."""
        if self._settings is None:
            self._begin(onto)
        own = onto.axis
        if (axis.bins, axis.span_hz) != (own.bins, own.span_hz):
            self.left_out += totals.spectra
            return
        shift = round((axis.center_freq - own.center_freq) / own.bin_hz)
        if totals.spectra and abs(shift) < own.bins:
            to = slice(max(shift, 0), own.bins + min(shift, 0))
            of = slice(to.start - shift, to.stop - shift)
            self._spectra[to] += totals.spectra
            self._power[to] += totals.spectra * 10 ** (totals.mean_db[of].astype(np.float64) / 10)
            self._max[to] = np.maximum(self._max[to], totals.max_db[of])
            self._min[to] = np.minimum(self._min[to], totals.min_db[of])
            self._hits[:, to] += totals.density[:, of] * totals.spectra

    def glance(self) -> Glance | None:
        """Nothing fades: it has the density, the max as the hold, and the mean as live."""
        if self._settings is None or not self._spectra.any():
            return None
        spectra, most = np.maximum(self._spectra, 1), self._max.astype(np.float32)
        power = np.maximum(self._power / spectra, 10 ** (FLOOR_DB / 10))
        mean, least = (10 * np.log10(power)).astype(np.float32), np.minimum(self._min, most)
        traces = Traces(
            spectra=int(spectra.max()),
            bad_spectra=0,
            max_db=most,
            min_db=least.astype(np.float32),
            mean_db=mean,
            live_db=mean,
            hold_db=most,
        )
        faintest = 1 / (_UNDER_ONE * traces.spectra)
        shades = density_bytes(self._hits / spectra.astype(np.float32), faintest)
        return Glance(self._settings, traces, shades, faintest)
