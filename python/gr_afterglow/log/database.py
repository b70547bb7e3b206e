"""A log's folder, and connections to its database."""

import fcntl
import os
import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.files import PathLike, partial_file

FILE, CAPTURES = "log.sqlite", "captures"
FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"Aglw", "big")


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


def create(folder: Path) -> None:
    """It appears whole or not at all."""
    with partial_file(folder / FILE) as partial:
        with closing(sqlite3.connect(partial)) as database:
            database.executescript(
                "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = OFF;"
                f"PRAGMA application_id = {_APPLICATION_ID};"
                f"PRAGMA user_version = {FORMAT_VERSION};"
                f"BEGIN; {Path(__file__).with_name('schema.sql').read_text()} COMMIT;"
            )
        for suffix in ("-wal", "-shm"):  # Those of a deleted log would be taken for this one's.
            (folder / (FILE + suffix)).unlink(missing_ok=True)
        partial.rename(folder / FILE)


def connect(folder: Path) -> sqlite3.Connection:
    """Transactions are the caller's to begin. A write-protected log opens for reading."""
    if not is_log(folder):
        raise InputError(f"{folder} is not a log: it has no {FILE}")
    address = f"{(folder / FILE).as_uri()}?mode=rw"
    database = sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)
    try:
        application, version = (
            database.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version")
        )
        if application != _APPLICATION_ID:
            raise InputError(f"{folder / FILE} is not a log of gr-afterglow")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{folder} has format version {version}, and this release reads up to "
                f"{FORMAT_VERSION}: upgrade gr-afterglow"
            )
    except BaseException:
        database.close()
        raise
    return database
