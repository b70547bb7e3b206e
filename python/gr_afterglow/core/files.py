"""Output files that appear whole or not at all, and text files from anywhere."""

import csv
import io
import json
import os
import secrets
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import numpy as np

from .errors import InputError

PathLike = str | os.PathLike[str]

AROUND_THE_TEXT = "\ufeff\0\x1a"
"""What editors leave at the ends of a file: a second byte order mark, padding, DOS's end mark."""

_being_written: set[Path] = set()
_inputs: dict[object, set[tuple[int, int]]] = {}
"""For each caller of `protected`, its files' devices and inodes."""


def _identities(files: Iterable[PathLike | int]) -> set[tuple[int, int]]:
    """The same through any link. Only regular files can be replaced."""
    found = set()
    for file in files:
        with suppress(OSError, ValueError):
            if stat.S_ISREG((status := os.stat(file)).st_mode):
                found.add((status.st_dev, status.st_ino))
    return found


@contextmanager
def protected(files: Iterable[PathLike | int]) -> Iterator[None]:
    """Meanwhile, no output may replace these, which are paths or descriptors."""
    _inputs[key := object()] = _identities(files)
    try:
        yield
    finally:
        del _inputs[key]


def _refuse_an_input(path: PathLike) -> None:
    own = _identities([path])
    if any(own & inputs for inputs in list(_inputs.values())):
        raise InputError(f"cannot write {path}: it is also an input")


def remove_partial_files() -> None:
    """For a process that is about to end without unwinding."""
    for path in list(_being_written):
        path.unlink(missing_ok=True)


@contextmanager
def partial_file(path: Path) -> Iterator[Path]:
    """A hidden name beside `path`. Whatever still has that name afterwards is removed."""
    partial = path.with_name(f".{path.name[:40]}.{secrets.token_hex(4)}.partial")
    _being_written.add(partial)
    try:
        yield partial
    finally:
        _being_written.discard(partial)
        partial.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    return path.exists() and not path.is_file() and not path.is_dir()


def check_writable(path: PathLike) -> None:
    """Refuses an output path now, so that no work is done for nothing."""
    if _is_stream(Path(path)):
        return
    _refuse_an_input(path)
    target = Path(os.path.realpath(path))
    if target.is_dir() or os.fspath(path).endswith(os.sep):
        raise InputError(f"cannot write {path}: it is a folder")
    try:
        with partial_file(target) as probe:
            probe.touch()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


@contextmanager
def whole_file(path: PathLike) -> Iterator[IO[bytes]]:
    """Writes under a hidden name, and renames only if the block ends without an error."""
    _refuse_an_input(path)
    try:
        if _is_stream(Path(path)):  # Renaming onto /dev/null would replace it.
            with open(path, "wb") as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))
        with partial_file(target) as partial:
            with partial.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
    except OSError as error:
        if error.errno:  # A full disk's error names no file, and others the hidden one.
            error.filename = os.fspath(path)
        raise


def row_of(record: object, columns: Sequence[str]) -> list[object]:
    """Those of its attributes, with 0 and 1 for false and true."""
    values = (getattr(record, name) for name in columns)
    return [int(value) if isinstance(value, bool | np.bool_) else value for value in values]


def save_csv(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with whole_file(path) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        table = csv.writer(text, lineterminator="\n")
        table.writerow(header)
        table.writerows(rows)
        text.detach()


class GrowingCsv:
    """A table whose rows are written as they come. Each is whole or absent."""

    def __init__(self, path: PathLike, header: Sequence[str]) -> None:
        self.path, self._header = path, header
        self._is_stream = _is_stream(Path(path))
        self._target = Path(path if self._is_stream else os.path.realpath(path))
        self._file: IO[bytes] | None = None
        self._has_begun = False

    def prepare(self) -> None:
        """Writes the header, unless that would replace a file: one stays until `begin`."""
        if not self._target.is_file():
            self._create()

    def _create(self) -> IO[bytes]:
        if not self._is_stream:
            save_csv(self._target, self._header, [])
        self._file = self._target.open("ab", buffering=0)
        if self._is_stream:
            self._write(self._file, self._header)
        return self._file

    def begin(self) -> IO[bytes]:
        self._has_begun = True
        return self._file or self._create()

    def add(self, row: Sequence[object]) -> None:
        self._write(self.begin(), row)

    def _write(self, file: IO[bytes], row: Sequence[object]) -> None:
        csv.writer(text := io.StringIO(), lineterminator="\n").writerow(row)
        line, done = text.getvalue().encode(), 0
        try:
            while done < len(line):
                done += file.write(line[done:])
        except OSError:
            if done and not self._is_stream:  # A disk that fills up takes a part.
                file.truncate(file.tell() - done)
            raise

    def close(self) -> None:
        """A table that has never begun leaves no file."""
        if not self._file:
            return
        with self._file as file:
            self._file = None
            if self._is_stream:
                return
            if self._has_begun:
                os.fsync(file.fileno())
            else:
                self._target.unlink(missing_ok=True)


def decode_text(raw: bytes, errors: str) -> str:
    """UTF-8, 16 or 32. `errors` is Python's name for what becomes of any other byte."""
    return raw.decode(json.detect_encoding(raw), errors)
