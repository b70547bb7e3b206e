"""The host's side of kernels/panorama.cl."""

import math
from dataclasses import dataclass

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.display import FRAMES_PER_SECOND
from gr_afterglow.core.settings.sweep import PanoramaSettings
from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.handles import Buffer, Queue

from .launch import (
    Kernel,
    Scratch,
    allocate,
    ceil_div,
    download,
    floats,
    group_size,
    round_up,
    uints,
    upload,
    zero,
)

BINS_EACH = 8
"""For each work-item."""
_MOST_COUNTED = 2**32 - 1


@dataclass(frozen=True)
class Dwelt:
    """For the bins of some cuts, end to end. Without the calibration; void where none was good."""

    max_db: Array
    min_db: Array
    power: Array
    """Summed."""
    spectra: Array


def scale_of(settings: PanoramaSettings) -> Array:
    keep = math.exp(-1 / FRAMES_PER_SECOND / settings.decay)
    gain = -math.expm1(-1 / settings.spectrum_rate / settings.rise)
    return floats(settings.bottom_level, settings.levels / settings.range_db, keep, gain)


class PanoramaHistogram:
    def __init__(self, device: Device, queue: Queue, settings: PanoramaSettings) -> None:
        self._device, self._queue, self.settings = device, queue, settings
        self._add = Kernel(queue, device.program("panorama.cl", {}), "add_dwells")
        self.gains_db: Array = (settings.table_gains_db + settings.level_offset).astype(np.float32)
        self._gains, self._planes = upload(device, self.gains_db), Scratch(device)
        self._shape = settings.bins, settings.levels
        self._counts, self._persistence = (
            allocate(device, 4 * math.prod(self._shape)) for _ in range(2)
        )
        self.reset()

    def reset(self) -> None:
        zero(self._queue, self._counts)
        zero(self._queue, self._persistence)
        self._counted = 0
        self._earlier_counts: Array | int = 0

    def add(self, db: Buffer, pitch: int, starts: Array, firsts: Array, widths: Array) -> Dwelt:
        """Cuts that begin at `starts` in `db`, and go to the bins from `firsts`."""
        settings, total = self.settings, int(widths.sum())
        self._counted += settings.dwell_spectra
        if self._counted > _MOST_COUNTED:  # A cell might overflow.
            self._earlier_counts, self._counted = self.counts(), settings.dwell_spectra
            zero(self._queue, self._counts)
        cuts = np.column_stack([starts, firsts, widths, widths.cumsum() - widths])
        planes, group = (
            self._planes.at_least(16 * total),
            group_size(self._device, self._add.width(32)),
        )
        self._add(
            [round_up(ceil_div(int(widths.max()), BINS_EACH), group), len(cuts)],
            [group, 1],
            db=db,
            cuts=upload(self._device, cuts.astype(np.uint32)),
            gains_db=self._gains,
            shape=uints(settings.dwell_spectra, pitch, settings.levels, total),
            scale=scale_of(settings),
            counts=self._counts,
            persistence=self._persistence,
            planes=planes,
        )
        return Dwelt(*download(self._queue, planes, (4, total), np.float32))

    def counts(self) -> Array:
        """As (levels, bins)."""
        counts = download(self._queue, self._counts, self._shape, np.uint32)
        return np.asarray(counts.T.astype(np.int64, order="C") + self._earlier_counts)

    def persistence(self) -> Array:
        """As (levels, bins)."""
        return download(self._queue, self._persistence, self._shape, np.float32).T
