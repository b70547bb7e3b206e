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


def save_csv(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with whole_file(path) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        table = csv.writer(text, lineterminator="\n")
        table.writerow(header)
        table.writerows(rows)
        text.detach()


def decode_text(raw: bytes, errors: str) -> str:
    """UTF-8, 16 or 32. `errors` is Python's name for what becomes of any other byte."""
    return raw.decode(json.detect_encoding(raw), errors)
