"""WAV files as SDR programs write them, finished or not."""

import re
import struct
from datetime import datetime, timezone
from typing import IO

from gr_afterglow.core.errors import InputError

from .encoding import Encoding
from .recording import Capture, Layout, warn
from .storage import FileStorage

_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_UNKNOWN_SIZE = 0xFFFFFFFF
_MOST_CHUNKS = 2**22
_CHUNK_ID = re.compile(rb"[A-Za-z0-9_][A-Za-z0-9_ ]{3}")
_COMMON_IDS = {b"fmt ", b"data", b"kiwi", b"auxi", b"LIST", b"fact", b"JUNK", b"id3 ", b"PEAK"}


def is_wav(head: bytes) -> bool:
    return head[:4] in (b"RIFF", b"RIFX", b"RF64", b"BW64") and head[8:12] == b"WAVE"


class _Chunks:
    def __init__(self, file: IO[bytes], size: int, name: str) -> None:
        self._file, self._size, self._name = file, size, name
        self.order = ">" if self._bytes(0, 4) == b"RIFX" else "<"
        self._declared_end = 8 + self._header(0)[1]
        self.bodies: dict[bytes, bytes] = {}
        self.data: list[tuple[int, int]] = []

    def _bytes(self, at: int, count: int) -> bytes:
        self._file.seek(min(at, self._size))
        return self._file.read(count)

    def _header(self, at: int) -> tuple[bytes, int]:
        raw = self._bytes(at, 8).ljust(8, b"\0")
        return raw[:4], struct.unpack(self.order + "I", raw[4:])[0]

    def _next(self, end: int, odd: bool, look_ahead: bool = True) -> int | None:
        """Where the chunk after `end` begins, or the file's size; None if samples or junk follow.

        Some writers leave out the byte that pads an odd size.
        """
        for at in (end + 1, end) if odd else (end,):
            name, size = self._header(at)
            if 0 <= self._size - at <= (not look_ahead) or name in _COMMON_IDS:
                return at
            # Samples can look like a name, but hardly like a chain of two chunks.
            fits = _CHUNK_ID.fullmatch(name) and at + 8 + size <= self._size
            if fits and (not look_ahead or self._next(at + 8 + size, size % 2 == 1, False)):
                return at
        return None

    def walk(self) -> None:
        at: int | None = 12
        for _ in range(_MOST_CHUNKS):
            if at is None or at + 8 > self._size:
                return
            name, size = self._header(at)
            body = at + 8
            if name == b"data":
                size = self._data_size(body, size)
                self.data.append((body, size))
            elif name in (b"fmt ", b"auxi", b"ds64"):
                self.bodies.setdefault(name, self._bytes(body, min(size, 2**16)))
            at = self._next(body + size, size % 2 == 1, look_ahead=bool(self.data))
        raise InputError(f"it has over {_MOST_CHUNKS} chunks")

    def _data_size(self, body: int, size: int) -> int:
        rest, sizes = self._size - body, self.bodies.get(b"ds64", b"")
        if size == _UNKNOWN_SIZE and len(sizes) >= 16:
            riff, size = struct.unpack("<QQ", sizes[:16])
            self._declared_end = 8 + riff
        if size <= rest:
            if self._next(body + size, size % 2 == 1):
                return size
            wrapped = size + (rest - size) // 2**32 * 2**32
            if wrapped > size and self._next(body + wrapped, size % 2 == 1):
                warn(self._name, "its size has wrapped past 4 GiB; reading to the end")
                return wrapped
            after = self._bytes(body + size + size % 2, 3)
            finished = 0 <= self._size - self._declared_end <= 1 or after in (b"TAG", b"ID3")
            if size and (finished or rest - size < 8 or self.data):
                return size
        warn(self._name, "its header was never finalised, or it was cut short; reading to the end")
        return rest


def open_wav(file: IO[bytes], name: str, override: Encoding | None) -> Layout:
    storage = FileStorage(file)
    chunks = _Chunks(file, storage.size, name)
    chunks.walk()
    form = chunks.bodies.get(b"fmt ", b"")
    if len(form) < 16 or not chunks.data:
        raise InputError(f"the WAV file has no {'fmt' if len(form) < 16 else 'data'} chunk")
    tag, channels, rate, _, block, bits = struct.unpack(chunks.order + "HHIIHH", form[:16])
    if tag == _EXTENSIBLE and len(form) >= 26:
        tag = struct.unpack(chunks.order + "H", form[24:26])[0]
    encoding = override or _encoding(tag, channels, block, bits, chunks.order)
    capture = _auxi(chunks.bodies.get(b"auxi", b""))
    return Layout(storage, encoding, chunks.data, float(rate) or None, [capture])


def _encoding(tag: int, channels: int, block: int, bits: int, order: str) -> Encoding:
    width = -(-bits // 8)
    if channels and block % channels == 0 and width < block // channels <= 4:
        width = block // channels  # Such as 24 bits at the top of 32.
    if not channels or width not in {_PCM: (1, 2, 3, 4), _FLOAT: (4, 8)}.get(tag, ()):
        raise InputError(
            f"WAV format {tag} with {channels} channels of {bits} bits is not plain PCM or float"
        )
    paired = channels % 2 == 0
    kind = "f" if tag == _FLOAT else "u" if width == 1 else "i"
    zero = 128.0 if kind == "u" else None
    return Encoding(paired, kind, width, order, zero, channels // (1 + paired))


def _auxi(body: bytes) -> Capture:
    """SpectraVue's fields, which most programs follow, or SDR Console's XML."""
    text = body.replace(b"\0", b"")
    if b"<?xml" in text[:16]:
        found = re.search(rb'RadioCenterFreq="(\d{1,15})"', text)
        return Capture(0, float(found[1]) if found else None)
    if len(body) < 36:
        return Capture(0)
    year, month, _, day, hour, minute, second, millisecond = struct.unpack("<8H", body[:16])
    try:
        began = datetime(year, month, day, hour, minute, second, tzinfo=timezone.utc).timestamp()
    except ValueError:
        began = 0
    center = struct.unpack("<I", body[32:36])[0]
    return Capture(
        0, float(center) or None, began + millisecond / 1000 if 0 < began < 1e11 else None
    )
