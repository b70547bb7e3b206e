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
    layout = wav.described(Layout(samples), chunks.bodies, chunks.order, request)
    assert layout.encoding
    chunks.frame_size = layout.encoding.frame_size  # No sample is read before this returns.
    return layout


class _Chunks:
    def __init__(self, pipe: Pipe, request: Request) -> None:
        self._pipe, self._warn = pipe, request.warn
        self.order = ">" if pipe.peek(12).startswith(b"RIFX") else "<"
        self._declared_end = 8 + self._header()[1]
        self.bodies: dict[bytes, bytes] = {}
        self.frame_size = 1
        self._has_samples = False
        pipe.take(12)

    def _header(self) -> tuple[bytes, int]:
        raw = self._pipe.peek(8)
        return (raw[:4], struct.unpack(self.order + "I", raw[4:])[0]) if len(raw) == 8 else (b"", 0)

    def _is_chunk(self, name: bytes, size: int) -> bool:
        """Samples can look like a name, but hardly with a size behind it that fits."""
        is_known = self._declared_end < _ENDLESS or b"ds64" in self.bodies
        room = self._declared_end - self._pipe.taken if is_known else 0
        fits = not self._has_samples or size < room or 0 < size < wav.LONGEST_BODY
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
            if name in (b"auxi", b"rcvr") and self._has_samples:
                self._warn("its centre and time come after its samples, too late for a pipe")
            elif name in wav.DESCRIBING:
                self.bodies.setdefault(name, self._pipe.peek(min(size, wav.LONGEST_BODY)))
            deque(self._body(size), maxlen=0)
            self._skip_padding(size)

    def _data_size(self, size: int) -> int:
        if sizes := wav.long_sizes(self.bodies, size):
            self._declared_end, size = sizes
            return size
        # A real file can be that large too, and then its RIFF size shows the chunks that follow.
        has_more = self._pipe.taken + size + 8 < self._declared_end
        return size if size < _ENDLESS or has_more else 0

    def samples(self, first_size: int) -> Iterator[bytes]:
        self._has_samples, size, has_several = True, first_size, False
        while True:
            end = self._pipe.taken + size
            yield from self._body(size - size % self.frame_size)
            stray = b"".join(self._body(size % self.frame_size))
            if missing := end - self._pipe.taken:
                self._warn(f"it is cut short: {missing} bytes of its samples are missing")
            self._skip_padding(size)
            if (following := self.next_data()) is None:
                break
            if stray:
                self._warn(wav.STRAY_BYTES)
            size, has_several = following, True
        if stray:
            yield stray
        if self._samples_follow(size, has_several):
            yield from self._pipe.parts()

    def _samples_follow(self, last_size: int, has_several: bool) -> bool:
        """After the last chunk. The rules are those for a file, as far as they can be known."""
        name = self._header()[0]
        if not name or name[:3] in wav.TAGS:
            return False
        if name == b"RIFF":
            self._warn(wav.JOINED)
            return False
        if last_size and (
            has_several or 0 < self._declared_end - self._pipe.taken <= wav.MOST_JUNK
        ):
            self._warn("its last bytes are in no chunk, and are left out")
            return False
        if last_size:
            self._warn(wav.STOPS_SHORT)
        return True
