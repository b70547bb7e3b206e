"""Cases for the detector's kernels, on inputs whose answers are plain to see."""

from collections.abc import Iterator

import numpy as np
import numpy.typing as npt

from gr_afterglow.core.samples import Array
from gr_afterglow.core.scales import SLAB, TILE
from gr_afterglow.opencl.ops.detection import LOBE, PLANES, Planes, short_powers
from gr_afterglow.opencl.ops.launch import floats, uints
from gr_afterglow.opencl.ops.strokes import STROKE

from .case import Buffer, Case, Given, output

i32, u32, f32 = np.int32, np.uint32, np.float32
_BINS, _MAKE_UP = 64, 1.0028
_GROUPS, _ROWS = _BINS // 16, 3 * TILE
_FLOORS = np.concatenate([np.ones(_BINS, f32), np.zeros((PLANES - 1) * _BINS, f32)])


def _case(name: str, kernel: str, items: int, **arguments: Given) -> Case:
    return Case(name, "strokes.cl", kernel, (items,), (1,), arguments, {"BINS": _BINS}, (1, 1))


def _records(before: Array, after: Array | None = None) -> Buffer:
    """As words. Those of floats may differ in their last bits."""
    words = None if after is None else after.view(u32).copy()
    return Buffer(before.view(u32).copy(), words, 0 if words is None else 64 * (words > 2**20))


def _lobe(slab: int, low: int, high: int, excess: npt.ArrayLike, **others: float) -> Array:
    """Over a floor of 1. Its core and its run are all its bins, unless `others` say otherwise."""
    lobe = np.zeros((), LOBE)
    lobe["slab"], lobe["excess"] = slab, excess
    for part in ("", "core_", "run_"):
        lobe[f"{part}low"], lobe[f"{part}high"] = low, high
    lobe["noise"] = lobe["core_noise"] = high - low
    for name, value in others.items():
        lobe[name] = value
    return lobe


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
    lobes = np.zeros(2, LOBE)
    lobes[1] = _lobe(3, 19, 24, excess, core_low=20, core_high=23, core_noise=3)
    lobes[["peak", "highest"]][1] = 64 * _MAKE_UP, 63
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
        counts=Buffer(uints(0, 0), uints(1, 5)),
        lowest=output(np.array([0, 0, 0, 1, 0, 0, 0, 0], np.int32)),
        lobes=_records(np.zeros_like(lobes), lobes),
        cells=output(np.array([0, 63, 63, 63, 0], f32)),
    )


