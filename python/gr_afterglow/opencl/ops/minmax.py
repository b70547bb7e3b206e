"""Extremes of vectors, and the peaks that are measured from them."""

from typing import Any

import numpy as np

from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.handles import Argument, Buffer, Queue

from .launch import (
    Kernel,
    Scratch,
    ceil_div,
    group_size,
    is_cpu_shaped,
    parts_per_vector,
    round_up,
    uints,
)

ELEMENTS = {"float32": "float", "int32": "int", "int16": "short", "uint8": "uchar"}
RESULT_SIZE = 16
PEAK_SIZE = 16


def result_dtype(dtype: str) -> "np.dtype[Any]":
    value = np.float32 if dtype == "float32" else np.int32
    return np.dtype([("min", value), ("max", value), ("argmin", np.int32), ("argmax", np.int32)])


class MinMaxOp:
    """`region` is (offset, row step, rows, columns), in elements."""

    def __init__(
        self,
        device: Device,
        queue: Queue,
        dtype: str,
        vlen: int,
        region: tuple[int, int, int, int],
        for_peaks: bool = False,
    ) -> None:
        offset, step, rows, columns = region
        self._region = uints(offset, 0, 1, rows * columns) if step == columns else uints(*region)
        self._words = ceil_div(rows * columns * np.dtype(dtype).itemsize, 16)
        self._device, self._vlen = device, np.uint32(vlen)
        self._group = group_size(device, 128 if self._words >= 2048 else 32)
        defines = {"ELEMENT": ELEMENTS[dtype], "IS_FLOAT": dtype == "float32", "GROUP": self._group}
        on_cpu = is_cpu_shaped(device)
        file, name = ("minmax_cpu.cl", "minmax_runs") if on_cpu else ("minmax.cl", "minmax_parts")
        program = device.program(file, {**defines, "FOR_PEAKS": for_peaks}, exact=True)
        self._parts = Kernel(queue, program, name)
        self._final = Kernel(queue, program, "minmax_final")
        self._found = Scratch(device)

    def run(self, vectors: Buffer, count: int, results: Buffer, **for_peaks: Argument) -> None:
        group, parts = self._group, parts_per_vector(self._device, count, self._words)
        found, each = self._found.at_least(count * parts * RESULT_SIZE), np.uint32(parts)
        self._parts(
            [count * parts * group],
            [group],
            vectors=vectors,
            vlen=self._vlen,
            region=self._region,
            parts=each,
            found=found,
        )
        self._final(
            [count * group],
            [group],
            vectors=vectors,
            vlen=self._vlen,
            found=found,
            parts=each,
            results=results,
            **for_peaks,
        )


class PeaksOp:
    def __init__(self, device: Device, queue: Queue, vlen: int, most: int) -> None:
        self._vlen, self._most = vlen, most
        self._minmax = MinMaxOp(device, queue, "float32", vlen, (0, vlen, 1, vlen), for_peaks=True)
        self._group = group_size(device, 32)
        program = device.program("peaks.cl", {"GROUP": self._group}, exact=True)
        self._find = Kernel(queue, program, "find_peaks")
        self._rank = Kernel(queue, program, "rank_peaks")
        self._width = self._find.width(64)
        self._scratch = [Scratch(device) for _ in range(4)]

    def run(
        self,
        vectors: Buffer,
        count: int,
        within_db: float,
        floor_db: float,
        spacing: int,
        peaks: Buffer,
    ) -> None:
        sizes = (RESULT_SIZE, 4, 4, 4 * (self._vlen // 2 + 1))
        extremes, thresholds, counts, candidates = (
            scratch.at_least(count * size)
            for scratch, size in zip(self._scratch, sizes, strict=True)
        )
        self._minmax.run(
            vectors,
            count,
            extremes,
            within_db=np.float32(within_db),
            floor_db=np.float32(floor_db),
            thresholds=thresholds,
            candidate_counts=counts,
        )
        vlen, items = np.uint32(self._vlen), round_up(count * self._vlen, self._width)
        self._find(
            [items],
            [self._width],
            vectors=vectors,
            vlen=vlen,
            count=np.uint32(count),
            thresholds=thresholds,
            candidate_counts=counts,
            candidates=candidates,
        )
        self._rank(
            [count * self._group],
            [self._group],
            vectors=vectors,
            vlen=vlen,
            candidate_counts=counts,
            candidates=candidates,
            spacing=np.uint32(spacing),
            most=np.uint32(self._most),
            peaks=peaks,
        )
