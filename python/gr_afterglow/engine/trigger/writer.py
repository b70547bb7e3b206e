"""Writes captures as SigMF, on a thread of its own, so that a slow disk cannot stall a stream."""

import errno
import itertools
import json
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from gr_afterglow.core.errors import SettingsError, describe
from gr_afterglow.core.files import PathLike, check_writable, partial_file
from gr_afterglow.core.samples import Array
from gr_afterglow.results.events import Event
from gr_afterglow.results.signals import Signal

SUFFIXES = (".sigmf-data", ".sigmf-meta")
# How much may wait for the disk, beyond the capture that is being written.
_QUEUE_BYTES = 2**28
# What a waiting capture costs beside its samples, and at least on the disk.
_BYTES_EACH, _LEAST_METADATA = 2**13, 256
# The user may make room in a folder whose budget is spent. Looking may take this share of the time.
_LOOKING_SHARE = 0.01


def _write(path: Path, content: bytes | memoryview) -> None:
    with path.open("xb") as file:
        file.write(content)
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
        self,
        folder: PathLike,
        budget: float,
        report: Callable[[str], None],
        patient: bool,
        prefix: str = "event_",
    ) -> None:
        self._prefix = prefix
        self._folder, self._budget, self._report = Path(folder).expanduser(), budget, report
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SettingsError(f"cannot use capture_dir {folder}: {error.strerror}") from error
        check_writable(self._folder / self._prefix)
        self._thread = ThreadPoolExecutor(1, "afterglow-capture")
        self._last: Future[None] | None = None
        self._lock = threading.Lock()
        self._waiting = 0
        self._used = self._measure()
        self._patient = patient
        self._saved: list[str] = []
        self.lost = 0
        self._reported: set[str] = set()

    @property
    def saved(self) -> list[Path]:
        """Only names are kept, since there may be millions."""
        return [self._folder / name for name in self._saved[:]]

    @property
    def saved_count(self) -> int:
        return len(self._saved)

    def _measure(self) -> int:
        began = time.monotonic()
        with os.scandir(self._folder) as entries:
            own = [each for each in entries if each.name.lstrip(".").startswith(self._prefix)]
        used = 0
        for entry in own:
            with suppress(FileNotFoundError):  # The user is making room.
                used += entry.stat().st_size
        self._next_look = began + (time.monotonic() - began) / _LOOKING_SHARE
        return used

    def _is_spent(self, size: int) -> bool:
        return self._used + size > self._budget

    def _lose_to_budget(self) -> None:
        self.lose(f"the disk budget of {self._budget:.0f} bytes is used up")

    def has_room(self, size: int) -> bool:
        """For a capture with this many bytes of samples. If not, it counts as lost."""
        if self._is_spent(size + _LEAST_METADATA) and time.monotonic() < self._next_look:
            self._lose_to_budget()
            return False
        if self._waiting > _QUEUE_BYTES or (self._waiting and size > _QUEUE_BYTES):
            if not self._patient:
                self.lose("the disk is too slow")
                return False
            self.wait()
        return True

    def submit(
        self, name: str, samples: Array, metadata: dict[str, Any], of: Event | Signal
    ) -> None:
        with self._lock:
            self._waiting += samples.nbytes + _BYTES_EACH
        self._last = self._thread.submit(self._save, self._stem(name, of), samples, metadata)

    def _stem(self, name: str, of: Event | Signal) -> str:
        return self._prefix + name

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

    def _save(self, name: str, samples: Array, metadata: dict[str, Any]) -> None:
        size = samples.nbytes
        try:
            text = json.dumps(metadata, indent=2).encode()
            if not self._finds_room(size + len(text)):
                self._lose_to_budget()
                return
            with (
                partial_file(self._folder / name) as data,
                partial_file(self._folder / name) as meta,
            ):
                _write(data, samples.data)
                _write(meta, text)
                self._note_saved(self._name(name, [data, meta]), size + len(text))
        except OSError as error:
            self.lose(f"cannot write to {self._folder}: {error.strerror}")
        except Exception as error:  # Nobody reads this thread's futures, except the last.
            self.lose(describe(error))
        finally:
            with self._lock:
                self._waiting -= size + _BYTES_EACH

    def _finds_room(self, size: int) -> bool:
        if self._is_spent(size) and time.monotonic() >= self._next_look:
            self._used = self._measure()
        return not self._is_spent(size)

    def _note_saved(self, meta: Path, size: int) -> None:
        self._saved.append(meta.name)
        self._used += size

    def _name(self, name: str, partials: list[Path]) -> Path:
        """The metadata goes last: a recording exists once that does."""
        for attempt in itertools.count(1):
            stem = name if attempt == 1 else f"{name}_{attempt}"
            data, meta = (self._folder / (stem + suffix) for suffix in SUFFIXES)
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
