"""Rows to counts, density and persistence, in either shape."""

import warnings
from dataclasses import dataclass

import numpy as np

from gr_afterglow.core.errors import AfterglowWarning, DeviceError
from gr_afterglow.opencl.device import Device, device_errors
from gr_afterglow.opencl.handles import Argument, Buffer, Defines, Event, Queue

from .batch import Cut
from .columns import ColumnOrder
from .launch import GroupTooLarge, Kernel, Scratch, ceil_div, download, round_up, upload
from .layout import RecordLayout
from .parameters import HistogramTile

STRIP = 32
_LONGEST_SLICE = 65535
_SHORTEST_SLICE = 256


def pitch_for(bins: int) -> int:
    return round_up(bins, STRIP)


@dataclass(frozen=True)
class Cells:
    """The histogram's size, the order of its columns, and where a frame's images go."""

    levels: int
    pitch: int
    order: ColumnOrder
    record: RecordLayout

    @property
    def defines(self) -> Defines:
        size = {"LEVELS": self.levels, "PITCH": self.pitch}
        return {**size, **self.order.defines, **self.record.defines(images=True)}


class CpuHistogram:
    strip = STRIP
    bytes_per_segment = 0

    def __init__(self, device: Device, queue: Queue, cells: Cells) -> None:
        program = device.program("histogram_cpu.cl", {**cells.defines, "STRIP": STRIP})
        self._kernel = Kernel(queue, program, "count_and_close")
        self._strips = cells.pitch // STRIP

    def count(self, rows: Buffer, cut: Cut, **closing: Argument) -> Event:
        """`closing` is CLOSING_ARGS of kernels/frames.cl."""
        return self._kernel([self._strips], [1], rows=rows, cut=cut.argument(1), **closing)


def tile_defines(cells: Cells, tile: HistogramTile, atomics: str = "core") -> Defines:
    """How kernels/histogram.cl is built."""
    return {
        **cells.defines,
        "QS": tile.qs,
        "BAND": ceil_div(cells.levels, ceil_div(cells.levels, tile.tile_rows)),
        "ATOMICS": f"ATOMICS_{atomics.upper()}",
    }


class TileHistogram:
    """The QS x QS kernel, with the best atomics that work on the device."""

    def __init__(self, device: Device, queue: Queue, cells: Cells, tile: HistogramTile) -> None:
        levels, pitch = cells.levels, cells.pitch
        self._device, self._queue, self._tile = device, queue, tile
        self._pitch, self._cells = pitch, levels * pitch
        self.strip, self.bytes_per_segment = pitch, 2 * self._cells
        self._bands = ceil_div(levels, tile.tile_rows)
        self._tiles = ceil_div(pitch, 4 * tile.qs)
        self._slice_counts = Scratch(device)
        for atomics in _atomics_to_try(device):
            try:
                with device_errors(f"the histogram does not run on {device.name}"):
                    self._build(tile_defines(cells, tile, atomics))
                self.atomics = atomics
                break
            except DeviceError as error:
                if atomics == "none" or isinstance(error, GroupTooLarge):
                    raise
                warnings.warn(f"not using {atomics} atomics: {error}", AfterglowWarning, 2)

    def _build(self, defines: Defines) -> None:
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

    def _count_rows(self, rows: Buffer, cut: Cut, slices: int, planes: int, counts: Buffer) -> None:
        qs = self._tile.qs
        items = [self._tiles * cut.segments * slices * qs, self._bands * qs]
        self._count(
            items,
            [qs, qs],
            rows=rows,
            cut=cut.argument(slices),
            planes=np.uint32(planes),
            slice_counts=counts,
        )

    def count(self, rows: Buffer, cut: Cut, **closing: Argument) -> Event:
        groups = self._device.compute_units * self._tile.groups_per_unit
        slices = cut.parts(groups // (self._tiles * self._bands), _SHORTEST_SLICE, _LONGEST_SLICE)
        # A slice's counts are kept as planes of bytes: the low ones, and the high ones if needed.
        planes = 1 if max(cut.first, cut.later) <= 255 * slices else 2
        counts = self._slice_counts.at_least(cut.segments * slices * planes * self._cells)
        self._count_rows(rows, cut, slices, planes, counts)
        return self._close.over(
            self._cells // 4,
            slice_counts=counts,
            planes=np.uint32(planes),
            per_segment=np.uint32(slices),
            **closing,
        )


def _atomics_to_try(device: Device) -> list[str]:
    offered = {
        "core": device.c_version >= (1, 1),
        "extension": "cl_khr_local_int32_base_atomics" in device.extensions,
    }
    return [name for name, present in offered.items() if present] + ["none"]
