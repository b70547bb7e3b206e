"""Creates a log's database, and connects to it."""

import sqlite3
from contextlib import closing
from pathlib import Path

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.files import partial_file

from .folder import FILE, is_log

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"Aglw", "big")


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
