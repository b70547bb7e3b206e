"""numpy's .npy files."""

import math
import warnings
from dataclasses import replace
from io import BytesIO
from typing import Any

import numpy as np
from numpy.lib import format as npy

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.samples import Array

from ..compressed import damage_in
from ..encoding import Encoding
from ..recording import Layout
from ..request import NotSamples, Request
from ..storage import Storage

_FIELDS = dict.fromkeys(("i", "re", "real", "f0"), "I") | dict.fromkeys(
    ("q", "im", "imag", "f1"), "Q"
)
_MOST_CHANNELS = 16
_LARGEST_HEADER = 2**16


def read(storage: Storage, request: Request) -> Layout:
    file = BytesIO(storage.head(_LARGEST_HEADER))
    # The header is Python's syntax, which warns of slips in it.
    with damage_in("npy header"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if npy.read_magic(file) == (1, 0):
            shape, is_fortran, dtype = npy.read_array_header_1_0(file)
        else:
            shape, is_fortran, dtype = npy.read_array_header_2_0(file)
    if any(length < 0 for length in shape):
        raise InputError(f"its npy header is damaged: the shape is {shape}")
    stored = [length for length in (shape[::-1] if is_fortran else shape) if length != 1]
    item, size = _of_one_item(dtype), math.prod(shape) * dtype.itemsize
    extent = request.extent(file.tell(), size, storage.size)
    if dtype.names:
        item = replace(item, swap_iq=_is_q_first(dtype.names, request))
    if len(stored) < 2:
        return Layout(storage, request.paired_if_named(item), [extent])
    is_planar = _arranged(item, stored) is None
    encoding = _arranged(item, stored[::-1] if is_planar else stored)
    if encoding is None:
        raise NotSamples(
            f"it is an array of shape {shape!s:.60}, which is no run of samples; "
            "save a complex array (n,), or I and Q as (n, 2) or (2, n)"
        )
    if not is_planar:
        return Layout(storage, request.encoding(encoding), [extent])
    if extent[1] < size:
        raise InputError("it is cut short, and its rows lie one after another")
    if request.encoding(encoding) is not encoding:
        raise InputError(f"its rows lie apart, and cannot be read as {request.override}")
    interleaved = _Interleaved(storage, extent, stored[0], dtype.itemsize)
    return Layout(interleaved, encoding, [(0, size)])


def _is_q_first(fields: tuple[str, ...], request: Request) -> bool:
    kinds = [_FIELDS.get(field.lower()) for field in fields]
    if kinds not in (["I", "Q"], ["Q", "I"]):
        request.warn(f"its fields {fields!s:.60} are taken for I and Q")
    return kinds == ["Q", "I"]


class _Interleaved(Storage):
    """Rows that lie one after another, such as all of I and then all of Q, item by item."""

    def __init__(self, whole: Storage, extent: tuple[int, int], rows: int, width: int) -> None:
        self._whole, self._rows, self._width = whole, rows, width
        (self._start, self.size), self.stamp = extent, whole.stamp

    def fill(self, offset: int, target: Array) -> None:
        part = np.empty(len(target) // self._rows, np.uint8)
        for row in range(self._rows):
            self._whole.fill(self._start + (row * self.size + offset) // self._rows, part)
            target.reshape(-1, self._rows, self._width)[:, row] = part.reshape(-1, self._width)


def _of_one_item(dtype: "np.dtype[Any]") -> Encoding:
    part, is_complex = dtype, dtype.kind == "c"
    # Complex integers are usually kept as a record of two fields.
    if dtype.names and len(dtype.names) == 2 and dtype[0] == dtype[1] and dtype[0].kind != "c":
        part, is_complex = dtype[0], True
    width = dtype.itemsize // (1 + is_complex)
    kind = part.kind.replace("c", "f")
    is_packed = part.kind == "c" or part.itemsize == width
    if not is_packed or width not in {"f": (2, 4, 8), "i": (1, 2, 4), "u": (1, 2, 4)}.get(kind, ()):
        raise NotSamples(
            f"it is an array of {dtype!s:.60}; samples are floats, or integers of up to 32 bits"
        )
    return Encoding(is_complex, kind, width, ">" if part.str[0] == ">" else "<")


def _arranged(item: Encoding, stored: list[int]) -> Encoding | None:
    """`stored` is the shape in the order of the file, without lengths of 1."""
    if len(stored) == 2 and not item.is_complex and stored[1] == 2:
        return replace(item, is_complex=True)
    if len(stored) == 2 and item.is_complex and 0 < stored[1] <= _MOST_CHANNELS < stored[0]:
        return replace(item, channels=stored[1])
    return None
