"""Cuts the recordings into pieces at spectrum boundaries."""

import hashlib
import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from gr_afterglow.core.errors import InputError, SettingsConflict
from gr_afterglow.core.settings.analysis import SINCE_THE_FIRST_RELEASE, Settings
from gr_afterglow.core.settings.declaring import declarations
from gr_afterglow.core.settings.reading import Overrides
from gr_afterglow.core.units import printable
from gr_afterglow.results.losses import Losses
from gr_afterglow.sources.recordings.folders import KeptArchive
from gr_afterglow.sources.recordings.opening import on_disk, open_with
from gr_afterglow.sources.recordings.recording import Capture, Recording
from gr_afterglow.sources.recordings.request import NotSamples
from gr_afterglow.sources.source import settings_for, too_short, tuning_of, usable_stretches

from .finding import find_recordings

PIECE_SAMPLES = 2**28
# Changes when a checkpoint would no longer be what a fresh run gives.
_CHECKPOINT_VERSION = 1


@dataclass(frozen=True)
class Piece:
    """Samples [start, stop) of one file. Its spectra follow `before` others of its tuning."""

    path: str
    file: int
    start: int
    stop: int
    before: int
    settings: Settings
    opening: dict[str, Any]
    stamp: str
    """The recording's, when it was planned."""
    key: str
    losses: Losses
    """Between the piece before it and this one."""


@dataclass
class Group:
    center_freq: float | None
    samp_rate: float | None
    pieces: list[Piece] = field(default_factory=list)
    spectra: int = 0
    file: int | None = None
    """Its only one, where the tuning is unknown: nothing says that another file shares it."""
    twin: int = 1
    """Counts the groups that would have the same name."""

    def add(self, piece: Piece) -> None:
        self.pieces.append(replace(piece, before=self.spectra))
        self.spectra += piece.settings.spectra_in(piece.stop - piece.start)

    @property
    def name(self) -> str:
        center = "unknown" if self.center_freq is None else f"{self.center_freq:.15g}"
        rate = "unknown" if self.samp_rate is None else f"{self.samp_rate:.15g}"
        return f"{center}Hz_{rate}sps" + (f"-{self.twin}" if self.twin > 1 else "")


@dataclass
class Plan:
    files: list[str] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    unreadable: dict[int, str] = field(default_factory=dict)
    """Why, for each file's place in `files`."""
    passed_over: dict[str, str] = field(default_factory=dict)
    """Why, for each file that does not look like a recording, or is a part of one."""
    refused: dict[str, str] = field(default_factory=dict)
    """Why, for each that was named or looked like one, and holds something else."""
    misfits: int = 0
    """How many of those are recordings that the settings do not fit, as when a zoom misses them."""
    inputs: list[Path] = field(default_factory=list)
    """Every file on the disk that is read."""
    guesses: dict[int, list[str]] = field(default_factory=dict)


def _spans(
    recording: Recording, settings: Settings, piece_samples: int
) -> list[tuple[Capture, tuple[int, int], Losses]]:
    """Of each piece. The losses before a stretch too short for a spectrum go to the next."""
    spans, longest, losses = [], 0, Losses()
    for capture, end in usable_stretches(recording, recording.stretches(), settings):
        settings = settings.replace(**tuning_of(capture))  # A zoom's windows depend on the rate.
        step = max(1, piece_samples // settings.hop)
        length = (end or 0) - capture.start
        settling = min(round(settings.settle * (capture.samp_rate or 1)), length) * capture.retuned
        losses += Losses(int(capture.lost_before is not None), capture.lost_before or 0, settling)
        longest, spectra = max(longest, length - settling), settings.spectra_in(length - settling)
        for first in range(0, spectra, step):
            start = capture.start + settling + first * settings.hop
            stop = start + settings.samples_for(min(step, spectra - first))
            spans.append((capture, (start, stop), losses))
            losses = Losses()
    if not spans:
        raise too_short(recording, longest, settings)
    return spans


def _key(
    path: str,
    recording: Recording,
    span: tuple[int, int],
    opening: dict[str, Any],
    settings: Settings,
) -> str:
    """The name of a piece's checkpoint."""
    keywords = settings.as_keywords()
    del keywords["settle"]  # It is in the span already.
    for name in SINCE_THE_FIRST_RELEASE:  # So that its checkpoints still serve.
        if keywords[name] == declarations(Settings)[name].default:
            del keywords[name]
    facts = [_CHECKPOINT_VERSION, os.path.realpath(path), recording.stamp, span, opening, keywords]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:32]