def _spike() -> Iterator[Case]:
    """A spike of 96 is alone in one slab. In the next, a signal of 16 a bin lies over it.

    In the third, one of 3 a bin is too weak to be measured in the spike's own bins. It is on in
    half of the spectra.
    """
    planes = Planes(*_FLOORS.reshape(-1, _BINS).copy())
    planes.spike[31:34], planes.steady[36] = (16, 64, 16), 2
    alone, mixed = planes.spike[30:35], planes.spike[24:40] + 16
    drowned = planes.spike[20:44] * 1.125 + 1.5
    powers = np.tile(1 + 1.125 * planes.spike, (3 * SLAB, 1))
    powers[-SLAB // 2 :, 20:44] += 3
    found = np.array(
        [
            _lobe(0, 0, 0, 0),
            _lobe(0, 30, 35, 96, is_kept=1, highest=64),
            _lobe(1, 24, 40, 96 + 256, is_kept=1, highest=80, first_cell=5),
            _lobe(2, 20, 44, 108 + 36, is_kept=1, highest=73.5, first_cell=21),
        ]
    )
    weighed = found.copy()
    names = ["is_dc", "end", "level", "deviation", "steady", "noise", "highest", "peak"]
    weighed[names][1] = 1, SLAB, 96, 5 * 0.8**0.5, 0, 5, 64, 0
    weighed[names][2] = 0, SLAB, 256, 12, 2, 24, 16, 16
    weighed[names][3] = 0, SLAB, 36, 24 / 6**0.5, 2, 24, 1.5, 1.5
    weighed["excess"][2] = 256
    weighed["excess"][3] = 24 * (powers[-SLAB:, 20].astype(f32) * f32(_MAKE_UP) - 1)
    weighed["level"][3] = weighed["excess"][3].mean() * 2
    weighed[["first", "end"]][3] = SLAB // 2, SLAB
    cells = np.concatenate([alone, np.full(16, 16, f32), np.full(24, 1.5, f32)])
    yield _case(
        "taking the DC spike out of a signal",
        "weigh_lobes",
        4,
        powers=Buffer(short_powers(powers)),
        rows=uints(0, TILE, TILE + 3, 3),
        ring=u32(TILE),
        floors=Buffer(np.concatenate(planes)),
        gains=Buffer(np.zeros(_ROWS, f32)),
        middle=i32(32),
        spike=f32(96),
        beat=f32(4),
        most=f32(192),
        spread=f32(0.4),
        bin_spread=f32(4),
        count=i32(3),
        lobes=_records(found, weighed),
        cells=Buffer(np.concatenate([alone, mixed, drowned]), cells),
    )


def _links() -> Iterator[Case]:
    """A signal rises out of the noise in slab 1. Beside it in slab 2 there is only noise.

    So there is in slab 4, though that brushes the signal's skirt.
    """
    found = np.array(
        [
            _lobe(0, 0, 0, 0),
            _lobe(1, 20, 24, 4, end=SLAB, level=4),
            _lobe(2, 8, 12, 4, end=SLAB, level=4, next=3),
            _lobe(2, 21, 25, 12, end=SLAB, level=12),
            _lobe(3, 21, 25, 96, end=SLAB, level=96),
            _lobe(4, 24, 28, 4, end=SLAB, level=4),
        ]
    )
    sifted = found.copy()
    sifted["is_kept"] = 0, 1, 0, 1, 1, 0
    linked = sifted.copy()  # The step to slab 3 is too high.
    linked["after"][1], linked["before"][3] = 3, 1
    lowest = np.array([0, 1, 2, 4, 5, 0], i32)
    slabs: dict[str, Given] = {"lowest": Buffer(lowest), "slabs": i32(6)}
    sifting, linking = _records(found, sifted), _records(sifted, linked)
    yield _case("dropping stray lobes", "sift_lobes", 7, **slabs, spread=f32(0.4), lobes=sifting)
    yield _case("linking lobes", "link_lobes", 7, **slabs, most_gap=i32(2), lobes=linking)


def _stroke() -> Iterator[Case]:
    """Two lobes, the second a bin higher. An earlier stroke has taken the first of each list."""
    rising = np.arange(SLAB, dtype=f32)
    linked = np.array(
        [
            _lobe(0, 0, 0, 0),
            _lobe(3, 21, 24, 12.5, end=6, level=12, peak=9, highest=3, before=2, first_cell=2),
            _lobe(2, 20, 22, rising, first=1, level=4, peak=7, highest=5, after=1, run_low=17),
        ]
    )
    linked["is_kept"][1:], linked["deviation"][1:] = 1, 2
    chained, strokes = linked.copy(), np.zeros(2, STROKE)
    chained["stroke"][1:] = 1
    places = 2, 2, 1, 20, 24, 1, 17, 30, (20, 22), (21, 24), (17, 24), 1, 0
    strokes[1] = *places, 12, 12, 9, 5, 8, 8, 0, 2, 2.5, 2.5
    yield _case(
        "following a stroke",
        "chain_lobes",
        3,
        count=i32(2),
        lobes=_records(linked, chained),
        counts=Buffer(uints(2, 5, 1, 1, 1), uints(2, 5, 2, 3, 5)),
        strokes=_records(np.zeros_like(strokes), strokes),
    )
    series = np.array([0 * rising, rising, np.full(SLAB, 12.5)], f32)
    spans = np.array([(0, 0, 0, 0), (20, 22, 0, 0), (21, 24, 2, 0)], i32)
    yield _case(
        "a stroke's power against time",
        "gather_series",
        3,
        count=i32(2),
        lobes=_records(chained),
        strokes=_records(strokes),
        series=Buffer(0 * series, series),
        spans=Buffer(0 * spans, spans),
    )
    yield _case(
        "a stroke's power against frequency",
        "mean_profiles",
        2,
        strokes=_records(strokes),
        spans=Buffer(spans),
        cells=Buffer(floats(2, 4, 6, 8, 10)),
        profiles=Buffer(np.zeros(5, f32), floats(0, 1, 5, 4, 5)),
    )


def detector_cases() -> Iterator[Case]:
    yield from _slabs()
    yield from _lobes()
    yield from _spike()
    yield from _links()
    yield from _stroke()
