"""The detector on the device: spectra to slabs, slabs to quiet levels and to lobes."""

from dataclasses import dataclass

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.scales import SLAB, TILE, Scales
from gr_afterglow.opencl.device import Device, cl
from gr_afterglow.opencl.handles import Buffer, Queue

from .launch import Kernel, Scratch, allocate, ceil_div, download, floats, round_up, uints, zero

SLOTS = 3
"""The ring holds this many blocks: the one that is tested, and one on each side."""
_SLABS_FOR_QUIET = 64
_FIRST_ROOM = 2**10, 2**15

LOBE = np.dtype(
    [
        ("slab", "i4"),
        *[(f"{part}{edge}", "i4") for part in ("", "core_", "run_") for edge in ("low", "high")],
        ("first_cell", "i4"),
        ("peak", "f4"),
        ("noise", "f4"),
        ("core_noise", "f4"),
        ("highest", "f4"),
        ("excess", "f4", (SLAB,)),
    ]
)
"""Its bins, its core, and the run that it is a part of; its strongest cell; the floor's sum over
its bins and its core; its highest bin over the floor; and for each spectrum, all of them."""


@dataclass(frozen=True)
class Block:
    """Spectra in one slot of the ring."""

    slot: int
    spectra: int

    @property
    def slabs(self) -> int:
        return ceil_div(self.spectra, SLAB)


@dataclass(frozen=True)
class Floors:
    """What a block is tested against. kernels/lobes.cl explains the planes and the gains."""

    planes: Array
    gains: Array
    slab_limits: Array
    tile_limits: Array


class Ring:
    def __init__(self, device: Device, queue: Queue, bins: int, most_spectra: int) -> None:
        self._device, self._queue, self._bins = device, queue, bins
        self.slot_spectra, self._slot_slabs = most_spectra, most_spectra // SLAB
        program = device.program("lobes.cl", {"BINS": bins})
        self._sum, self._quiet, self._mark, self._find = (
            Kernel(queue, program, name)
            for name in ("sum_slabs", "quiet_levels", "mark", "find_lobes")
        )
        self.powers = allocate(device, SLOTS * most_spectra * bins * 2)
        self._slabs = allocate(device, SLOTS * self._slot_slabs * bins * 4)
        self._good = allocate(device, SLOTS * self._slot_slabs * 4)
        self._levels, self._floors = allocate(device, bins * 4), allocate(device, 3 * bins * 4)
        rows = self._slot_slabs + 2 * TILE
        self._gains, self._marks = allocate(device, rows * 4), allocate(device, rows * bins // 4)
        self._lobes, self._cells, self._room = Scratch(device), Scratch(device), _FIRST_ROOM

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
        good = np.empty(SLOTS * self._slot_slabs, np.uint32)
        reading = cl.enqueue_copy(self._queue, good, self._good, is_blocking=False)
        levels = download(self._queue, self._levels, self._bins, np.float32)
        reading.wait()
        count = int(np.unpackbits(good[first : first + block.slabs].astype(np.uint8)).sum())
        return levels * np.float32(max(SLAB / block.spectra, 1)), count

    def slabs_of(self, block: Block) -> Array:
        size = self._slot_slabs * self._bins * 4
        slot = self._slabs.get_sub_region(block.slot * size, size)
        return download(self._queue, slot, (block.slabs, self._bins), np.float32)

    def lobes(
        self, block: Block, beside: tuple[int, int], floors: Floors, watched: slice, spread: float
    ) -> tuple[Array, Array]:
        """In order of slab and bin, and their cells.

        `beside` is how many slabs of the same stream lie before the block, and after it.
        """
        ring_slabs = SLOTS * self._slot_slabs
        rows = uints(
            (block.slot * self._slot_slabs - TILE) % ring_slabs,
            TILE - min(beside[0], TILE),
            TILE + block.slabs + min(beside[1], TILE),
            block.slabs,
        )
        uploads = [
            cl.enqueue_copy(self._queue, buffer, values, is_blocking=False)
            for buffer, values in ((self._floors, floors.planes), (self._gains, floors.gains))
        ]
        tiles, width = ceil_div(block.slabs, TILE) + 2, self._width(self._mark, 32)
        self._mark(
            [round_up(tiles * self._bins // 64, width)],
            [width],
            slabs=self._slabs,
            rows=rows,
            ring=np.uint32(SLOTS * self._slot_slabs),
            tiles=np.uint32(tiles),
            floors=self._floors,
            gains=self._gains,
            slab_limits=floors.slab_limits,
            tile_limits=floors.tile_limits,
            marks=self._marks,
        )
        while True:
            lobes, cells = self._search(rows, watched, spread)
            counts = download(self._queue, lobes, 2, np.uint32).tolist()
            if counts[0] < self._room[0] and counts[1] <= self._room[1]:
                break
            self._room = max(self._room[0], 2 * counts[0]), max(self._room[1], 2 * counts[1])
        del uploads
        found = download(self._queue, lobes, counts[0] and counts[0] + 1, LOBE)[1:]
        order = np.argsort(found["slab"].astype(np.int64) * self._bins + found["low"])
        return found.take(order), download(self._queue, cells, counts[1], np.float32)

    def _search(self, rows: Array, watched: slice, spread: float) -> tuple[Buffer, Buffer]:
        lobes = self._lobes.at_least(self._room[0] * LOBE.itemsize)
        cells, width = self._cells.at_least(self._room[1] * 4), self._width(self._find, 8)
        zero(self._queue, lobes, 8)
        self._find(
            [round_up(int(rows[3]), width)],
            [width],
            powers=self.powers,
            slabs=self._slabs,
            good=self._good,
            rows=rows,
            ring=np.uint32(SLOTS * self._slot_slabs),
            floors=self._floors,
            gains=self._gains,
            marks=self._marks,
            watched=uints(watched.start, watched.stop),
            spread=np.float32(spread),
            room=uints(*self._room),
            lobes=lobes,
            cells=cells,
        )
        return lobes, cells
