"""Compressed bytes, read in flat memory and in a time that grows only with their length."""

import bz2
import lzma
import shutil
import tempfile
import threading
import zlib
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any

import numpy as np

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.samples import Array

from .kinds import HEAD_BYTES, kind_of
from .request import Request
from .storage import PART_BYTES, Storage, temporary_copy

COMPRESSIONS = ("gzip", "xz", "bzip2")
_PADDING = b"\0\r\n\x1a"
DEEPEST = 4
"""Of compressions in one another, and of archives."""
_RECENT_PARTS = 4
_MOST_WASTED_PASSES = 2


@contextmanager
def damage_in(what: str) -> Iterator[None]:
    """Each library has errors of its own for bytes that make no sense."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        # soundfile's whole text would name a descriptor.
        cause = (
            getattr(error, "error_string", str(error)).partition("\n")[0] or type(error).__name__
        )
        raise InputError(f"its {what} is damaged or cut short: {cause}") from error


def decompressed(parts: Iterator[bytes], compression: str) -> Iterator[bytes]:
    """Of each stream in turn, as soon as they can be had.

    Python's file objects will not do: at a second stream whose start is damaged, those of xz and
    bzip2 end without a word.
    """
    data = b""
    while data := data.lstrip(_PADDING) or next(filter(None, _unpadded(parts)), b""):
        with damage_in(f"{compression} data"):
            decompressor = _decompressor(compression)
            while True:
                if unpacked := decompressor.decompress(data, PART_BYTES):
                    yield unpacked
                if decompressor.eof:
                    break
                if len(unpacked) == PART_BYTES:
                    # zlib hands back the input that it had no room for.
                    data = getattr(decompressor, "unconsumed_tail", b"")
                elif not (data := next(parts, b"")):
                    raise EOFError("it ends too soon")
        data = decompressor.unused_data


def _unpadded(parts: Iterator[bytes]) -> Iterator[bytes]:
    return (part.lstrip(_PADDING) for part in parts)


def _decompressor(compression: str) -> Any:
    if compression == "gzip":
        return zlib.decompressobj(16 + zlib.MAX_WBITS)
    return lzma.LZMADecompressor() if compression == "xz" else bz2.BZ2Decompressor()


def _in_whole_parts(parts: Iterator[bytes]) -> Iterator[bytes]:
    held = bytearray()
    for part in parts:
        held += part
        while len(held) >= PART_BYTES:
            yield bytes(held[:PART_BYTES])
            del held[:PART_BYTES]
    yield bytes(held)


def unwrapped(storage: Storage, request: Request) -> Storage:
    """What is under any compression."""
    for _ in range(DEEPEST):
        kind = kind_of(storage.head(HEAD_BYTES))
        if kind not in COMPRESSIONS:
            return storage
        storage = Unpacked(partial(_from_the_start, storage, kind), storage.stamp, request)
    raise InputError("its compressions are nested too deep")


def _from_the_start(packed: Storage, compression: str) -> Iterator[bytes]:
    # Small parts, since what is left of one is copied at the end of each stream.
    return decompressed(packed.parts(2**16), compression)


class Unpacked(Storage):
    """Decompresses as it reads. `start` gives the bytes, from the first.

    One pass finds the size and tests the checksum, before any sample is used. Going back means
    starting again, so once that has wasted a few passes, a temporary copy takes over.
    """

    def __init__(
        self, start: Callable[[], Iterator[bytes]], stamp: tuple[int, int], request: Request
    ) -> None:
        self._start, self.stamp, self._request = start, stamp, request
        self._parts, self._next = _in_whole_parts(start()), 0
        self._ends = {0: self._take()}
        """Headers and trailers are in these."""
        self._recent: OrderedDict[int, bytes] = OrderedDict()
        self._wasted, self._may_copy = 0, True
        self._copy: Storage | None = None
        self._lock = threading.Lock()

    def _take(self) -> bytes:
        self._next += 1
        return next(self._parts, b"")

    def head(self, most: int) -> bytes:
        return self._ends[0][:most]

    @cached_property
    def size(self) -> int:  # type: ignore[override]
        size, last = len(self._ends[0]), dict[int, bytes]()
        while part := self._take():
            size += len(part)
            last[self._next - 1] = part
            last.pop(self._next - 3, None)
        self._ends |= last
        return size

    def fill(self, offset: int, target: Array) -> None:
        with self._lock:
            if self._may_copy and self._wasted > _MOST_WASTED_PASSES * self.size:
                self._make_copy()
            if self._copy:
                return self._copy.fill(offset, target)
            while len(target):
                number, skip = divmod(offset, PART_BYTES)
                part = np.frombuffer(self._part(number), np.uint8)[skip : skip + len(target)]
                if not len(part):
                    raise InputError("it has changed since it was opened")
                target[: len(part)] = part
                offset, target = offset + len(part), target[len(part) :]

    def _part(self, number: int) -> bytes:
        if part := self._ends.get(number) or self._recent.get(number):
            return part
        if number < self._next:
            self._parts, self._next = _in_whole_parts(self._start()), 0
        self._wasted += (number - self._next) * PART_BYTES
        while self._next <= number:
            taken = self._next
            self._recent.pop(taken, None)  # So that it counts as the newest.
            self._recent[taken] = self._take()
            if len(self._recent) > _RECENT_PARTS:
                self._recent.popitem(last=False)
        return self._recent[number]

    def _make_copy(self) -> None:
        self._may_copy, folder, mib = False, tempfile.gettempdir(), self.size >> 20
        cause = "it is compressed, and is being read out of order"
        if shutil.disk_usage(folder).free < 2 * self.size:
            self._request.warn(
                f"{cause}, which is slow: {folder} (TMPDIR) lacks room for {mib} MiB"
            )
        else:
            self._request.warn(f"{cause}; keeping {mib} MiB unpacked in {folder} for now")
            self._copy = temporary_copy(self._start(), self._request.files)
