"""The traces' state on the device, as kernels/traces.cl keeps it."""

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import FLOOR_DB, DisplaySettings
from gr_afterglow.results.frames import Traces

_LARGEST = float(np.finfo(np.float32).max)
# The rows, in order, with their values after a reset.
STATE = {
    "open_max": -_LARGEST,
    "open_min": _LARGEST,
    "open_sum": 0,
    "open_lost": 0,
    "open_good": 0,
    "open_max_db": -_LARGEST,
    "open_min_db": _LARGEST,
    "closed_max_db": -_LARGEST,
    "closed_min_db": _LARGEST,
    "closed_sum": 0,
    "closed_lost": 0,
    "closed_good_low": 0,
    "closed_good_high": 0,
    "live": 0,
    "hold_db": FLOOR_DB,
    "hold_lost": 0,
}
HOLD_ROWS = 2


def fresh_state(pitch: int) -> Array:
    return np.repeat(np.array(list(STATE.values()), np.float32)[:, None], pitch, axis=1)


def _to_db(power: Array) -> Array:
    return np.asarray(10 * np.log10(np.maximum(power, 1e-30)))


def read_state(rows: Array, settings: DisplaySettings, all_spectra: int) -> tuple[Traces, int]:
    """Also gives the number of good spectra in the open frame."""
    state = dict(zip(STATE, rows[:, : settings.bins], strict=True))
    open_good, low, high = (
        int(state[name].view(np.uint32)[0])
        for name in ("open_good", "closed_good_low", "closed_good_high")
    )
    spectra = open_good + low + (high << 32)
    sums = ("open_sum", "open_lost", "closed_sum", "closed_lost")
    power = np.sum([state[name] for name in sums], axis=0, dtype=np.float64)
    lowest = np.minimum(state["open_min_db"], state["closed_min_db"])

    def level(db: Array) -> Array:
        floored = np.maximum(db, FLOOR_DB).astype(np.float32)
        return np.asarray(floored + np.float32(settings.level_offset))

    traces = Traces(
        spectra=spectra,
        bad_spectra=all_spectra - spectra,
        max_db=level(np.maximum(state["open_max_db"], state["closed_max_db"])),
        min_db=level(lowest if spectra else np.full(settings.bins, FLOOR_DB)),
        mean_db=level(_to_db(power / max(spectra, 1))),
        live_db=level(_to_db(state["live"])),
        hold_db=level(np.maximum(state["hold_db"], state["open_max_db"])),
    )
    return traces, open_good
