"""The blocks that make one output item from each input item."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from gr_afterglow.core import checks
from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.samples import SAMPLE_TYPES, Array, DType
from gr_afterglow.engine.stages.base import ItemStage
from gr_afterglow.engine.stages.convert import Pad, Quantize, Unpack
from gr_afterglow.engine.stages.equalize import Equalize
from gr_afterglow.engine.stages.minmax import MinMax
from gr_afterglow.opencl.device import Device, DeviceSpec

from ._base import signature_of
from ._buffers import stage_items
from ._ring import Rings
from ._stream import StreamBlock
from ._worker import Made, Tags, Worker

Transform = Callable[[Array, list[Array]], list[Array]]
"""Takes items, and room for each output port. Gives an array for each, in that room or not."""


class ItemWorker(Worker):
    def __init__(self, device: Device, transform: Transform) -> None:
        self._transform, self._rings = transform, Rings(device)
        self._room: list[Array] = []
        self._made: list[Made] = []

    def offer(self, outputs: list[Array]) -> None:
        self._room = outputs

    def take(self, items: Array, tags: Tags, position: int) -> Tags:
        room, self._room = [each[: len(items)] for each in self._room], []
        for port, ring in enumerate([items, *room]):
            self._rings.pin(port, ring)
        ends = range(position + 1, position + 1 + len(items))
        self._made.append(Made(self._transform(items, room), ends))
        return tags

    def collect(self, wait: bool) -> Iterable[Made]:
        made, self._made = self._made, []
        return made

    def let_go(self) -> None:
        self._rings.unpin()


class ItemBlock(StreamBlock):
    def __init__(
        self, name: str, stage: ItemStage, transform: Transform, item: Any, outputs: list[Any]
    ) -> None:
        self.device: Device = stage.device
        worker, most = ItemWorker(self.device, transform), stage_items(self.device, item, *outputs)
        super().__init__(name, worker, item, outputs, most, most_outputs=most)


def _into_room(stage: Callable[..., Array]) -> Transform:
    return lambda items, room: [stage(items, out=room[0])]


def _ports(outputs: Iterable[str], ports: dict[str, Any]) -> tuple[tuple[str, ...], list[Any]]:
    names = checks.outputs(outputs, ports)
    if not names:
        raise SettingsError(f"outputs must name at least one of {', '.join(ports)}")
    return names, [ports[name] for name in names]


class equalize(ItemBlock):
    """Equalises the histogram of each byte vector.

    Input:
        Vectors of `vlen` bytes. `quantize` makes them from levels or density.

    Outputs:
        image (`vlen` bytes), lut (256 bytes), histogram (256 int32).

    Args:
        rounding: "nearest" is bit-exact with `cv2.equalizeHist`; "truncate" rounds down.
        outputs: The ports wanted, in order.
    """

    def __init__(
        self,
        vlen: int,
        rounding: str = "nearest",
        outputs: Iterable[str] = ("image",),
        *,
        device: DeviceSpec = None,
    ) -> None:
        stage = Equalize(vlen, rounding, device=device)
        image = (np.uint8, (stage.vlen,))
        ports = {"image": image, "lut": (np.uint8, (256,)), "histogram": (np.int32, (256,))}
        names, wanted = _ports(outputs, ports)
        self.output_names = names

        def transform(items: Array, room: list[Array]) -> list[Array]:
            result = stage(items, out=dict(zip(names, room, strict=True)).get("image"))
            return [getattr(result, name) for name in names]

        super().__init__("equalize", stage, transform, image, wanted)


class minmax(ItemBlock):
    """The least and greatest element of each vector. NaN is ignored.

    Input:
        Vectors of `vlen` elements of `dtype`: float32, int32, int16 or uint8.

    Outputs:
        min and max (`dtype`); argmin and argmax (int32), the first index into the whole vector.
        All-NaN gives NaN and -1.

    Args:
        cols: Makes each vector a matrix this wide.
        roi: (row, col, rows, cols), the part of it to search.
        outputs: The ports wanted, in order.
    """

    def __init__(
        self,
        vlen: int,
        dtype: DType = "float32",
        cols: int | None = None,
        roi: tuple[int, int, int, int] | None = None,
        outputs: Iterable[str] = ("min", "max"),
        *,
        device: DeviceSpec = None,
    ) -> None:
        stage = MinMax(vlen, dtype, cols, roi, device=device)
        ports = {"min": stage.dtype, "max": stage.dtype, "argmin": np.int32, "argmax": np.int32}
        names, wanted = _ports(outputs, ports)
        self.output_names = names

        def transform(items: Array, room: list[Array]) -> list[Array]:
            result = stage(items)
            return [getattr(result, name) for name in names]

        super().__init__("minmax", stage, transform, (stage.dtype, (stage.vlen,)), wanted)


class unpack(ItemBlock):
    """Packed integer samples to cf32, or 8-bit samples to sc16.

    Input:
        sc16 (/ 32768), sc8 (/ 128) or cu8 ((x - 127.5) / 127.5).

    Output:
        cf32; or sc16, unscaled: sc8 by sign extension, cu8 less 128.
    """

    def __init__(
        self, input_type: str, output_type: str = "cf32", *, device: DeviceSpec = None
    ) -> None:
        stage = Unpack(input_type, output_type, device=device)
        self._takes = input_type
        packed, unpacked = (signature_of(SAMPLE_TYPES[name]) for name in (input_type, output_type))
        super().__init__("unpack", stage, _into_room(stage), packed, [unpacked])


class pad(ItemBlock):
    """Zero-pads matrices, after the data.

    Input:
        Vectors that hold `shape_in` = (rows, cols), row by row.

    Output:
        Vectors that hold `shape_out`.

    Args:
        dtype: float32, complex64, float64 or complex128.
    """

    def __init__(
        self,
        shape_in: tuple[int, int],
        shape_out: tuple[int, int],
        dtype: DType = "complex64",
        *,
        device: DeviceSpec = None,
    ) -> None:
        stage = Pad(shape_in, shape_out, dtype, device=device)
        small, large = ((stage.dtype, (math.prod(s),)) for s in (stage.shape_in, stage.shape_out))

        def transform(items: Array, room: list[Array]) -> list[Array]:
            out = room[0].reshape(-1, *stage.shape_out)
            return [stage(items.reshape(-1, *stage.shape_in), out=out)]

        super().__init__("pad", stage, transform, small, [large])


class quantize(ItemBlock):
    """Floats to bytes, for `equalize` or a picture.

    Input:
        Vectors of `vlen` floats: levels in dB, or density.

    Output:
        Vectors of `vlen` bytes: 0 at `low` and for NaN, 255 at `high`.

    Args:
        scale: "linear", or "log" for density.
    """

    def __init__(
        self,
        vlen: int,
        low: float = -120.0,
        high: float = 0.0,
        scale: str = "linear",
        *,
        device: DeviceSpec = None,
    ) -> None:
        shape = (checks.whole("vlen", vlen, 1, 2**26),)
        stage = Quantize(low, high, scale, device=device)
        super().__init__(
            "quantize",
            stage,
            _into_room(stage),
            (np.float32, shape),
            [(np.uint8, shape)],
        )
        self._stage = stage

    def set_range(self, low: float, high: float) -> bool:
        return self._attempt(lambda: self._stage.set_range(low, high))
