"""One sweep over a span, and a span made of snapshots."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.display import FLOOR_DB
from gr_afterglow.core.settings.sweep import PanoramaSettings
from gr_afterglow.core.stitching import USUAL_CROP, side_width, stitch_tunings

from .snapshot import Snapshot

_SPIKE_RBWS = 2.5


@dataclass(eq=False)
class Pass:
    """Levels are NaN in the bins that it has missed."""

    settings: PanoramaSettings
    max_db: Array
    mean_db: Array
    begin: float
    end: float
    firsts: Array
    """The first bin of each part that was seen at one time."""
    times: Array
    offsets: Array
    """The sample at which each part's dwell began."""
    dwell: float
    averages: float
    """How many spectra its mean is worth."""
    is_part: bool = False
    """It has not been over the whole span."""
    pauses: list[float] = field(default_factory=list)
    """The times at which it has stopped for a while."""

    def rows(self, statistic: str) -> Iterator[tuple[Array, float, float]]:
        """For a waterfall, in which a pause stays blank: the levels, their beginning and end."""
        db = getattr(self, f"{statistic}_db")
        if not self.pauses:
            yield db, self.begin, self.end
            return
        widths = np.diff(self.firsts, append=len(db))
        for after, before in pairwise([-np.inf, *self.pauses, np.inf]):
            if (is_own := (self.times >= after) & (self.times < before)).any():
                begin, end = self.times[is_own].min(), self.times[is_own].max() + self.dwell
                yield np.where(is_own.repeat(widths), db, np.nan), float(begin), float(end)

    def part_of(self, bin: float) -> int:
        return max(int(self.firsts.searchsorted(bin + 0.5, "right")) - 1, 0)

    def as_snapshot(self) -> Snapshot:
        """With no histogram."""
        most, mean = (np.nan_to_num(db, nan=FLOOR_DB) for db in (self.max_db, self.mean_db))
        none = np.empty((0, len(mean)))
        traces = most, mean, mean, mean, most
        return Snapshot(max(round(self.averages), 1), 0, *traces, none, none, self.settings)


def seen_levels(db: Array) -> Array:
    """Without the bins that a sweep has not reached, unless that is all of them."""
    seen = db[db > FLOOR_DB]
    return seen if seen.size else db


def without_holes(snapshot: Snapshot) -> Snapshot:
    """For finding signals and fitting a range: a bin that was never seen gets the usual level."""
    is_seen = snapshot.max_db > FLOOR_DB
    if is_seen.all() or not is_seen.any():
        return snapshot
    traces = {name: getattr(snapshot, name) for name in ("max_db", "mean_db", "min_db")}
    filled: dict[str, Any] = {
        name: np.where(is_seen, db, np.median(db[is_seen])) for name, db in traces.items()
    }
    return replace(snapshot, **filled)


def stitched(snapshots: Sequence[Snapshot]) -> Iterator[tuple[Array, Array, Array]]:
    """The frequencies, the max and the mean of each unbroken part, stitched as a sweep is."""
    settings = [each.settings for each in snapshots]
    lows, highs = np.transpose([each.shown_hz for each in settings])
    centers, rates = np.transpose([(each.center_freq, each.samp_rate) for each in settings])
    spikes = np.array([_SPIKE_RBWS * each.rbw_hz for each in settings])
    cuts = stitch_tunings(lows, highs, centers, side_width(rates, USUAL_CROP), spikes)
    for run in np.split(np.arange(len(cuts)), 1 + np.flatnonzero(cuts.low[1:] > cuts.high[:-1])):
        parts = []
        for each, low, high in zip(cuts.source[run], cuts.low[run], cuts.high[run], strict=True):
            snapshot, hz = snapshots[each], settings[each].freq_hz
            own = slice(*hz.searchsorted([low, high]))
            parts.append(np.stack([hz[own], snapshot.max_db[own], snapshot.mean_db[own]]))
        hz, most, mean = np.concatenate(parts, axis=1)
        yield hz, most, mean
