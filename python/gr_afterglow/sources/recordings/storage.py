"""Where a recording's bytes are: a plain file, or a member of a compressed archive."""

import os
from typing import IO

import numpy as np

from gr_afterglow.core import native
from gr_afterglow.core.errors import InputError
from gr_afterglow.core.samples import Array

_WORTH_MAPPING = 2**16


class Storage:
    size: int
    stamp: tuple[int, int] = (0, 0)
    """The size of the file underneath, and when it last changed."""

    def read(self, offset: int, count: int, into: Array | None = None) -> Array:
        """Exactly `count` bytes: in `into` if that is given, else wherever is cheapest."""
        raise NotImplementedError


def stamp_of(file: IO[bytes]) -> tuple[int, int]:
    status = os.fstat(file.fileno())
    return status.st_size, status.st_mtime_ns


def _all_there(found: int, count: int) -> None:
    if found < count:
        raise InputError("it has become shorter since it was opened")


class FileStorage(Storage):
    """A file, or a stretch of one such as a member of a plain tar."""

    def __init__(self, file: IO[bytes], start: int = 0, size: int | None = None) -> None:
        self._file, self._start = file, start
        self.stamp = stamp_of(file)
        there = max(self.stamp[0] - start, 0)
        self.size = there if size is None else min(size, there)

    def read(self, offset: int, count: int, into: Array | None = None) -> Array:
        descriptor, at = self._file.fileno(), self._start + offset
        if into is None and count >= _WORTH_MAPPING:
            # Each block is a mapping of its own, so that memory stays flat through any file.
            _all_there(os.fstat(descriptor).st_size - at, count)
            return native.mapped(descriptor, at, count)
        target = np.empty(count, np.uint8) if into is None else into[:count]
        _all_there(native.read(descriptor, at, target), count)
        return target


class MemberStorage(Storage):
    """Decompresses as it reads, so going backwards is slow."""

    def __init__(self, member: IO[bytes], size: int) -> None:
        self._member, self.size = member, size

    def read(self, offset: int, count: int, into: Array | None = None) -> Array:
        try:
            self._member.seek(offset)
            raw = np.frombuffer(self._member.read(count), np.uint8)
        except Exception as error:  # Each decompressor has errors of its own.
            raise InputError(f"the archive is damaged: {error}") from error
        _all_there(len(raw), count)
        if into is not None:
            into[:count] = raw
        return raw if into is None else into[:count]
