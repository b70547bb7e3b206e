"""The packed sample types."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from . import versions
from .errors import InputError

versions.require("numpy", np.__version__)

Array = npt.NDArray[Any]
DType = npt.DTypeLike


@dataclass(frozen=True)
class SampleType:
    """A sample's value is (stored - zero) / full_scale."""

    name: str
    dtype: "np.dtype[Any]"  # Quoted: before numpy 1.22 it takes no subscript at run time.
    shape: tuple[int, ...]
    full_scale: float = 1.0
    zero: float = 0.0

    @property
    def size(self) -> int:
        """Bytes a sample."""
        return self.dtype.itemsize * math.prod(self.shape)

    def empty(self, count: int) -> Array:
        return np.empty((count, *self.shape), self.dtype)

    def view(self, raw: Array) -> Array:
        """Contiguous memory as samples."""
        return raw.reshape(-1).view(self.dtype).reshape(-1, *self.shape)

    def to_complex(self, samples: Array, dtype: type = np.complex64) -> Array:
        """On the host, for the few places where there is no device."""
        if not self.shape:
            return samples.astype(dtype)
        parts = (samples.astype(np.finfo(dtype).dtype) - self.zero) / self.full_scale
        return np.asarray(parts.view(dtype)[:, 0])

    def accept(self, samples: npt.ArrayLike) -> Array:
        """The samples as a contiguous array of this type, copied only if they must be."""
        given = np.asarray(samples)
        if given.size == 0:
            return self.empty(0)
        kind, pairs = given.dtype.kind, given.ndim == 2 and given.shape[1] == 2
        if self.shape:
            fits = given.shape[1:] == self.shape and given.dtype.newbyteorder("=") == self.dtype
            wanted = f"an (n, {self.shape[0]}) array of {self.dtype}"
        else:
            if self.name == "cf32" and kind == "f" and pairs:
                return self.view(np.ascontiguousarray(given, np.float32))
            fits = given.ndim == 1 and kind == self.dtype.kind
            wanted = f"a 1-D {'complex' if self.name == 'cf32' else 'float'} array"
        if not fits:
            raise InputError(
                f"input_type {self.name} takes {wanted}, not {given.dtype} of shape {given.shape}"
            )
        with np.errstate(over="ignore"):  # Too large for float32 is Inf: a bad spectrum.
            return np.ascontiguousarray(given, self.dtype)


SAMPLE_TYPES = {
    kind.name: kind
    for kind in (
        SampleType("cf32", np.dtype(np.complex64), ()),
        SampleType("sc16", np.dtype(np.int16), (2,), 32768.0),
        SampleType("sc8", np.dtype(np.int8), (2,), 128.0),
        SampleType("cu8", np.dtype(np.uint8), (2,), 127.5, 127.5),
        SampleType("f32", np.dtype(np.float32), ()),
    )
}
