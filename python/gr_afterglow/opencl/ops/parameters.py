"""The tuning values of each kernel, and whether a device can run them."""

import math
from dataclasses import dataclass

from gr_afterglow.core.settings.placement import QS_CHOICES
from gr_afterglow.opencl.device import Device

from .columns import ReversedOrder, TeamOrder

MOST_CPU_PASSES = 6
CPU_TRACE_LANES = 8
SPLITS = tuple(2**power for power in range(11))
_RADICES = (2, 4, 8, 16, 32)


def _sane_batch(points: int) -> bool:
    return 2**16 <= points <= 2**30


@dataclass(frozen=True)
class GpuFft:
    points: int
    """Points that each work-item holds, which is also the radix."""
    ffts_per_group: int
    planes: int
    """2 exchanges real and imaginary parts at once; 1 takes turns in half the local memory."""
    split: int
    """Into how many FFTs the first passes, through global memory, split it. 1 is for none."""
    reload_tables: int
    """1 reads the window and twiddles for each spectrum; 0 lets the compiler keep them."""
    groups_per_unit: int
    """Work-groups launched for each compute unit."""
    batch_points: int
    """Most spectra x bins in one launch."""

    @property
    def first_split(self) -> int:
        """The radix of the first of those passes. A second one does the rest."""
        return self.split if self.split <= 32 else 1 << (self.split.bit_length() // 2)

    def team(self, size: int) -> int:
        """Work-items to one FFT."""
        return size // self.split // self.points

    def order(self, size: int) -> TeamOrder:
        return TeamOrder(self.split, self.team(size))

    def fits(self, device: Device, size: int) -> bool:
        if self.points not in _RADICES[1:] or self.split not in SPLITS:
            return False
        part = size // self.split
        local = self.ffts_per_group * self.planes * (part + part // 32) * 4
        return (
            self.points < part <= self.points**4
            and self.planes in (1, 2)
            and self.reload_tables in (0, 1)
            and min(self.ffts_per_group, self.groups_per_unit) >= 1
            and _sane_batch(self.batch_points)
            and device.allows_group(self.team(size) * self.ffts_per_group)
            and local <= device.local_memory - 64
        )


@dataclass(frozen=True)
class CpuFft:
    radices: tuple[int, ...]
    """Of the passes after the first. That one takes what is left, 8 or 16: the number of lanes."""
    groups_per_unit: int
    batch_points: int

    def lanes(self, size: int) -> int:
        return size // math.prod(self.radices)

    def order(self, size: int) -> ReversedOrder:
        return ReversedOrder(self.lanes(size))

    def fits(self, device: Device, size: int) -> bool:
        return (
            1 <= len(self.radices) <= MOST_CPU_PASSES
            and all(radix in _RADICES for radix in self.radices)
            and self.lanes(size) in (8, 16)
            and self.lanes(size) ** 2 <= size
            and self.groups_per_unit >= 1
            and _sane_batch(self.batch_points)
        )


@dataclass(frozen=True)
class HistogramTile:
    qs: int
    tile_rows: int
    """Most histogram rows in a work-group's tile, which is 4 * qs bins wide."""
    groups_per_unit: int

    def fits(self, device: Device, size: int) -> bool:
        return (
            self.qs in runnable_qs(device)
            and 0 < self.tile_rows * self.qs * 8 <= device.local_memory
            and self.groups_per_unit >= 1
        )


@dataclass(frozen=True)
class PadShape:
    group_x: int
    group_y: int
    per_item_x: int
    per_item_y: int

    def fits(self, device: Device, size: int) -> bool:
        return (
            min(self.group_x, self.group_y) >= 1
            and all(1 <= work <= 64 for work in (self.per_item_x, self.per_item_y))
            and device.allows_group(self.group_x, self.group_y)
        )


def runnable_qs(device: Device) -> list[int]:
    return [qs for qs in QS_CHOICES if device.allows_group(qs, qs)]


@dataclass(frozen=True)
class Plan:
    """Which kernels an analyzer runs. Without a tile, the histogram has the CPU's shape."""

    fft: GpuFft | CpuFft
    tile: HistogramTile | None

    @property
    def lanes(self) -> int:
        """How many bins a work-item of the traces' kernels takes."""
        return CPU_TRACE_LANES if isinstance(self.fft, CpuFft) else 1


@dataclass(frozen=True)
class VectorPlan:
    """The same for spectra that are given, and need no FFT."""

    lanes: int
    tile: HistogramTile | None
