"""Joins a block's lobes into strokes on the device, and brings only those to the host."""

from dataclasses import dataclass

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.scales import SLAB, Scales
from gr_afterglow.opencl.device import Device, cl
from gr_afterglow.opencl.handles import Argument, Buffer, Program, Queue

from .launch import Kernel, Scratch, download, group_size, round_up

STROKE = np.dtype(
    [
        *[(name, "i4") for name in ("first_slab", "slabs", "first_row", "low", "high")],
        *[(name, "i4") for name in ("first_bin", "first", "end")],
        *[(name, "i4", (2,)) for name in ("first_core", "last_core", "reach")],
        *[(name, "i4") for name in ("shared", "is_dc")],
        *[(name, "f4") for name in ("first_level", "last_level", "peak", "highest", "level")],
        *[(name, "f4") for name in ("excess", "steady", "deviation", "core_noise", "core_width")],
    ]
)
"""kernels/strokes.cl explains the fields."""
COUNTS = 5
"""Of lobes, cells, strokes, the rows of their series and the bins of their profiles."""


@dataclass(frozen=True)
class Strokes:
    """In order of their first slabs. In each the strongest go first, to claim their own signals."""

    records: Array
    series: Array
    profiles: Array


NO_STROKES = Strokes(np.empty(0, STROKE), np.empty((0, SLAB), "f4"), np.empty(0, "f4"))


@dataclass(frozen=True)
class Spike:
    """The DC spike."""

    middle: int = 0
    """Its strongest bin."""
    power: float = 0.0
    beat: float = 0.0
    """How far it makes a spectrum stray, by beating with the noise."""
    most: float = 0.0
    """More power than this is a signal on top of it."""


@dataclass(frozen=True)
class Lobes:
    """What `find_lobes` has left on the device, and the spectra and floors that it was given."""

    count: int
    slabs: int
    rows: Array
    ring: int
    powers: Buffer
    counts: Buffer
    lowest: Buffer
    lobes: Buffer
    cells: Buffer
    floors: Buffer
    gains: Buffer


class Chainer:
    def __init__(self, device: Device, queue: Queue, program: Program) -> None:
        self._device, self._queue = device, queue
        self._sift, self._weigh, self._link, self._chain = (
            Kernel(queue, program, f"{verb}_lobes") for verb in ("sift", "weigh", "link", "chain")
        )
        self._gather = Kernel(queue, program, "gather_series")
        self._average = Kernel(queue, program, "mean_profiles")
        self._strokes, self._series, self._spans, self._profiles = (
            Scratch(device) for _ in range(4)
        )

    def strokes(self, found: Lobes, spike: Spike, most_gap: int, scales: Scales) -> Strokes:
        """Gaps of `most_gap` spectra lie within a stroke."""
        slabs, count, lobes = np.int32(found.slabs), np.int32(found.count), found.lobes
        spread = np.float32(scales.slab_spread)
        strokes = self._strokes.at_least(found.count * STROKE.itemsize)
        _run(self._sift, found.slabs, lowest=found.lowest, slabs=slabs, spread=spread, lobes=lobes)
        _run(
            self._weigh,
            found.count,
            powers=found.powers,
            rows=found.rows,
            ring=np.uint32(found.ring),
            floors=found.floors,
            gains=found.gains,
            middle=np.int32(spike.middle),
            spike=np.float32(spike.power),
            beat=np.float32(spike.beat),
            most=np.float32(spike.most),
            spread=spread,
            bin_spread=np.float32(scales.bin_spread),
            count=count,
            lobes=lobes,
            cells=found.cells,
        )
        gap = np.int32(min(most_gap, 2 * SLAB))
        _run(self._link, found.slabs, lowest=found.lowest, slabs=slabs, most_gap=gap, lobes=lobes)
        _run(
            self._chain, found.count, count=count, lobes=lobes, counts=found.counts, strokes=strokes
        )
        return self._collected(found, strokes)

    def _collected(self, found: Lobes, strokes: Buffer) -> Strokes:
        _, _, count, rows, bins = download(self._queue, found.counts, COUNTS, np.uint32).tolist()
        if not count:
            return NO_STROKES
        series, spans = self._series.at_least(rows * SLAB * 4), self._spans.at_least(rows * 16)
        profiles = self._profiles.at_least(bins * 4)
        _run(
            self._gather,
            found.count,
            count=np.int32(found.count),
            lobes=found.lobes,
            strokes=strokes,
            series=series,
            spans=spans,
        )
        width = self._average.width(group_size(self._device, 128))
        self._average(
            [count * width],
            [width],
            strokes=strokes,
            spans=spans,
            cells=found.cells,
            profiles=profiles,
        )
        records, powers = np.empty(count, STROKE), np.empty((rows, SLAB), np.float32)
        readings = [
            cl.enqueue_copy(self._queue, target, source, is_blocking=False)
            for target, source in ((records, strokes), (powers, series))
        ]
        means = download(self._queue, profiles, bins, np.float32)
        cl.wait_for_events(readings)
        core = records["first_core"][:, 0]
        order = np.lexsort((core, -records["first_level"], records["first_slab"]))
        return Strokes(records.take(order), powers, means)


def _run(kernel: Kernel, items: int, /, **arguments: Argument) -> None:
    """In small groups, since each item follows a list of its own."""
    width = kernel.width(8)
    kernel([round_up(items, width)], [width], **arguments)
