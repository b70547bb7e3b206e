"""Writes captures as SigMF, on a thread of its own, so that a slow disk cannot stall a stream."""

import errno
import itertools
import json
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from gr_afterglow.core.errors import SettingsError, describe
from gr_afterglow.core.files import PathLike, check_writable, partial_file
from gr_afterglow.core.samples import Array

_PREFIX = "event_"
_SUFFIXES = (".sigmf-data", ".sigmf-meta")
# How much may wait for the disk, beyond the capture that is being written.
_QUEUE_BYTES = 2**28


def _write(path: Path, parts: list[bytes] | list[memoryview]) -> None:
    with path.open("xb") as file:
        for part in parts:
            file.write(part)
        file.flush()
        os.fsync(file.fileno())


def _publish(partial: Path, final: Path) -> None:
    """Gives a file its final name, unless that is taken."""
    try:
        os.link(partial, final)
    except OSError as error:
        if error.errno not in (errno.EPERM, errno.ENOTSUP, errno.ENOSYS):
            raise
        if os.path.lexists(final):  # FAT has no links.
            raise FileExistsError(errno.EEXIST, "File exists", str(final)) from None
        partial.rename(final)


class CaptureWriter:
    def __init__(
        self, folder: PathLike, budget: float, report: Callable[[str], None], patient: bool
    ) -> None:
        self._folder, self._budget, self._report = Path(folder), budget, report
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SettingsError(f"cannot use capture_dir {folder}: {error.strerror}") from error
        check_writable(self._folder / _PREFIX)
        self._thread = ThreadPoolExecutor(1, "afterglow-capture")
        self._last: Future[None] | None = None
        self._lock = threading.Lock()
        self._waiting = 0
        self._used = self._measure()
        self._patient = patient
        self.saved: list[Path] = []
        self.lost = 0
        self._reported: set[str] = set()

    def _measure(self) -> int:
        with os.scandir(self._folder) as entries:
            return sum(e.stat().st_size for e in entries if e.name.lstrip(".").startswith(_PREFIX))

    def submit(self, name: str, parts: list[Array], metadata: dict[str, Any]) -> None:
        size = sum(part.nbytes for part in parts)
        if self._waiting > _QUEUE_BYTES:
            if not self._patient:
                self.lose("the disk is too slow")
                return
            self.wait()
        with self._lock:
            self._waiting += size
        self._last = self._thread.submit(self._save, _PREFIX + name, parts, metadata, size)

    def wait(self) -> None:
        if self._last:
            self._last.result()

    def lose(self, cause: str) -> None:
        with self._lock:
            self.lost += 1
            fresh = cause not in self._reported
            self._reported.add(cause)
        if fresh:
            self._report(f"losing captures: {cause}")

    def _save(self, name: str, parts: list[Array], metadata: dict[str, Any], size: int) -> None:
        try:
            text = json.dumps(metadata, indent=2).encode()
            if self._used + size + len(text) > self._budget:
                self._used = self._measure()  # The user may have made room since.
            if self._used + size + len(text) > self._budget:
                self.lose(f"the disk budget of {self._budget:.0f} bytes is used up")
                return
            with (
                partial_file(self._folder / name) as data,
                partial_file(self._folder / name) as meta,
            ):
                _write(data, [part.data for part in parts])
                _write(meta, [text])
                self.saved.append(self._name(name, [data, meta]))
            self._used += size + len(text)
        except OSError as error:
            self.lose(f"cannot write to {self._folder}: {error.strerror}")
        except Exception as error:  # Nobody reads this thread's futures, except the last.
            self.lose(describe(error))
        finally:
            with self._lock:
                self._waiting -= size

    def _name(self, name: str, partials: list[Path]) -> Path:
        """The metadata goes last: a recording exists once that does."""
        for attempt in itertools.count(1):
            stem = name if attempt == 1 else f"{name}_{attempt}"
            data, meta = (self._folder / (stem + suffix) for suffix in _SUFFIXES)
            if os.path.lexists(meta):
                continue
            try:
                _publish(partials[0], data)
            except FileExistsError:
                continue
            try:
                _publish(partials[1], meta)
            except OSError:
                data.unlink()
                raise
            break
        return meta
