"""Finds the spectra that touch a mask. The test itself runs inside the FFT kernel."""

from collections import deque
from dataclasses import dataclass
from functools import partial

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.display import FLOOR_DB
from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.handles import Arguments, Buffer, Queue

from .columns import ColumnOrder
from .launch import Kernel, Scratch, download, floats, round_up, upload, zero
from .readback import IN_FLIGHT, Readback

# Words of an entry in the list of sightings.
_WORDS = 9
# Bytes of a sighting, and of an entry.
_SIGHTING, _ENTRY = 16, 4 * _WORDS
# Most batches have few sightings, so only this many are read back unasked.
_USUAL_SIGHTINGS = 4095


def zones_of(bins: int) -> int:
    """As in kernels/watch.cl."""
    return min(bins // 8, 64)


@dataclass(frozen=True)
class Sightings:
    """Those of one batch of `spectra`: one for each run of zones that touch the mask."""

    spectra: int
    index: Array
    """Ascending, and within one spectrum so are the zones."""
    first_zone: Array
    last_zone: Array
    over: Array
    """False for a run that is under the mask, but within the hysteresis."""
    low_bin: Array
    high_bin: Array
    peak_bin: Array
    peak_dbfs: Array
    others: "Sightings | None"
    """The same runs, without the zones about their strongest bins."""


class Watch:
    def __init__(self, device: Device, queue: Queue, bins: int, order: ColumnOrder) -> None:
        self._device, self._queue, self._bins, self._order = device, queue, bins, order
        self._kernel = Kernel(queue, device.program("sightings.cl", {}), "list_sightings")
        self._zones, self._bin_mask = zones_of(bins), max(bins, 2**16) - 1
        self._group = self._kernel.width(128)
        self._sightings = Scratch(device, zeroed_on=queue)
        self._lists = deque(Scratch(device) for _ in range(IN_FLIGHT + 1))
        self.readback: Readback[Sightings] = Readback(device, queue)
        self._in_force: object = None
        self.set_mask(None)

    def set_mask(
        self, mask_dbfs: Array | None, hysteresis_db: float = 0, ceiling_dbfs: float = np.inf
    ) -> None:
        """A bin with an infinite mask is not watched, nor is a level above the ceiling."""
        wanted = None if mask_dbfs is None else mask_dbfs.tobytes(), hysteresis_db, ceiling_dbfs
        if wanted == self._in_force:  # As after most retunes.
            return
        self._in_force, self._active = wanted, mask_dbfs is not None
        mask = np.full(self._bins, np.inf) if mask_dbfs is None else np.maximum(mask_dbfs, FLOOR_DB)
        columns = (10 ** (-mask / 10)).astype(np.float32)[self._order.bins(self._bins)]
        self._gains = upload(self._device, columns)
        self._limits = floats(10 ** (-hysteresis_db / 10), 10 ** (min(ceiling_dbfs, 300) / 10))

    def arguments(self, spectra: int) -> Arguments:
        """What the FFT kernel needs for the next batch."""
        return {"gains": self._gains, "limits": self._limits, "sightings": self._room(spectra)}

    def _room(self, spectra: int) -> Buffer:
        """With no mask, nothing is written there."""
        return self._sightings.at_least(
            (spectra if self._active else 1) * (self._zones + 1) * _SIGHTING
        )

    def collect(self, spectra: int) -> None:
        if not self._active:
            return
        self._lists.rotate()
        most = spectra * self._zones // 2
        found = self._lists[0].at_least((most + 1) * _ENTRY)
        zero(self._queue, found, _ENTRY)
        self._kernel(
            [round_up(spectra, self._group)],
            [self._group],
            sightings=self._room(spectra),
            spectra=np.uint32(spectra),
            zones=np.uint32(self._zones),
            bin_mask=np.uint32(self._bin_mask),
            list=found,
        )
        size = (min(most, _USUAL_SIGHTINGS) + 1) * _ENTRY
        self.readback.start(found, size, partial(self._decode, found, spectra))

    def _decode(self, found: Buffer, spectra: int, raw: Array) -> Sightings:
        entries = raw.view(np.uint32).reshape(-1, _WORDS)
        count = int(entries[0, 0])
        if count >= len(entries):
            entries = download(self._queue, found, (count + 1, _WORDS), np.uint32)
        entries = entries[1 : count + 1].astype(np.int64)
        words = entries[np.argsort(entries[:, 0] << 32 | entries[:, 1], kind="stable")].T
        runs = spectra, words[0], words[1] >> 20 & 63, words[1] >> 26
        others = Sightings(*runs, *self._measures(*words[5:]), None)
        return Sightings(*runs, *self._measures(*words[1:5]), others)

    def _measures(
        self, word: Array, low: Array, high: Array, peak: Array
    ) -> tuple[Array, Array, Array, Array, Array]:
        """The fields of `Sightings` from `over` to `peak_dbfs`."""
        state, mask = word & 2**20 - 1, self._bin_mask
        return state >= 2, ~low & mask, high, peak & mask, (state - 2) / 128 + FLOOR_DB
