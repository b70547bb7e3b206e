"""Where a recording's files lie side by side: a folder on the disk, or an archive."""

import os
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Protocol

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.units import printable

from .compressed import Unpacked, damage_in, unwrapped
from .kinds import HEAD_BYTES, kind_of
from .request import Request
from .storage import PART_BYTES, FileStorage, Slice, Storage

_MOST_MEMBERS = 100_000


class Folder(Protocol):
    def has(self, path: Path) -> bool: ...

    def open(self, path: Path) -> Storage: ...


class Disk:
    def __init__(self, request: Request) -> None:
        self._request = request

    def has(self, path: Path) -> bool:
        return os.path.isfile(path)

    def open(self, path: Path) -> Storage:
        if stat.S_ISFIFO(path.stat().st_mode):  # Opening it would wait for a writer.
            raise InputError(f"{path.name} is a pipe, and must be a file")
        self._request.inputs.append(path)
        return FileStorage(self._request.files.enter_context(path.open("rb")))


class Archive:
    """Read in place. Nothing is unpacked by name, so the paths inside lead nowhere."""

    def __init__(self, kind: str, storage: Storage, request: Request) -> None:
        self._storage, self._request, self._what = storage, request, f"{kind} archive"
        with damage_in(self._what):
            listed = self._zipped() if kind == "zip" else self._tarred()
            found = list(islice(listed, _MOST_MEMBERS + 1))
        if len(found) > _MOST_MEMBERS:
            raise InputError(f"the archive holds over {_MOST_MEMBERS} files")
        self._members = {Path(name): opener for name, opener in found}

    @property
    def paths(self) -> list[Path]:
        """In their stored order, and without hidden files, such as those that macOS adds."""
        return [path for path in self._members if path.name[:1] not in ("", ".")]

    def has(self, path: Path) -> bool:
        return path in self._members

    def open(self, path: Path) -> Storage:
        if not self.has(path):
            raise InputError(f"the archive holds no {path}")
        return self._members[path]()

    def _zipped(self) -> Iterator[tuple[str, Callable[[], Storage]]]:
        archive = zipfile.ZipFile(self._storage.as_file())

        def opened(info: zipfile.ZipInfo) -> IO[bytes]:
            if info.flag_bits & 1:
                raise InputError("the archive is encrypted; unpack it first")
            try:
                return archive.open(info)
            except NotImplementedError as error:
                raise InputError(
                    f"its zip method is not read ({error}); unpack it first"
                ) from error

        for info in archive.infolist():
            # With other methods, zipfile sets no limit on what one read unpacks to.
            step = PART_BYTES if info.compress_type <= zipfile.ZIP_DEFLATED else 4096
            if not info.is_dir():
                yield info.filename, partial(self._unpacked, partial(opened, info), step)

    def _tarred(self) -> Iterator[tuple[str, Callable[[], Storage]]]:
        archive = tarfile.open(fileobj=self._storage.as_file(), mode="r:")  # noqa: SIM115
        for info in archive:
            if info.issparse():
                yield info.name, partial(self._unpacked, partial(archive.extractfile, info))
            elif info.isfile():
                yield info.name, partial(Slice, self._storage, info.offset_data, info.size)
        # tarfile takes a damaged header for the end of the archive.
        if any(self._storage.bytes_at(archive.offset, tarfile.BLOCKSIZE)):
            raise tarfile.ReadError(f"there is no header at byte {archive.offset}")

    def _unpacked(self, opened: Callable[[], IO[bytes] | None], step: int = PART_BYTES) -> Storage:
        def start() -> Iterator[bytes]:
            with damage_in(self._what):
                member = opened()
                while member and (part := member.read(step)):
                    yield part

        return Unpacked(start, self._storage.stamp, self._request)


class KeptArchive:
    """Keeps the last archive open, since opening a compressed one reads all of it."""

    def __init__(self) -> None:
        self._files = ExitStack()
        self._kept: tuple[object, Archive] | None = None

    def at(self, path: Path) -> Archive:
        status = path.stat()
        key = path, status.st_size, status.st_mtime_ns
        if not self._kept or self._kept[0] != key:
            self.close()
            request = Request(printable(path), None, self._files)
            storage = unwrapped(Disk(request).open(path), request)
            kind = kind_of(storage.head(HEAD_BYTES))
            if kind not in ("zip", "tar"):
                raise InputError(f"{path.name} is neither a folder nor an archive")
            self._kept = key, Archive(kind, storage, request)
        return self._kept[1]

    def close(self) -> None:
        self._kept = None
        self._files.close()


def beside(folder: Folder, path: Path, *names: str) -> Path | None:
    """The first of these files that is there, as it is or compressed."""
    candidates = (
        path.parent / (name + end) for name in names for end in ("", ".gz", ".xz", ".bz2")
    )
    return next(filter(folder.has, candidates), None)
