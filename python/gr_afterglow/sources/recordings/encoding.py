"""How samples are stored, and how they become one of the types that a device takes."""

import re
from dataclasses import dataclass, field

import numpy as np

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.samples import SAMPLE_TYPES, Array, SampleType

# What recorders call the types, in suffixes and names, as SigMF's datatypes.
ALIASES = {
    **dict.fromkeys(("cf32", "fc32", "cfile", "complex", "complex64"), "cf32_le"),
    **dict.fromkeys(("sc16", "cs16", "ci16", "complex32s"), "ci16_le"),
    **dict.fromkeys(("sc8", "cs8", "ci8", "complex16s"), "ci8"),
    **dict.fromkeys(("cu8", "complex16u"), "cu8"),
    **dict.fromkeys(("cu16", "complex32u"), "cu16_le"),
    **dict.fromkeys(("cf64", "fc64"), "cf64_le"),
    **dict.fromkeys(("f32", "rf32"), "rf32_le"),
}
_DATATYPE = re.compile(r"([cr])(f32|f64|i32|i16|u32|u16|i8|u8)(?:_(le|be))?")


@dataclass(frozen=True)
class Encoding:
    is_complex: bool
    kind: str
    """f, i or u."""
    width: int
    """Bytes a component."""
    order: str = "<"
    zero: float | None = None
    """The stored value of zero, where that is not the middle of an unsigned range."""
    channels: int = 1
    channel: int = 0
    swap_iq: bool = False
    bits: int | None = field(default=None, repr=False)
    """Of signed integers whose full scale is less than their width allows."""

    @classmethod
    def named(cls, name: str) -> "Encoding":
        lowered = name.strip().lower()
        match = _DATATYPE.fullmatch(ALIASES.get(lowered, lowered))
        if not match:
            raise InputError(
                f"{name!r:.40} is not a sample type: use {', '.join(SAMPLE_TYPES)}, "
                "or a SigMF datatype such as ci16_be"
            )
        order = ">" if match[3] == "be" else "<"
        return cls(match[1] == "c", match[2][0], int(match[2][1:]) // 8, order)

    @classmethod
    def of_sound(cls, channels: int, kind: str, width: int, order: str = "<") -> "Encoding":
        """An even number of channels is pairs of I and Q."""
        paired, zero = channels % 2 == 0, 128.0 if kind == "u" else None
        return cls(paired, kind, width, order, zero, channels // (1 + paired))

    @property
    def datatype(self) -> str:
        """As SigMF would name it."""
        order = "" if self.width == 1 else "_le" if self.order == "<" else "_be"
        return f"{'c' if self.is_complex else 'r'}{self.kind}{8 * self.width}{order}"

    def __str__(self) -> str:
        ours = (name for name in SAMPLE_TYPES if ALIASES[name] == self.datatype)
        return next(ours, self.datatype)

    @property
    def frame_size(self) -> int:
        """Bytes from one sample of a channel to its next."""
        return self.width * (1 + self.is_complex) * self.channels

    @property
    def sample_type(self) -> SampleType:
        """The smallest type that holds these samples."""
        if not self.is_complex:
            return SAMPLE_TYPES["f32"]
        packed = {("i", 2): "sc16", ("i", 1): "sc8", ("u", 1): "sc8" if self.zero else "cu8"}
        return SAMPLE_TYPES[packed.get((self.kind, self.width), "cf32")]

    @property
    def is_native(self) -> bool:
        """Whether the stored bytes are already samples of `sample_type`."""
        kind = self.sample_type
        same = kind.size == self.frame_size and kind.dtype.kind.replace("c", "f") == self.kind
        plain = self.channels == 1 and not self.swap_iq
        return same and plain and (self.order == "<" or self.width == 1)

    def decode(self, raw: Array) -> Array:
        """Whole frames of bytes as samples, copied only if they must be."""
        kind = self.sample_type
        if self.is_native:
            return kind.view(raw)
        stored = raw.reshape(-1, self.channels, 1 + self.is_complex, self.width)[:, self.channel]
        if self.swap_iq:
            stored = stored[:, ::-1]
        if self.width == 3:  # A zero byte below makes it an int32.
            below = (1, 0) if self.order == "<" else (0, 1)
            stored = np.pad(stored, ((0, 0), (0, 0), below))
        width = stored.shape[2]
        parts = np.ascontiguousarray(stored).view(f"{self.order}{self.kind}{width}")[..., 0]
        if kind.shape:
            return np.ascontiguousarray(parts ^ 0x80 if self.zero else parts).astype(kind.dtype)
        if self.kind != "f":
            half = 2.0 ** ((self.bits or 8 * width) - 1)
            middle = (self.zero or half - 0.5) if self.kind == "u" else 0
            parts = (parts.astype(np.float64) - middle) / (middle or half)
        with np.errstate(over="ignore", invalid="ignore"):
            return kind.view(parts.astype(np.float32))
