"""The detector on the device: spectra to slabs, slabs to quiet levels and to strokes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.scales import SLAB, TILE, Scales
from gr_afterglow.opencl.device import Device, cl
from gr_afterglow.opencl.handles import Queue

from .launch import Kernel, Scratch, allocate, ceil_div, download, floats, round_up, uints, zero
from .strokes import COUNTS, NO_STROKES, Chainer, Lobes, Spike, Strokes

SLOTS = 3
"""The ring holds this many blocks: the one that is tested, and one on each side."""
_SLABS_FOR_QUIET = 64
_FIRST_ROOM = 2**10, 2**15

LOBE = np.dtype(
    [
        ("slab", "i4"),
        *[(f"{part}{edge}", "i4") for part in ("", "core_", "run_") for edge in ("low", "high")],
        *[(name, "i4") for name in ("first_cell", "next")],
        *[(name, "f4") for name in ("peak", "highest", "noise", "core_noise")],
        ("excess", "f4", (SLAB,)),
        *[(name, "i4") for name in ("is_kept", "is_dc", "first", "end")],
        *[(name, "f4") for name in ("level", "deviation", "steady")],
        *[(name, "i4") for name in ("before", "after", "stroke")],
    ]
)
"""kernels/lobes.cl explains the fields."""


def short_powers(powers: Array) -> Array:
    """As the ring keeps them: the upper half of each float32."""
    return np.asarray(powers.astype(np.float32).view(np.uint32) >> 16, np.uint16)


@dataclass(frozen=True)
class Block:
    """Spectra in one slot of the ring."""

    slot: int
    spectra: int

    @property
    def slabs(self) -> int:
        return ceil_div(self.spectra, SLAB)


class Planes(NamedTuple):
    """Each has a value for each bin. Those from `steady` on are powers over the floor."""

    lowest: Array
    """The floor."""
    rise: Array
    """How far that can rise with the gain."""
    always: Array
    """1 for a bin that is always marked."""
    steady: Array
    """What it has even while it is quiet, but for the DC spike."""
    spike: Array
    hump: Array
    """The spike's own noise, beside it."""
    channel: Array
    """The steady power less the hump."""


PLANES = len(Planes.__annotations__)


@dataclass(frozen=True)
class Floors:
    """What a block is tested against. kernels/lobes.cl explains the gains and the limits."""

    planes: Planes
    gains: Array
    slab_limits: Array
    tile_limits: Array
    spike: Spike


