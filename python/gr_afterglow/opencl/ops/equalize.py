"""Histogram equalisation of byte vectors."""

import numpy as np

from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.handles import Buffer, Queue

from .launch import Kernel, Scratch, ceil_div, group_size, is_cpu_shaped, parts_per_vector, round_up

# On a CPU, a shorter run would spend much of its time on setting its tables up.
_LONG_RUN = 2**17


class EqualizeOp:
    def __init__(self, device: Device, queue: Queue, vlen: int, truncate: bool) -> None:
        self._device, self._vlen = device, vlen
        # A group of one needs no atomics, which OpenCL C 1.0 lacks.
        self._group = group_size(device, 256) if device.c_version >= (1, 1) else 1
        defines = {"GROUP": self._group, "TRUNCATE": truncate}
        self._on_cpu = is_cpu_shaped(device)
        if self._on_cpu:
            file, names = "equalize_cpu.cl", ("count_run", "make_lut", "apply_lut_to_run")
        else:
            file, names = "equalize.cl", ("count_bytes", "make_lut", "apply_lut")
        program = device.program(file, defines, exact=True)
        self._count, self._make, self._apply = (Kernel(queue, program, name) for name in names)
        self._width = self._apply.width(128)
        self._part_counts = Scratch(device)

    def run(
        self, vectors: Buffer, count: int, images: Buffer, luts: Buffer, histograms: Buffer
    ) -> None:
        group, vlen = self._group, np.uint32(self._vlen)
        parts = parts_per_vector(self._device, count, ceil_div(self._vlen, 16))
        if self._on_cpu:
            parts = min(parts, ceil_div(self._vlen, _LONG_RUN))
        counts, each = self._part_counts.at_least(count * parts * 1024), np.uint32(parts)
        self._count(
            [count * parts * group],
            [group],
            vectors=vectors,
            vlen=vlen,
            parts=each,
            part_counts=counts,
        )
        self._make(
            [count * group],
            [group],
            part_counts=counts,
            parts=each,
            total=np.int32(vlen),
            histograms=histograms,
            luts=luts,
        )
        if self._on_cpu:
            self._apply(
                [count * parts],
                [1],
                vectors=vectors,
                vlen=vlen,
                parts=each,
                luts=luts,
                images=images,
            )
            return
        words = round_up(ceil_div(count * self._vlen, 16), self._width)
        self._apply(
            [words],
            [self._width],
            vectors=vectors,
            vlen=vlen,
            count=np.uint32(count),
            luts=luts,
            images=images,
        )
