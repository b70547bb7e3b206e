"""Finds the recordings among the files, folders and globs that a survey is given."""

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from gr_afterglow.sources.recordings.kinds import foreign_suffix
from gr_afterglow.sources.recordings.listing import identity_of, looks_like_recording, parts_of

UNNAMED = "not named like a recording"


def find_recordings(
    paths: Sequence[str], out: Path, any_file: bool, passed_over: dict[str, str]
) -> list[str]:
    """Both files of a pair, and a file that is named twice, are one recording."""
    found: dict[str, str] = {}
    for given in paths:
        matches = [given] if os.path.lexists(given) else sorted(glob.glob(given, recursive=True))
        for match in matches or [given]:
            is_folder = os.path.isdir(match)
            for path in _in_folder(match, out, any_file, passed_over) if is_folder else [match]:
                parts, others = parts_of(path, any_file)
                passed_over.update({other: foreign_suffix(other) or UNNAMED for other in others})
                for part in parts:
                    found.setdefault(identity_of(part), part)
    return list(found.values())


def _in_folder(
    folder: str, out: Path, any_file: bool, passed_over: dict[str, str]
) -> Iterator[str]:
    closed: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=closed.append):
        folders[:] = sorted(f for f in folders if f[0] != "." and Path(parent, f).resolve() != out)
        for path in (os.path.join(parent, name) for name in sorted(names) if name[0] != "."):
            if (any_file and not foreign_suffix(path)) or looks_like_recording(path):
                yield path
            else:
                passed_over[path] = foreign_suffix(path) or UNNAMED
    yield from (str(error.filename) for error in closed)
