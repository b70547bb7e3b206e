"""Bytes that can be read in any order: a file, or a part of one."""

import io
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import IO, Any

import numpy as np

from gr_afterglow.core import native
from gr_afterglow.core.errors import InputError
from gr_afterglow.core.samples import Array

PART_BYTES = 2**20
_WORTH_MAPPING = 2**16
_SHORTER = "it has become shorter since it was opened"


class Storage:
    size: int
    stamp: tuple[int, int] = (0, 0)
    """The size of the file underneath, and when it last changed."""

    def fill(self, offset: int, target: Array) -> None:
        """Fills an array of bytes, all of which lie within `size`."""
        raise NotImplementedError

    def lend(self, offset: int, count: int) -> Array | None:
        """Those bytes with no copy, if that can be done. Call `check_lent` after using them."""
        return None

    def check_lent(self) -> None:
        """Raises if the bytes that were lent last have not all been the file's."""

    def bytes_at(self, offset: int, most: int) -> bytes:
        """Fewer at the end."""
        target = np.empty(max(min(most, self.size - offset), 0), np.uint8)
        if len(target):
            self.fill(offset, target)
        return target.tobytes()

    def head(self, most: int) -> bytes:
        return self.bytes_at(0, most)

    def parts(self, size: int = PART_BYTES) -> Iterator[bytes]:
        return (self.bytes_at(at, size) for at in range(0, self.size, size))

    def as_file(self) -> IO[bytes]:
        """With a position of its own, for libraries."""
        return io.BufferedReader(_Cursor(self))


class _Cursor(io.RawIOBase):
    def __init__(self, storage: Storage) -> None:
        self._storage, self._at = storage, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        at = offset + (0, self._at, self._storage.size)[whence]
        if at < 0:
            raise OSError("a position before the start")
        self._at = at
        return at

    def readinto(self, buffer: Any) -> int:
        count = max(min(len(buffer), self._storage.size - self._at), 0)
        if count:
            self._storage.fill(self._at, np.frombuffer(buffer, np.uint8, count))
        self._at += count
        return count


class FileStorage(Storage):
    def __init__(self, file: IO[bytes]) -> None:
        self.file, status = file, os.fstat(file.fileno())
        self.size, self.stamp = status.st_size, (status.st_size, status.st_mtime_ns)
        self._lent: Any = None

    def _check_size(self) -> None:
        """Even where the bytes asked for are there: a recorder may have started again."""
        if os.fstat(self.file.fileno()).st_size < self.size:
            raise InputError(_SHORTER)

    def fill(self, offset: int, target: Array) -> None:
        if native.read(self.file.fileno(), offset, target) < len(target):
            raise InputError(_SHORTER)
        self._check_size()

    def lend(self, offset: int, count: int) -> Array | None:
        # Each block is a mapping of its own, so that memory stays flat through any file.
        worth = count >= _WORTH_MAPPING
        self._lent = native.mapped(self.file.fileno(), offset, count) if worth else None
        return np.frombuffer(self._lent, np.uint8) if self._lent else None

    def check_lent(self) -> None:
        lent, self._lent = self._lent, None
        self._check_size()
        if lent and lent.is_lost:
            raise InputError("a part of it vanished while it was read")


class Slice(Storage):
    """Such as a member of a tar archive."""

    def __init__(self, whole: Storage, start: int, size: int) -> None:
        self._whole, self._start, self.stamp = whole, start, whole.stamp
        self.size = max(min(size, whole.size - start), 0)

    def fill(self, offset: int, target: Array) -> None:
        self._whole.fill(self._start + offset, target)

    def lend(self, offset: int, count: int) -> Array | None:
        return self._whole.lend(self._start + offset, count)

    def check_lent(self) -> None:
        self._whole.check_lent()


def temporary_copy(parts: Iterable[bytes], files: ExitStack) -> FileStorage:
    """In a file with no name, which goes when it is closed or the process ends."""
    try:
        # Closing a buffered file on a full disk would raise a second time.
        file = files.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
        for part in parts:
            while part:
                part = part[file.write(part) :]
    except OSError as error:
        folder = tempfile.gettempdir()
        raise InputError(f"cannot keep a copy in {folder} (TMPDIR): {error.strerror}") from error
    return FileStorage(file)
