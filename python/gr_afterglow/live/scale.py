"""The levels that a window shows. Changing them is only looking, and erases nothing."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import declarations
from gr_afterglow.results import style
from gr_afterglow.results.glance import Glance
from gr_afterglow.results.passes import seen_levels

_RANGES_DB = (10, 20, 50, 100, 120, 150, 200)
_DIVISIONS = 10
# How far single spectra of noise reach under their average.
_SKIRT_DB = 20
_WATERFALL_STEP_DB = 5
_LEAST_WATERFALL_DB = 40


class Scale:
    def __init__(self, settings: Settings) -> None:
        self.ref_level, self.range_db = settings.ref_level, settings.range_db
        self.waterfall_low: float | None = None
        self.waterfall_high: float | None = None
        self._noise: float | None = None
        self._peak: float | None = None

    @property
    def limits(self) -> tuple[float, float]:
        return self.ref_level - self.range_db, self.ref_level

    def follow(self, changes: Mapping[str, Any]) -> None:
        """Takes `ref_level` and `range_db`, where those are among them."""
        for name in {"ref_level", "range_db"} & set(changes):
            setattr(self, name, declarations(Settings)[name].checked(name, changes[name]))

    def step_reference(self, divisions: int) -> None:
        self.follow({"ref_level": self.ref_level + divisions * self.range_db / _DIVISIONS})

    def step_range(self, wider: bool) -> None:
        now = self.range_db
        if wider:
            self.range_db = min((each for each in _RANGES_DB if each > now), default=now)
        else:
            self.range_db = max((each for each in _RANGES_DB if each < now), default=now)

    def fit(self, glance: Glance) -> None:
        traces = glance.traces
        mean = traces.mean_db if np.isfinite(traces.mean_db[0]) else traces.hold_db
        low, high = style.range_for(seen_levels(mean), float(traces.hold_db.max()))
        self.ref_level, self.range_db = high, high - low

    def histogram_changes(self, settings: Settings, glance: Glance) -> dict[str, float]:
        """For a histogram that misses signals which are in view, or is too coarse for it."""
        (low, high), bottom, top = self.limits, settings.bottom_level, settings.ref_level
        if high > top and glance.traces.hold_db.max() > top:
            top = high
        if low < bottom and glance.traces.live_db.min() - _SKIRT_DB < bottom:
            bottom = low
        # What falls outside a narrower histogram is lost, so not where nothing ever fades.
        if top - bottom > 4 * self.range_db and settings.decay < math.inf:
            bottom, top = low - self.range_db / 2, high + self.range_db / 2
        if (bottom, top) == (settings.bottom_level, settings.ref_level):
            return {}
        return {"ref_level": min(top, 1000), "range_db": min(top - bottom, 1000)}

    def set_waterfall(self, low: float | None, high: float | None) -> None:
        for level in (low, high):
            declarations(Settings)["ref_level"].checked("the waterfall's level", level or 0.0)
        if low is not None and high is not None and low >= high:
            raise SettingsError("the waterfall's lowest level must be under its highest")
        self.waterfall_low, self.waterfall_high = low, high

    def note_levels(self, glance: Glance) -> None:
        """The waterfall's colours go from the noise to the strongest signal, unless given."""
        traces = glance.traces
        if traces.spectra and np.isfinite(traces.mean_db[0]):
            some = seen_levels(traces.mean_db[:: len(traces.mean_db) // 64 or 1])
            self._noise = _steady(self._noise, float(np.sort(some)[len(some) // 5]) - 3)
            self._peak = _steady(self._peak, float(traces.hold_db.max()) + 3)

    @property
    def waterfall_limits(self) -> tuple[float, float]:
        (low, high), own_low, own_high = self.limits, self.waterfall_low, self.waterfall_high
        if self._noise is not None and self._peak is not None:
            low = max(low, min(self._noise, high - self.range_db / 4))
            high = min(high, max(self._peak, low + _LEAST_WATERFALL_DB))
        if own_low is not None:
            low, high = own_low, max(high, own_low + _WATERFALL_STEP_DB)
        if own_high is not None:
            low, high = low if low < own_high else own_high - _WATERFALL_STEP_DB, own_high
        return low, high


def _steady(shown: float | None, level: float) -> float:
    """A round level near it. The one that is shown stays while it is near enough."""
    if shown is not None and abs(level - shown) < 0.8 * _WATERFALL_STEP_DB:
        return shown
    return float(_WATERFALL_STEP_DB * round(level / _WATERFALL_STEP_DB))
