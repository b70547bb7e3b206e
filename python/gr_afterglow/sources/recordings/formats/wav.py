"""WAV files as SDR programs write them, finished or not."""

import re
import struct
from dataclasses import replace
from datetime import datetime, timezone

from gr_afterglow.core.errors import InputError

from ..encoding import Encoding
from ..recording import Capture, Layout
from ..request import Request, as_date
from ..storage import Storage

_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_UNKNOWN_SIZE = 0xFFFFFFFF
_MOST_CHUNKS = 2**22
CHUNK_ID = re.compile(rb"[A-Za-z0-9_][A-Za-z0-9_ ]{3}")
COMMON_IDS = {b"fmt ", b"data", b"kiwi", b"auxi", b"LIST", b"fact", b"JUNK", b"id3 ", b"PEAK"}
DESCRIBING = (b"fmt ", b"auxi", b"rcvr", b"ds64")
LONGEST_BODY = 2**16
# More than this after a data chunk, and in no chunk, is taken for samples.
MOST_JUNK = 1024
TAGS = (b"TAG", b"ID3")
STRAY_BYTES = "a data chunk ends within a sample, which is left out"
JOINED = "another WAV file is joined on to it, and is left out"
STOPS_SHORT = "its data size stops short of its samples; reading on"


class _Chunks:
    def __init__(self, storage: Storage, request: Request) -> None:
        self._file, self._size, self._warn = storage.as_file(), storage.size, request.warn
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
            if 0 <= self._size - at <= (not look_ahead) or name in COMMON_IDS or name == b"RIFF":
                return at
            # Samples can look like a name, but hardly like a chain of two chunks.
            fits = CHUNK_ID.fullmatch(name) and at + 8 + size <= self._size
            if fits and (not look_ahead or self._next(at + 8 + size, size % 2 == 1, False)):
                return at
        return None

    def walk(self) -> None:
        at = 12
        for _ in range(_MOST_CHUNKS):
            if at + 8 > self._size:
                return
            name, size = self._header(at)
            body = at + 8
            if name == b"data":
                size = self._data_size(body, size)
                self.data.append((body, size))
            elif name in DESCRIBING:
                self.bodies.setdefault(name, self._bytes(body, min(size, LONGEST_BODY)))
            elif name == b"RIFF":
                self._warn(JOINED)
                return
            following = self._next(body + size, size % 2 == 1, look_ahead=bool(self.data))
            if following is None:
                return self._report_rest(body + size + size % 2)
            at = following
        raise InputError(f"it has over {_MOST_CHUNKS} chunks")

    def _is_tag(self, at: int) -> bool:
        """Music players add these to any file."""
        return self._bytes(at, 3) in TAGS

    def _report_rest(self, at: int) -> None:
        if self.data and self._size - at >= 8 and not self._is_tag(at):
            self._warn(f"its last {self._size - at} bytes are in no chunk, and are left out")

    def _last_chunks(self, earliest: int) -> int:
        """Where the chunks that end the file begin, or else its size."""
        start = max(earliest, self._size - LONGEST_BODY)
        for found in re.finditer(b"|".join(COMMON_IDS), self._bytes(start, LONGEST_BODY)):
            at = start + found.start()
            size = self._header(at)[1]
            if at + 8 + size <= self._size and self._next(at + 8 + size, size % 2 == 1):
                return at
        return self._size

    def _data_size(self, body: int, size: int) -> int:
        rest = self._size - body
        if sizes := long_sizes(self.bodies, size):
            self._declared_end, size = sizes
        if size <= rest:
            if self._next(body + size, size % 2 == 1):
                return size
            wrapped = size + (rest - size) // 2**32 * 2**32
            if wrapped > size and self._next(body + wrapped, size % 2 == 1):
                self._warn("its size has wrapped past 4 GiB; reading to the end")
                return wrapped
            if size and (self._is_tag(body + size + size % 2) or rest - size < 8 or self.data):
                return size
            if 0 <= self._size - self._declared_end <= 1:
                if size and rest - size <= MOST_JUNK:
                    return size
                self._warn(STOPS_SHORT)
                return self._last_chunks(body + size) - body
        self._warn("its header was never finalised, or it was cut short; reading to the end")
        return rest


def long_sizes(bodies: dict[bytes, bytes], data_size: int) -> tuple[int, int] | None:
    """Where the file ends and the size of its data, if RF64's ds64 chunk gives them."""
    sizes = bodies.get(b"ds64", b"")
    if data_size != _UNKNOWN_SIZE or len(sizes) < 16:
        return None
    riff, data = struct.unpack("<QQ", sizes[:16])
    return 8 + riff, data


def read(storage: Storage, request: Request) -> Layout:
    chunks = _Chunks(storage, request)
    chunks.walk()
    layout = described(Layout(storage, extents=chunks.data), chunks.bodies, chunks.order, request)
    if not chunks.data:
        raise InputError("the WAV file has no data chunk")
    assert layout.encoding
    frame = layout.encoding.frame_size
    if any(size % frame for _, size in chunks.data[:-1]):
        request.warn(STRAY_BYTES)
        layout.extents[:-1] = [(at, size - size % frame) for at, size in chunks.data[:-1]]
    return layout


def described(layout: Layout, bodies: dict[bytes, bytes], order: str, request: Request) -> Layout:
    form = bodies.get(b"fmt ", b"")
    if len(form) < 16:
        raise InputError("the WAV file has no fmt chunk")
    tag, channels, rate, _, block, bits = struct.unpack(order + "HHIIHH", form[:16])
    if tag == _EXTENSIBLE and len(form) >= 26:
        tag = struct.unpack(order + "H", form[24:26])[0]
    header = _encoding(tag, channels, block, bits, order)
    encoding = request.encoding(header) if header else request.override
    if encoding is None:
        raise InputError(
            f"WAV format {tag} with {channels} channels of {bits} bits is not plain PCM or float"
        )
    auxi, perseus = _auxi(bodies.get(b"auxi", b"")), _rcvr(bodies.get(b"rcvr", b""))
    return replace(
        layout,
        encoding=request.override or encoding,
        samp_rate=float(rate) or None,
        captures=[perseus if auxi == Capture(0) else auxi],
        is_stereo=encoding.is_complex,
        center_wraps=True,
    )


def _encoding(tag: int, channels: int, block: int, bits: int, order: str) -> Encoding | None:
    width = -(-bits // 8)
    if channels and block % channels == 0 and width < block // channels <= 4:
        width = block // channels  # Such as 24 bits at the top of 32.
    if not channels or width not in {_PCM: (1, 2, 3, 4), _FLOAT: (4, 8)}.get(tag, ()):
        return None
    kind = "f" if tag == _FLOAT else "u" if width == 1 else "i"
    return Encoding.of_sound(channels, kind, width, order)


def _rcvr(body: bytes) -> Capture:
    """Perseus' centre, an index of its rate, and the time."""
    center, _, began = struct.unpack("<3I", body[:12].ljust(12, b"\0"))
    return Capture(0, float(center) or None, as_date(began))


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
