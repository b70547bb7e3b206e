"""Where each statistic lies on the device. The kernels are given the same places as constants."""

import math
from collections.abc import Collection, Iterable

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.display import FLOOR_DB, DisplaySettings
from gr_afterglow.opencl.handles import Defines
from gr_afterglow.results.frames import Traces
from gr_afterglow.results.statistics import STATISTICS, kurtosis_of

_ALL_PLANES = tuple(name for each in STATISTICS for name in each.planes)
_GOOD_SPECTRA = {"open_good": 0, "closed_good_low": 0, "closed_good_high": 0}
# Rows that survive a rescale come last, so that one copy starts all the others afresh.
_RESTARTED = _GOOD_SPECTRA | {
    name: first
    for each in STATISTICS
    if not each.survives_rescale
    for name, first in each.state.items()
}
STATE = _RESTARTED | {name: first for each in STATISTICS for name, first in each.state.items()}

STATE_DEFINES: Defines = {"STATE_ROWS": len(STATE)} | {
    name.upper(): index for index, name in enumerate(STATE)
}
# The number of good spectra, and then padding that keeps the outputs aligned.
RECORD_HEADER = 32


def planes_for(outputs: Collection[str]) -> tuple[str, ...]:
    wanted = (each for each in STATISTICS if each.name in outputs or not each.on_request)
    return tuple(name for each in wanted for name in each.planes)


def plane_defines(outputs: Collection[str] = ()) -> Defines:
    places = {f"PLANE_{name.upper()}": index for index, name in enumerate(_ALL_PLANES)}
    return {"PLANES": len(planes_for(outputs)), **places}


class RecordLayout:
    """A frame's record: a header, and then each output that is wanted. Sizes count floats."""

    def __init__(self, outputs: Collection[str], levels: int, pitch: int) -> None:
        self.outputs = outputs
        self._places: dict[str, tuple[int, tuple[int, ...]]] = {}
        self.stride = RECORD_HEADER
        for statistic in STATISTICS:
            if statistic.name in outputs:
                shape = (levels, pitch) if statistic.is_image else (pitch,)
                self._places[statistic.name] = self.stride, shape
                self.stride += math.prod(shape)

    def defines(self, images: bool) -> Defines:
        """For the kernel that writes the images, or for the one that writes the rest."""
        names = [each.name for each in STATISTICS if each.is_image == images]
        places = {name: self._places[name][0] for name in names if name in self._places}
        # Without images, the stride is left out, so that one program serves all such layouts.
        writes = bool(places if images else self._places)
        return {"RECORD_STRIDE": self.stride if writes else 0} | {
            f"AT_{name.upper()}": places.get(name, -1) for name in names
        }

    def good_spectra(self, raw: Array) -> Array:
        return raw.view(np.uint32)[:: self.stride].astype(np.int64)

    def output(self, raw: Array, name: str) -> Array:
        """A view of one output in each of some records."""
        at, shape = self._places[name]
        records = raw.view(np.float32).reshape(-1, self.stride)
        return records[:, at : at + math.prod(shape)].reshape(-1, *shape)


def _rows_of(values: Iterable[float], pitch: int) -> Array:
    return np.repeat(np.array(list(values), np.float32)[:, None], pitch, axis=1)


def empty_piece(pitch: int) -> Array:
    """Its planes are those of a frame that has just opened."""
    return _rows_of((STATE.get(f"open_{name}", 0) for name in _ALL_PLANES), pitch)


def fresh_state(pitch: int, rescale_only: bool = False) -> Array:
    return _rows_of((_RESTARTED if rescale_only else STATE).values(), pitch)


def _to_db(power: Array) -> Array:
    return np.asarray(10 * np.log10(np.maximum(power, 1e-30)))


def read_state(
    rows: Array, settings: DisplaySettings, all_spectra: int, outputs: Collection[str]
) -> tuple[Traces, int]:
    """Also gives the number of good spectra in the open frame."""
    state = dict(zip(STATE, rows[:, : settings.bins], strict=True))
    open_good, low, high = (
        int(state[name].view(np.uint32)[0])
        for name in ("open_good", "closed_good_low", "closed_good_high")
    )
    spectra = open_good + low + (high << 32)

    def mean_of(*parts: str) -> Array:
        names = [f"{when}_{part}" for when in ("open", "closed") for part in parts]
        total = np.sum([state[name] for name in names], axis=0, dtype=np.float64)
        return np.asarray(total / max(spectra, 1))

    power, kurtosis = mean_of("sum", "lost"), None
    if "kurtosis" in outputs:
        kurtosis = kurtosis_of(power, mean_of("squares", "squares_lost"), spectra)
    lowest = np.minimum(state["open_min_db"], state["closed_min_db"])

    def level(db: Array) -> Array:
        floored = np.maximum(db, FLOOR_DB).astype(np.float32)
        return np.asarray(floored + np.float32(settings.level_offset))

    traces = Traces(
        spectra=spectra,
        bad_spectra=all_spectra - spectra,
        max_db=level(np.maximum(state["open_max_db"], state["closed_max_db"])),
        min_db=level(lowest if spectra else np.full(settings.bins, FLOOR_DB)),
        mean_db=level(_to_db(power)),
        live_db=level(_to_db(state["live"])),
        hold_db=level(np.maximum(state["hold_db"], state["open_max_db"])),
        kurtosis=kurtosis,
    )
    return traces, open_good
