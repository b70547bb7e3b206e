"""Fits a picture to results, with the stages that run on the device."""

from collections.abc import Sequence

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.engine.stages.equalize import Equalize
from gr_afterglow.engine.stages.minmax import MinMax
from gr_afterglow.opencl.device import Device
from gr_afterglow.results import style
from gr_afterglow.results.passes import seen_levels
from gr_afterglow.results.snapshot import Snapshot

from .picture import Rows


def level_range(
    snapshot: Snapshot, device: Device, ref_level: float | None, range_db: float | None
) -> tuple[float, float]:
    """From under the noise to over the strongest signal, except where the user has said."""
    extremes = MinMax(snapshot.settings.bins, device=device)(
        np.stack([snapshot.max_db, snapshot.mean_db])
    )
    low, high = style.range_for(snapshot.mean_db, float(extremes.max[0]), float(extremes.min[1]))
    high = high if ref_level is None else ref_level
    return (min(low, high - 20) if range_db is None else high - range_db), high


def waterfall_rows(
    db: Array, begins: Array, ends: Array, limits: Sequence[float], equalize_on: Device | None
) -> Rows:
    """The colours run from just under the usual noise to the top of the range."""
    some = db[:: max(1, len(db) // 64)]
    noise = float(np.percentile(seen_levels(some), 25))
    high = min(float(db.max()), limits[1])
    low = min(max(noise - 4, limits[0]), high - 10)
    shades, lut = style.level_bytes(db, low, high), np.arange(256)
    if equalize_on:
        lut = Equalize(shades.size, device=equalize_on)(shades).lut
    return Rows(shades, begins, ends, low, high, lut)