def _pieces(
    path: str,
    recording: Recording,
    opening: dict[str, Any],
    base: Settings,
    piece_samples: int,
) -> Iterator[tuple[Capture, Piece]]:
    """Each as if it were of the first file, and the first of its tuning."""
    for capture, span, losses in _spans(recording, base, piece_samples):
        settings = base.replace(**tuning_of(capture))
        key, where = _key(path, recording, span, opening, settings), os.path.abspath(path)
        yield capture, Piece(where, 0, *span, 0, settings, opening, recording.stamp, key, losses)


@dataclass
class _File:
    path: str
    parts: set[str]
    """The real path of each file that it is read from, on the disk or in an archive."""
    guesses: list[str] = field(default_factory=list)
    pieces: list[tuple[Capture, Piece]] = field(default_factory=list)
    inputs: list[Path] = field(default_factory=list)
    error: InputError | SettingsConflict | None = None


def _examined(
    path: str,
    opening: dict[str, Any],
    keywords: dict[str, Any],
    piece_samples: int,
    archives: KeptArchive,
) -> _File:
    file = _File(path, {os.path.realpath(path)})
    try:
        if path == "-" or (os.path.exists(path) and not os.path.isfile(path)):
            raise InputError(f"{path}: it is not a file that can be read")
        with open_with(path, Overrides(**opening), archives) as recording:
            file.inputs, file.guesses = recording.inputs, recording.guesses
            parts = [recording.inputs[0] / member for member in recording.members]
            file.parts = set(map(os.path.realpath, parts or recording.inputs))
            base = settings_for(recording, **keywords)
            file.pieces = list(_pieces(path, recording, opening, base, piece_samples))
    except (InputError, SettingsConflict) as error:
        file.error = type(error)(str(error))  # Its traceback would keep the file's buffers alive.
    return file


def _without_parts(files: list[_File], passed_over: dict[str, str]) -> list[_File]:
    """Drops each that is read as a part of another, such as the WAV file of some SigMF metadata."""
    owners, dropped = dict[str, _File](), dict[str, str]()
    for file in sorted(files, key=lambda file: (bool(file.error), -len(file.parts))):
        owner = owners.get(min(file.parts))
        if owner and file.parts <= owner.parts:
            dropped[file.path] = f"it is read as a part of {owner.path}"
        elif not file.error:
            owners |= dict.fromkeys(file.parts, file)
    passed_over.update(dropped)
    return [file for file in files if file.path not in dropped]


def make_plan(
    paths: Sequence[str],
    out: Path,
    opening: dict[str, Any],
    keywords: dict[str, Any],
    piece_samples: int,
) -> Plan:
    plan, groups = Plan(), dict[object, Group]()
    twins = Counter[object]()
    found = find_recordings(paths, out.resolve(), bool(opening.get("format")), plan.passed_over)
    with closing(KeptArchive()) as archives:
        files = [_examined(path, opening, keywords, piece_samples, archives) for path in found]
    for file in _without_parts(files, plan.passed_over):
        number = len(plan.files)
        plan.inputs += file.inputs or [Path(file.path)]
        if isinstance(file.error, NotSamples | SettingsConflict):
            plan.misfits += isinstance(file.error, SettingsConflict)
            plan.refused[file.path] = str(file.error).removeprefix(f"{printable(file.path)}: ")
            continue
        plan.files.append(file.path)
        plan.guesses[number] = file.guesses
        if file.error:
            plan.unreadable[number] = str(file.error)
        for capture, piece in file.pieces:
            tuning = capture.center_freq, capture.samp_rate
            own = number if None in tuning else None
            if (tuning, own) not in groups:
                twins[tuning] += 1
                groups[tuning, own] = Group(*tuning, file=own, twin=twins[tuning])
            groups[tuning, own].add(replace(piece, file=number))
    plan.groups = sorted(groups.values(), key=lambda g: (g.center_freq or 0, g.samp_rate or 0))
    return plan


def scattered_files(plan: Plan) -> list[Group]:
    """The pieces, in order, of each file on the disk that holds several tunings.

    Tuning by tuning, such a file would be opened again for each, and a compressed one read through.
    """
    pieces, tunings = defaultdict(list), defaultdict(set)
    on_the_disk = [on_disk(Path(path))[0] for path in plan.files]
    for number, group in enumerate(plan.groups):
        for piece in group.pieces:
            pieces[on_the_disk[piece.file]].append(piece)
            tunings[on_the_disk[piece.file]].add(number)
    return [
        Group(None, None, sorted(pieces[path], key=lambda piece: (piece.file, piece.start)))
        for path in pieces
        if len(tunings[path]) > 1
    ]
