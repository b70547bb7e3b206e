"""Ops that only move or convert elements: unpack, pad and quantize."""

import math

import numpy as np

from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.handles import Buffer, Queue

from .launch import Kernel, ceil_div, cpu_workers, is_cpu_shaped, round_up, uints
from .parameters import PadShape

_UNPACK_STEPS = 4
_BITS = {4: "uint", 8: "uint2", 16: "uint4"}


class UnpackOp:
    def __init__(self, device: Device, queue: Queue, input_type: str, widen: bool) -> None:
        defines = {"SAMPLE_TYPE": input_type.upper(), "WIDEN": widen, "STEPS": _UNPACK_STEPS}
        self._device, self._on_cpu = device, is_cpu_shaped(device)
        file, name = ("unpack_cpu.cl", "unpack_run") if self._on_cpu else ("unpack.cl", "unpack")
        self._kernel = Kernel(queue, device.program(file, defines), name)
        self._group = 1 if self._on_cpu else self._kernel.width(256)
        self._per_item = _UNPACK_STEPS * (4 if widen else 2)

    def run(self, samples: Buffer, count: int, out: Buffer) -> None:
        if self._on_cpu:
            items = cpu_workers(self._device, 4 * count)
        else:
            items = round_up(ceil_div(count, self._per_item), self._group)
        self._kernel([items], [self._group], samples=samples, count=np.uint32(count), out=out)


class PadOp:
    """`shapes` is (rows in, columns in, rows out, columns out)."""

    def __init__(
        self,
        device: Device,
        queue: Queue,
        shapes: tuple[int, ...],
        element_size: int,
        shape: PadShape,
    ) -> None:
        self._shapes, self._shape = shapes, shape
        defines = {name.upper(): value for name, value in vars(shape).items()}
        program = device.program("pad.cl", {**defines, "BITS": _BITS[element_size]})
        self._kernel = Kernel(queue, program, "pad")

    def run(self, matrices: Buffer, count: int, padded: Buffer) -> None:
        shape, (rows, columns) = self._shape, self._shapes[2:]
        across = ceil_div(columns, shape.group_x * shape.per_item_x)
        down = ceil_div(count * rows, shape.group_y * shape.per_item_y)
        self._kernel(
            [across * down * shape.group_x, shape.group_y],
            [shape.group_x, shape.group_y],
            matrices=matrices,
            shapes=uints(*self._shapes),
            count=np.uint32(count),
            padded=padded,
        )


class CpuPadOp:
    """As `PadOp`, in a CPU's shape."""

    def __init__(
        self, device: Device, queue: Queue, shapes: tuple[int, ...], element_size: int
    ) -> None:
        self._device, words = device, element_size // 4
        self._shapes = uints(shapes[0], shapes[1] * words, shapes[2], shapes[3] * words)
        self._size = shapes[2] * shapes[3] * element_size
        self._kernel = Kernel(queue, device.program("pad_cpu.cl", {}), "pad_rows")

    def run(self, matrices: Buffer, count: int, padded: Buffer) -> None:
        workers = min(cpu_workers(self._device, count * self._size), count * int(self._shapes[2]))
        self._kernel(
            [workers],
            [1],
            matrices=matrices,
            shapes=self._shapes,
            count=np.uint32(count),
            padded=padded,
        )


class QuantizeOp:
    def __init__(self, device: Device, queue: Queue, logarithmic: bool) -> None:
        program = device.program("quantize.cl", {"LOGARITHMIC": logarithmic})
        self._kernel = Kernel(queue, program, "quantize")
        self._group, self._logarithmic = self._kernel.width(256), logarithmic

    def run(self, values: Buffer, count: int, low: float, high: float, out: Buffer) -> None:
        if self._logarithmic:
            low, high = math.log2(low), math.log2(high)
        self._kernel(
            [round_up(count, self._group)],
            [self._group],
            values=values,
            count=np.uint32(count),
            low=np.float32(low),
            steps_per_unit=np.float32(255 / (high - low)),
            bytes=out,
        )