class Ring:
    def __init__(self, device: Device, queue: Queue, bins: int, most_spectra: int) -> None:
        self._device, self._queue, self._bins = device, queue, bins
        self.slot_spectra, self._slot_slabs = most_spectra, most_spectra // SLAB
        self._ring_slabs = SLOTS * self._slot_slabs
        program = device.program("strokes.cl", {"BINS": bins})
        self._sum, self._quiet, self._mark, self._find = (
            Kernel(queue, program, name)
            for name in ("sum_slabs", "quiet_levels", "mark", "find_lobes")
        )
        self.powers = allocate(device, SLOTS * most_spectra * bins * 2)
        self._slabs = allocate(device, self._ring_slabs * bins * 4)
        self._good = allocate(device, self._ring_slabs * 4)
        self._levels = allocate(device, bins * 4)
        self._floors = allocate(device, PLANES * bins * 4)
        rows = self._slot_slabs + 2 * TILE
        self._gains, self._marks = allocate(device, rows * 4), allocate(device, rows * bins // 4)
        self._lobes, self._cells, self._room = Scratch(device), Scratch(device), _FIRST_ROOM
        self._counts, self._lowest = allocate(device, COUNTS * 4), allocate(device, rows * 4)
        self._chainer = Chainer(device, queue, program)

    def _width(self, kernel: Kernel, items: int) -> int:
        """A work-group that divides `items`, which is a power of two."""
        return min(items, kernel.width(4 if self._device.type == "cpu" else 32))

    def summed(self, block: Block, scales: Scales) -> tuple[Array, int]:
        """Makes its slabs. Returns each bin's quiet level, and the number of good spectra."""
        groups, first = self._bins // 16, block.slot * self._slot_slabs
        self._sum(
            [block.slabs * groups],
            [min(groups, self._sum.width(64))],
            powers=self.powers,
            first_slab=np.uint32(first),
            spectra=np.uint32(block.spectra),
            slabs=self._slabs,
            good=self._good,
        )
        whole = max(block.spectra // SLAB, 1)
        self._quiet(
            [groups],
            [self._width(self._quiet, groups)],
            slabs=self._slabs,
            first_slab=np.uint32(first),
            stride=np.uint32(max(whole // _SLABS_FOR_QUIET, 1) * TILE),
            count=np.uint32(min(whole, _SLABS_FOR_QUIET)),
            reach=floats(*scales.quiet_reach),
            quiet=self._levels,
        )
        good = np.empty(self._ring_slabs, np.uint32)
        reading = cl.enqueue_copy(self._queue, good, self._good, is_blocking=False)
        levels = download(self._queue, self._levels, self._bins, np.float32)
        reading.wait()
        count = int(np.unpackbits(good[first : first + block.slabs].astype(np.uint8)).sum())
        return levels * np.float32(max(SLAB / block.spectra, 1)), count

    def slabs_of(self, block: Block) -> Array:
        size = self._slot_slabs * self._bins * 4
        slot = self._slabs.get_sub_region(block.slot * size, size)
        return download(self._queue, slot, (block.slabs, self._bins), np.float32)

    def strokes(
        self,
        block: Block,
        beside: tuple[int, int],
        floors: Floors,
        watched: slice,
        most_gap: int,
        scales: Scales,
    ) -> Strokes:
        """`beside` is how many slabs of the same stream lie before the block, and after it."""
        rows = uints(
            (block.slot * self._slot_slabs - TILE) % self._ring_slabs,
            TILE - min(beside[0], TILE),
            TILE + block.slabs + min(beside[1], TILE),
            block.slabs,
        )
        planes = np.array(floors.planes, np.float32)
        uploads = [
            cl.enqueue_copy(self._queue, buffer, values, is_blocking=False)
            for buffer, values in ((self._floors, planes), (self._gains, floors.gains))
        ]
        tiles, width = ceil_div(block.slabs, TILE) + 2, self._width(self._mark, 32)
        self._mark(
            [round_up(tiles * self._bins // 64, width)],
            [width],
            slabs=self._slabs,
            rows=rows,
            ring=np.uint32(self._ring_slabs),
            tiles=np.uint32(tiles),
            floors=self._floors,
            gains=self._gains,
            slab_limits=floors.slab_limits,
            tile_limits=floors.tile_limits,
            marks=self._marks,
        )
        while (found := self._search(rows, watched, scales)) is None:
            pass
        del uploads  # Dropping one waits for it, so they are kept until the search has ended.
        if not found.count:
            return NO_STROKES
        return self._chainer.strokes(found, floors.spike, most_gap, scales)

    def _search(self, rows: Array, watched: slice, scales: Scales) -> Lobes | None:
        """None if they did not fit. There is then room for the next try."""
        lobes = self._lobes.at_least(self._room[0] * LOBE.itemsize)
        cells, width = self._cells.at_least(self._room[1] * 4), self._width(self._find, 8)
        zero(self._queue, self._counts)
        self._find(
            [round_up(int(rows[3]), width)],
            [width],
            powers=self.powers,
            slabs=self._slabs,
            good=self._good,
            rows=rows,
            ring=np.uint32(self._ring_slabs),
            floors=self._floors,
            gains=self._gains,
            marks=self._marks,
            watched=uints(watched.start, watched.stop),
            spread=np.float32(scales.slab_spread),
            room=uints(*self._room),
            counts=self._counts,
            lowest=self._lowest,
            lobes=lobes,
            cells=cells,
        )
        count, cell_count = download(self._queue, self._counts, 2, np.uint32).tolist()
        if count >= self._room[0] or cell_count > self._room[1]:
            self._room = max(self._room[0], 2 * count), max(self._room[1], 2 * cell_count)
            return None
        buffers = self._counts, self._lowest, lobes, cells, self._floors, self._gains
        return Lobes(count, int(rows[3]), rows, self._ring_slabs, self.powers, *buffers)
