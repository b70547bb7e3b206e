"""What can be told of a file without opening it as a recording, for going through folders."""

import os
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from gr_afterglow.core.errors import InputError

from .compressed import unwrapped
from .contents import is_named_like_recording, main_file, plain_name, recordings_in
from .folders import Disk, KeptArchive, beside
from .formats import gnuradio, sigmf
from .kinds import HEAD_BYTES, foreign_suffix, kind_of, suffix_of
from .opening import on_disk
from .request import Request


def looks_like_recording(path: str) -> bool:
    """By its name, by a header, or by a file of headers beside it."""
    file = Path(path)
    name = plain_name(file.name)
    if is_named_like_recording(name) or name.lower().endswith(sigmf.COLLECTION):
        return True
    if foreign_suffix(name) or not file.is_file():
        return False
    with suppress(InputError, OSError), ExitStack() as files:
        disk = Disk(request := Request(path, None, files))
        kind = kind_of(unwrapped(disk.open(file), request).head(HEAD_BYTES))
        return bool(kind or beside(disk, file, name + gnuradio.DETACHED))
    return False


def identity_of(path: str) -> str:
    """The same for every way to name one recording."""
    file, member = on_disk(Path(path))
    return os.path.realpath(file / main_file(member) if member else main_file(file))


def parts_of(path: str) -> list[str]:
    """The path of each recording in a collection or an archive. Of any other file, its own."""
    file = Path(path)
    name = plain_name(file.name)
    if not file.is_file():
        return [path]
    with suppress(InputError, OSError), ExitStack() as files:  # Opening it will say what is wrong.
        if name.lower().endswith(sigmf.COLLECTION):
            request = Request(path, None, files)
            streams = sigmf.streams_in(unwrapped(Disk(request).open(file), request))
            return [str(file.with_name(each + sigmf.META)) for each in streams]
        members = [] if suffix_of(name) == "npz" else _members(file)
        # Such paths could not be joined to the archive's.
        lead_outside = any(each.is_absolute() or ".." in each.parts for each in members)
        if len(members) > 1 and not lead_outside:
            return [f"{path}/{member}" for member in members]
    return [path]


def _members(archive: Path) -> list[Path]:
    with closing(KeptArchive()) as archives:
        return recordings_in(archives.at(archive))
