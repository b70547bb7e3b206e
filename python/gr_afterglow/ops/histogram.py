"""Rows to counts, density and persistence, in either shape."""

import math
import warnings
from typing import Any

import numpy as np

from ..device import Device, device_errors
from ..errors import AfterglowWarning, DeviceError
from .batch import Cut
from .launch import Kernel, Scratch, ceil_div, download, upload
from .parameters import HistogramTile

STRIP = 32
_LONGEST_SLICE = 65535
_SHORTEST_SLICE = 256


class CpuHistogram:
    max_spectra = 2**31

    def __init__(self, device: Device, queue: Any, levels: int, pitch: int) -> None:
        program = device.program("histogram_cpu.cl", {"LANES": 8, "LEVELS": levels, "PITCH": pitch})
        self._kernel = Kernel(queue, program, "count_and_close")
        self._strips = pitch // STRIP

    def count(self, rows: Any, cut: Cut, *closing: Any) -> None:
        self._kernel([self._strips], [1], rows, cut.argument(1), *closing)


def tile_defines(
    levels: int, pitch: int, split: int, tile: HistogramTile, atomics: str = "core"
) -> dict[str, object]:
    """How kernels/histogram.cl is built."""
    return {
        "LANES": 1,
        "LEVELS": levels,
        "PITCH": pitch,
        "SPLIT": split,
        "QS": tile.qs,
        "BAND": ceil_div(levels, ceil_div(levels, tile.tile_rows)),
        "ATOMICS": f"ATOMICS_{atomics.upper()}",
    }


class TileHistogram:
    """The QS x QS kernel, with the best atomics that work on the device."""

    def __init__(
        self, device: Device, queue: Any, levels: int, pitch: int, split: int, tile: HistogramTile
    ) -> None:
        self._device, self._queue, self._tile = device, queue, tile
        self._levels, self._pitch = levels, pitch
        self._bands = ceil_div(levels, tile.tile_rows)
        self._tiles = ceil_div(pitch, 4 * tile.qs)
        for atomics in _atomics_to_try(device):
            try:
                with device_errors(f"the histogram does not run on {device.name}"):
                    self._build(tile_defines(levels, pitch, split, tile, atomics), atomics)
                break
            except DeviceError as error:
                if atomics == "none":
                    raise
                warnings.warn(f"not using {atomics} atomics: {error}", AfterglowWarning, 2)

    def _build(self, defines: dict[str, object], atomics: str) -> None:
        self.atomics = atomics
        self.max_spectra = _LONGEST_SLICE if atomics == "none" else 2**31
        self._segment_counts = Scratch(self._device, zeroed_on=self._queue)
        program = self._device.program("histogram.cl", defines)
        self._count = Kernel(self._queue, program, "count_rows")
        self._close = Kernel(self._queue, program, "close_cells")
        if not self._counts_every_hit():
            raise DeviceError(f"the histogram loses counts on {self._device.name}")

    def _counts_every_hit(self) -> bool:
        """Sends every item after the same counters, which is where broken atomics show."""
        spectra = 2 * self._tile.qs
        rows = upload(self._device, np.zeros(spectra * self._pitch, np.uint16))
        counts = upload(self._device, np.zeros(self._levels * self._pitch, np.uint32))
        self._count_rows(rows, Cut(spectra, 0, spectra), counts)
        found = download(self._queue, counts, (self._pitch // STRIP, self._levels, STRIP), "u4")
        return bool((found[:, 0] == spectra).all())

    def _count_rows(self, rows: Any, cut: Cut, counts: Any) -> None:
        qs, groups = self._tile.qs, self._device.compute_units * self._tile.groups_per_unit
        wanted = 1 if self.atomics == "none" else groups // (self._tiles * self._bands)
        slices = cut.parts(wanted, _SHORTEST_SLICE, _LONGEST_SLICE)
        items = [self._tiles * cut.segments * slices * qs, self._bands * qs]
        self._count(items, [qs, qs], rows, cut.argument(slices), counts)

    def count(self, rows: Any, cut: Cut, *closing: Any) -> None:
        cells = self._levels * self._pitch
        counts = self._segment_counts.at_least(cut.segments * cells * 4)
        self._count_rows(rows, cut, counts)
        group = math.gcd(cells, 256, self._device.max_work_group)
        self._close([cells], [group], counts, *closing)


def _atomics_to_try(device: Device) -> list[str]:
    extensions = {f"cl_khr_{space}_int32_base_atomics" for space in ("local", "global")}
    offered = {"core": device.c_version >= (1, 1), "extension": extensions <= device.extensions}
    return [name for name, present in offered.items() if present] + ["none"]
