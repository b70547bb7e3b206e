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
    if len(stored) == 2 and not item.is_complex and stored[0] == 2 != stored[1]:
        if extent[1] < size:
            raise InputError("it is cut short, and has all of I before any of Q")
        if request.override and request.override.frame_size != 2 * item.width:
            raise InputError(f"its I and Q lie apart, and cannot be read as {request.override}")
        storage, extent = _Interleaved(storage, *extent, item.width), (0, size)
        stored.reverse()
    return Layout(storage, request.encoding(_arranged(item, stored, shape)), [extent])


def _is_q_first(fields: tuple[str, ...], request: Request) -> bool:
    kinds = [_FIELDS.get(field.lower()) for field in fields]
    if kinds not in (["I", "Q"], ["Q", "I"]):
        request.warn(f"its fields {fields!s:.60} are taken for I and Q")
    return kinds == ["Q", "I"]


class _Interleaved(Storage):
    """All of I and then all of Q, as pairs."""

    def __init__(self, whole: Storage, start: int, size: int, width: int) -> None:
        self._whole, self._start, self._width = whole, start, width
        self.size, self.stamp = size, whole.stamp

    def fill(self, offset: int, target: Array) -> None:
        part = np.empty(len(target) // 2, np.uint8)
        for half in (0, 1):
            self._whole.fill(self._start + (half * self.size + offset) // 2, part)
            target.reshape(-1, 2, self._width)[:, half] = part.reshape(-1, self._width)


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


def _arranged(item: Encoding, stored: list[int], shape: tuple[int, ...]) -> Encoding:
    """`stored` is the shape in the order of the file, without lengths of 1."""
    if len(stored) == 2 and not item.is_complex and stored[1] == 2:
        return replace(item, is_complex=True)
    if len(stored) == 2 and item.is_complex and 0 < stored[1] <= _MOST_CHANNELS < stored[0]:
        return replace(item, channels=stored[1])
    raise NotSamples(
        f"it is an array of shape {shape!s:.60}, which is no run of samples; "
        "save a complex array (n,), or I and Q as (n, 2) or (2, n)"
    )
