"""WAV from a pipe, where nothing that comes after the samples can be known before them."""

import struct
from collections import deque
from collections.abc import Iterator

from gr_afterglow.core.errors import InputError

from ..pipe import Pipe
from ..recording import Layout
from ..request import Request
from . import wav

# Programs that write to a pipe give a size of 0, or one about this large, or twice it.
_ENDLESS = 0x7FFF0000


def read(pipe: Pipe, request: Request) -> Layout:
    chunks = _Chunks(pipe, request)
    size = chunks.next_data()
    if size is None:
        raise InputError("the WAV stream has no data chunk")
    samples = Pipe.of_parts(chunks.samples(size), request.files)
    return wav.described(Layout(samples), chunks.bodies, chunks.order, request)


class _Chunks:
    def __init__(self, pipe: Pipe, request: Request) -> None:
        self._pipe, self._warn = pipe, request.warn
        self.order = ">" if pipe.peek(12).startswith(b"RIFX") else "<"
        self._declared_end = 8 + self._header()[1]
        self.bodies: dict[bytes, bytes] = {}
        self._has_samples = False
        pipe.take(12)

    def _header(self) -> tuple[bytes, int]:
        raw = self._pipe.peek(8)
        return (raw[:4], struct.unpack(self.order + "I", raw[4:])[0]) if len(raw) == 8 else (b"", 0)

    def _is_chunk(self, name: bytes, size: int) -> bool:
        """Samples can look like a name, but hardly with a size behind it that fits."""
        is_known = self._declared_end < _ENDLESS or b"ds64" in self.bodies
        room = self._declared_end - self._pipe.taken if is_known else 0
        fits = not self._has_samples or 0 < size < max(room, wav.LONGEST_BODY)
        return name in wav.COMMON_IDS or (bool(wav.CHUNK_ID.fullmatch(name)) and fits)

    def _body(self, size: int) -> Iterator[bytes]:
        end = self._pipe.taken + size
        while part := self._pipe.take(min(end - self._pipe.taken, wav.LONGEST_BODY)):
            yield part

    def _skip_padding(self, size: int) -> None:
        if size % 2 and self._pipe.peek(1) == b"\0":  # Some writers leave it out.
            self._pipe.take(1)

    def next_data(self) -> int | None:
        """Goes to the next data chunk's samples, and gives their size; 0 if that is unknown."""
        while True:
            name, size = self._header()
            if name == b"RIFF" or not self._is_chunk(name, size):
                return None
            self._pipe.take(8)
            if name == b"data":
                return self._data_size(size)
            if name in wav.DESCRIBING:
                self.bodies.setdefault(name, self._pipe.peek(min(size, wav.LONGEST_BODY)))
            deque(self._body(size), maxlen=0)
            self._skip_padding(size)

    def _data_size(self, size: int) -> int:
        sizes = self.bodies.get(b"ds64", b"")
        if size == wav.UNKNOWN_SIZE and len(sizes) >= 16:
            riff, size = struct.unpack("<QQ", sizes[:16])
            self._declared_end = 8 + riff
            return int(size)
        # A real file can be that large too, and then its RIFF size shows the chunks that follow.
        has_more = self._pipe.taken + size + 8 < self._declared_end
        return size if size < _ENDLESS or has_more else 0

    def samples(self, first_size: int) -> Iterator[bytes]:
        self._has_samples, size = True, first_size
        while True:
            end = self._pipe.taken + size
            yield from self._body(size)
            if missing := end - self._pipe.taken:
                self._warn(f"it is cut short: {missing} bytes of its samples are missing")
            self._skip_padding(size)
            if (following := self.next_data()) is None:
                break
            size = following
        name = self._header()[0]
        if name == b"RIFF":
            self._warn(wav.JOINED)
        elif name and name[:3] not in wav.TAGS:
            if size:
                self._warn(wav.STOPS_SHORT)
            yield from self._pipe.parts()
