"""What can be told of a file without opening it as a recording, for going through folders."""

import os
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from gr_afterglow.core.errors import InputError

from .compressed import unwrapped
from .contents import is_named_like_recording, main_file, plain_name, recordings_in
from .folders import Archive, Disk, KeptArchive, beside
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


def parts_of(path: str, any_file: bool) -> tuple[list[str], list[str]]:
    """The path of each recording in a collection or an archive, and of its other members.

    Any other file is its own only recording.
    """
    file = Path(path)
    name = plain_name(file.name)
    if not file.is_file() or suffix_of(name) == "npz":
        return [path], []
    with suppress(InputError, OSError), ExitStack() as files:  # Opening it will say what is wrong.
        request = Request(path, None, files)
        if name.lower().endswith(sigmf.COLLECTION):
            streams = sigmf.streams_in(unwrapped(Disk(request).open(file), request))
            return [str(file.with_name(each + sigmf.META)) for each in streams], []
        archive = files.enter_context(closing(KeptArchive())).at(file)
        named = recordings_in(archive.paths)
        mains = set(map(main_file, named))
        rest = [each for each in archive.paths if main_file(each) not in mains]
        unnamed = [each for each in rest if _holds_samples(archive, each, any_file, request)]
        # Such paths could not be joined to the archive's.
        lead_outside = any(each.is_absolute() or ".." in each.parts for each in archive.paths)
        if (len(named) > 1 or unnamed) and not lead_outside:
            chosen = {*named, *unnamed}
            return (
                [f"{path}/{each}" for each in archive.paths if each in chosen],
                [f"{path}/{each}" for each in rest if each not in chosen],
            )
        return [path], [f"{path}/{each}" for each in rest if named]
    return [path], []


def _holds_samples(archive: Archive, member: Path, any_file: bool, request: Request) -> bool:
    if foreign_suffix(plain_name(member.name)):
        return False
    try:
        return any_file or bool(kind_of(unwrapped(archive.open(member), request).head(HEAD_BYTES)))
    except InputError:
        return True  # Its damage is worth reporting.
