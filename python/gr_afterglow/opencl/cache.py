"""What is kept between runs to start faster: built programs, and the checks that have passed.

An entry is a file that appears whole or not at all. There are no locks, so a process that is killed
leaves nothing for the next one to wait for.
"""

import atexit
import contextlib
import errno
import hashlib
import os
import shutil
import tempfile
import warnings
from pathlib import Path

from gr_afterglow.core.errors import AfterglowWarning
from gr_afterglow.core.files import partial_file

_DIGEST_BYTES = hashlib.sha256().digest_size
_ROOM_TO_COMPILE = 2**23


def _home() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))


def _path(key: str) -> Path:
    return _home() / "afterglow" / "kernels" / hashlib.sha256(key.encode()).hexdigest()[:32]


def load(key: str) -> bytes | None:
    """None if there is no such entry, or it is damaged: a driver can crash on a bad binary."""
    try:
        stored = _path(key).read_bytes()
    except OSError:
        return None
    digest, content = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
    return content if hashlib.sha256(content).digest() == digest else None


def store(key: str, content: bytes) -> None:
    """A failure costs only time, at the next start."""
    path = _path(key)
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial_file(path) as partial:
            partial.write_bytes(hashlib.sha256(content).digest() + content)
            partial.replace(path)


def forget(key: str) -> None:
    with contextlib.suppress(OSError):
        _path(key).unlink()


def _probe(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    if shutil.disk_usage(folder).free < _ROOM_TO_COMPILE:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def ensure_writable_home() -> None:
    """PoCL and pyopencl keep caches there too, and build nothing where they cannot write."""
    folder = home = _home()
    # One of these can belong to root, after a run under sudo.
    inside = [home / user for user in ("afterglow", "pocl", "pytools") if (home / user).exists()]
    named = [Path(name)] if (name := os.environ.get("POCL_CACHE_DIR")) else []
    try:
        for folder in (home, *inside, *named):
            _probe(folder)
    except OSError as error:
        os.environ.pop("POCL_CACHE_DIR", None)
        os.environ["XDG_CACHE_HOME"] = temporary = tempfile.mkdtemp(prefix="afterglow-cache-")
        atexit.register(_remove_if_ours, temporary, os.getpid())
        warnings.warn(
            f"the cache folder {folder} cannot be written ({error.strerror}), so kernels are built "
            "anew in each run; XDG_CACHE_HOME names another place",
            AfterglowWarning,
            2,
        )


def _remove_if_ours(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # Not in a forked child.
        shutil.rmtree(folder, ignore_errors=True)
