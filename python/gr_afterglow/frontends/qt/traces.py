"""Which traces a window shows, with the reference among them."""

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.display import FLOOR_DB
from gr_afterglow.results import style
from gr_afterglow.results.glance import Glance

COLOURS = {**style.WINDOW_TRACES, "max": style.WINDOW_TRACES["hold"]}


class TraceChoice:
    names: tuple[str, ...] = tuple(style.WINDOW_TRACES)
    """The uppermost first."""
    buttons: tuple[str, ...] = ("hold", "mean", "live", "min", "reference")
    exported: tuple[str, ...] = ("live", "mean", "hold", "min")
    usual = "live"
    """The one that is measured and kept."""

    def __init__(self) -> None:
        self.chosen = {"live", "hold", "max", "mean"}
        self._kept: tuple[Settings, Array] | None = None

    def keep(self, glance: Glance, name: str) -> None:
        """As the reference. It stays at its frequencies, whatever is retuned."""
        self._kept = glance.settings, self.of(glance)[name]

    def of(self, glance: Glance) -> dict[str, Array]:
        """All that it has, on its bins, the uppermost first."""
        traces = {name: self.levels(glance, name) for name in self.names if self._has(glance, name)}
        if self._kept and self._kept[0].unit == glance.settings.unit:
            (settings, db), freq_hz = self._kept, glance.settings.freq_hz
            traces["reference"] = np.interp(freq_hz, settings.freq_hz, db, np.nan, np.nan)
        return traces

    def _has(self, glance: Glance, name: str) -> bool:
        is_own = name != "reference" and glance.traces.spectra
        return bool(is_own and np.isfinite(getattr(glance.traces, f"{name}_db")[0]))

    def levels(self, glance: Glance, name: str) -> Array:
        return np.asarray(getattr(glance.traces, f"{name}_db"))

    def shown(self, traces: dict[str, Array]) -> dict[str, Array]:
        return {name: db for name, db in traces.items() if name in self.chosen}


class LogTraces(TraceChoice):
    names = buttons = ("max", "mean", "reference")
    exported, usual = ("mean", "max"), "mean"

    def levels(self, glance: Glance, name: str) -> Array:
        """NaN where nothing was logged."""
        db = super().levels(glance, name)
        return np.where(db > FLOOR_DB, db, np.nan)
