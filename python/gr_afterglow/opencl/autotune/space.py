"""The values worth trying for each kernel, the likeliest first."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

from gr_afterglow.core.settings.placement import QS_CHOICES
from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.ops.parameters import (
    MOST_CPU_PASSES,
    CpuFft,
    GpuFft,
    HistogramTile,
    PadShape,
)

from . import defaults


def gpu_builds(start: GpuFft, device: Device, size: int) -> Iterator[GpuFft]:
    """Those that differ in what is compiled."""
    parts = [size] if size <= 8192 else []
    if size >= 8192:  # Large enough to be split.
        parts += [1024, 256, 2048, 4096]
    for group, part, points, reload in itertools.product((32, 128), parts, (32, 16, 8), (0, 1)):
        team = part // points
        if team >= 4 and part <= points**3 * 2 and team <= 512:
            for planes in (2, 1):
                fft = replace(
                    start,
                    points=points,
                    ffts_per_group=max(1, group // team),
                    planes=planes,
                    split=size // part,
                    reload_tables=reload,
                    groups_per_unit=max(2, 16384 // (points * max(team, group))),
                )
                if fft.fits(device, size):
                    yield fft
                    break


def cpu_builds(start: CpuFft, device: Device, size: int) -> Iterator[CpuFft]:
    """On 16 lanes too, where the processor has them. The usual radices of each width come first."""
    widths = [16, 8] if device.cpu_lanes >= 16 and size >= 256 else [8]
    for lanes in widths:
        yield replace(start, radices=defaults.cpu_fft(device, size, lanes).radices)
    for passes, lanes in itertools.product(range(1, MOST_CPU_PASSES + 1), widths):
        for radices in itertools.combinations_with_replacement((16, 8, 4), passes):
            if math.prod(radices) * lanes == size and max(radices) <= 2 * min(radices):
                yield replace(start, radices=radices)
                yield replace(start, radices=radices[::-1])


def launches(start: GpuFft | CpuFft, device: Device) -> Iterator[GpuFft | CpuFft]:
    """The same build, in other numbers of work-groups and sizes of batch."""
    is_split = isinstance(start, GpuFft) and start.split > 1  # Then it takes a quarter as many.
    for power in (22, 23, 24) if device.type == "cpu" else (26, 28, 30 if is_split else 29):
        yield replace(start, batch_points=2**power)
    for factor in (0.5, 1.5, 2, 4, 0.25):
        yield replace(start, groups_per_unit=max(1, round(start.groups_per_unit * factor)))


def tiles(device: Device) -> Iterator[HistogramTile]:
    for qs, groups in itertools.product(reversed(QS_CHOICES), (1, 4)):
        rows = min(device.local_memory, 2**15) // (8 * qs)
        yield HistogramTile(qs, rows, groups * 64 // qs)


def pad_shapes() -> Iterator[PadShape]:
    groups = ((128, 1), (256, 1), (64, 4), (32, 8), (16, 4), (8, 8), (1, 1))
    for work, group in itertools.product(((4, 1), (2, 2), (8, 1), (1, 4)), groups):
        yield PadShape(*group, *work)
