"""A log's folder. This does not load SQLite, so any command may ask whether a path is one."""

import fcntl
import os
from contextlib import ExitStack
from pathlib import Path

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.files import PathLike

FILE, CAPTURES = "log.sqlite", "captures"


def is_log(path: PathLike | None) -> bool:
    return bool(path) and os.path.isfile(folder_of(path or "") / FILE)


def folder_of(path: PathLike) -> Path:
    """The database may be named in place of its folder."""
    given = Path(path).expanduser().absolute()
    return given.parent if given.name == FILE else given


class FolderLock:
    """Keeps a second writer out. The system releases it if the process dies."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._held = folder, ExitStack()
        self._status: os.stat_result | None = None

    def take(self) -> None:
        """Also when it is held, since the folder may have been deleted meanwhile."""
        self._folder.mkdir(parents=True, exist_ok=True)
        if self._status and os.path.samestat(self._status, self._folder.stat()):
            return
        self.release()
        self._held.callback(os.close, descriptor := os.open(self._folder, os.O_RDONLY))
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"another program or block is writing the log {self._folder}"
            ) from None
        self._status = os.fstat(descriptor)

    def release(self) -> None:
        self._status = None
        self._held.close()
