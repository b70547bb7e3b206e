"""Which traces a window shows, with the reference among them."""

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.results import style
from gr_afterglow.results.glance import Glance


class TraceChoice:
    def __init__(self) -> None:
        self.chosen = {"live", "hold", "mean"}
        self._kept: tuple[Settings, Array] | None = None

    def keep(self, glance: Glance, name: str) -> None:
        """As the reference. It stays at its frequencies, whatever is retuned."""
        self._kept = glance.settings, self.of(glance)[name]

    def of(self, glance: Glance) -> dict[str, Array]:
        """All that it has, on its bins, the uppermost first."""
        own = (name for name in style.WINDOW_TRACES if name != "reference")
        traces = {name: getattr(glance.traces, f"{name}_db") for name in own}
        traces = {n: db for n, db in traces.items() if glance.traces.spectra and np.isfinite(db[0])}
        if self._kept and self._kept[0].unit == glance.settings.unit:
            (settings, db), freq_hz = self._kept, glance.settings.freq_hz
            traces["reference"] = np.interp(freq_hz, settings.freq_hz, db, np.nan, np.nan)
        return traces

    def shown(self, traces: dict[str, Array]) -> dict[str, Array]:
        return {name: db for name, db in traces.items() if name in self.chosen}
