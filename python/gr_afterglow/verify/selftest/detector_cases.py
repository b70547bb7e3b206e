"""Cases for the detector's kernels, on inputs whose answers are plain to see."""

from collections.abc import Iterator

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.scales import SLAB, TILE
from gr_afterglow.opencl.ops.detection import LOBE
from gr_afterglow.opencl.ops.launch import floats, uints

from .case import Buffer, Case, Given, output

u32, f32 = np.uint32, np.float32
_BINS, _MAKE_UP = 64, 1.0028
_GROUPS, _ROWS = _BINS // 16, 3 * TILE
_FLOORS = np.concatenate([np.ones(_BINS, f32), np.zeros(2 * _BINS, f32)])


def short_powers(powers: Array) -> Array:
    return np.asarray(powers.astype(f32).view(u32) >> 16, np.uint16)


def _case(name: str, kernel: str, items: int, **arguments: Given) -> Case:
    return Case(name, "lobes.cl", kernel, (items,), (1,), arguments, {"BINS": _BINS}, (1, 1))


def _slabs() -> Iterator[Case]:
    powers = np.random.default_rng(0).integers(1, 256, (2 * SLAB, _BINS)).astype(f32)
    powers[2] = np.nan
    counted = np.nan_to_num(powers) * (np.arange(2 * SLAB) < 13)[:, None]
    yield _case(
        "averaging spectra into slabs",
        "sum_slabs",
        2 * _GROUPS,
        powers=Buffer(short_powers(powers)),
        first_slab=u32(0),
        spectra=u32(13),
        slabs=output(counted.reshape(2, SLAB, -1).mean(axis=1) * f32(_MAKE_UP), 1e-3),
        good=output(uints(0b11111011, 0b11111)),
    )
    quiet = np.arange(1, _BINS + 1, dtype=f32)
    slabs = np.tile(quiet, (2 * TILE, 1))
    slabs[TILE + 1 : TILE + 6, ::3] *= 100
    yield _case(
        "the level between bursts",
        "quiet_levels",
        _GROUPS,
        slabs=Buffer(slabs),
        first_slab=u32(0),
        stride=u32(TILE),
        count=u32(2 * TILE),
        reach=floats(4, 2, 1.5, 1.4),
        quiet=output(quiet, 1e-4),
    )


def _lobes() -> Iterator[Case]:
    """Three bins of one slab are 64 times the floor."""
    slabs, marks = np.ones((TILE, _BINS), f32), np.zeros((_ROWS, _BINS // 4), np.uint8)
    slabs[3, 20:23], marks[TILE + 3, 5] = 64, 1
    place: dict[str, Given] = {"rows": uints(0, TILE, 2 * TILE, TILE), "ring": u32(TILE)}
    floors: dict[str, Given] = {"floors": Buffer(_FLOORS), "gains": Buffer(np.zeros(_ROWS, f32))}
    yield _case(
        "marking what is over the floor",
        "mark",
        4,
        slabs=Buffer(slabs),
        **place,
        tiles=u32(3),
        **floors,
        slab_limits=floats(5, 4, 3, 2),
        tile_limits=floats(5, 4, 3, 2),
        marks=output(marks),
    )
    excess = [(3 * 64 + 0.1) * _MAKE_UP - 3.1] * SLAB  # Its two bins of skirt weigh 0.05 each.
    lobe = np.array([(3, 19, 24, 20, 23, 19, 24, 0, 64 * _MAKE_UP, 5, 3, 63, excess)], LOBE)
    words = np.stack([np.zeros(LOBE.itemsize // 4, u32), lobe.view(u32)])
    words[0, :2] = 1, 5
    yield _case(
        "measuring a lobe",
        "find_lobes",
        TILE,
        powers=Buffer(short_powers(slabs.repeat(SLAB, axis=0))),
        slabs=Buffer(slabs),
        good=Buffer(np.full(TILE, 255, u32)),
        **place,
        **floors,
        marks=Buffer(marks),
        watched=uints(0, _BINS),
        spread=f32(0.4),
        room=uints(2, 5),
        lobes=Buffer(0 * words, words, 64 * (words > 2**20)),
        cells=output(np.array([0, 63, 63, 63, 0], f32)),
    )


def detector_cases() -> Iterator[Case]:
    yield from _slabs()
    yield from _lobes()
