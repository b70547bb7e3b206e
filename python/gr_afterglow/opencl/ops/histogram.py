"""Rows to counts, density and persistence, in either shape."""

import warnings
from typing import Any

import numpy as np

from gr_afterglow.core.errors import AfterglowWarning, DeviceError
from gr_afterglow.opencl.device import Device, device_errors

from .batch import Cut
from .columns import ColumnOrder
from .launch import GroupTooLarge, Kernel, Scratch, ceil_div, download, upload
from .parameters import HistogramTile

STRIP = 32
_LONGEST_SLICE = 65535
_SHORTEST_SLICE = 256


class CpuHistogram:
    strip = STRIP
    bytes_per_segment = 0

    def __init__(
        self, device: Device, queue: Any, levels: int, pitch: int, order: ColumnOrder
    ) -> None:
        defines = {"LEVELS": levels, "PITCH": pitch, "STRIP": STRIP, **order.defines}
        self._kernel = Kernel(queue, device.program("histogram_cpu.cl", defines), "count_and_close")
        self._strips = pitch // STRIP

    def count(self, rows: Any, cut: Cut, *closing: Any) -> Any:
        return self._kernel([self._strips], [1], rows, cut.argument(1), *closing)


def tile_defines(
    levels: int, pitch: int, order: ColumnOrder, tile: HistogramTile, atomics: str = "core"
) -> dict[str, object]:
    """How kernels/histogram.cl is built."""
    return {
        "LEVELS": levels,
        "PITCH": pitch,
        **order.defines,
        "QS": tile.qs,
        "BAND": ceil_div(levels, ceil_div(levels, tile.tile_rows)),
        "ATOMICS": f"ATOMICS_{atomics.upper()}",
    }


class TileHistogram:
    """The QS x QS kernel, with the best atomics that work on the device."""

    def __init__(
        self,
        device: Device,
        queue: Any,
        levels: int,
        pitch: int,
        order: ColumnOrder,
        tile: HistogramTile,
    ) -> None:
        self._device, self._queue, self._tile = device, queue, tile
        self._pitch, self._cells = pitch, levels * pitch
        self.strip, self.bytes_per_segment = pitch, 2 * self._cells
        self._bands = ceil_div(levels, tile.tile_rows)
        self._tiles = ceil_div(pitch, 4 * tile.qs)
        self._slice_counts = Scratch(device)
        for atomics in _atomics_to_try(device):
            try:
                with device_errors(f"the histogram does not run on {device.name}"):
                    self._build(tile_defines(levels, pitch, order, tile, atomics))
                self.atomics = atomics
                break
            except DeviceError as error:
                if atomics == "none" or isinstance(error, GroupTooLarge):
                    raise
                warnings.warn(f"not using {atomics} atomics: {error}", AfterglowWarning, 2)

    def _build(self, defines: dict[str, object]) -> None:
        program = self._device.program("histogram.cl", defines)
        self._count = Kernel(self._queue, program, "count_rows")
        self._close = Kernel(self._queue, program, "close_cells")
        if not self._counts_every_hit():
            raise DeviceError(f"the histogram loses counts on {self._device.name}")

    def _counts_every_hit(self) -> bool:
        """Sends every item after the same counters, which is where broken atomics show."""
        spectra = 2 * self._tile.qs
        rows = upload(self._device, np.zeros(spectra * self._pitch, np.uint16))
        counts = upload(self._device, np.zeros(self._cells, np.uint8))
        self._count_rows(rows, Cut(spectra, 0, spectra), 1, 1, counts)
        return bool((download(self._queue, counts, self._pitch, np.uint8) == spectra).all())

    def _count_rows(self, rows: Any, cut: Cut, slices: int, planes: int, counts: Any) -> None:
        qs = self._tile.qs
        items = [self._tiles * cut.segments * slices * qs, self._bands * qs]
        self._count(items, [qs, qs], rows, cut.argument(slices), np.uint32(planes), counts)

    def count(self, rows: Any, cut: Cut, *closing: Any) -> Any:
        groups = self._device.compute_units * self._tile.groups_per_unit
        slices = cut.parts(groups // (self._tiles * self._bands), _SHORTEST_SLICE, _LONGEST_SLICE)
        planes = 1 if max(cut.first, cut.later) <= 255 * slices else 2
        counts = self._slice_counts.at_least(cut.segments * slices * planes * self._cells)
        self._count_rows(rows, cut, slices, planes, counts)
        layout = np.uint32(planes), np.uint32(slices)
        return self._close.over(self._cells // 4, counts, *layout, *closing)


def _atomics_to_try(device: Device) -> list[str]:
    offered = {
        "core": device.c_version >= (1, 1),
        "extension": "cl_khr_local_int32_base_atomics" in device.extensions,
    }
    return [name for name, present in offered.items() if present] + ["none"]
