"""Cuts the recordings into pieces at spectrum boundaries."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.reading import Overrides
from gr_afterglow.core.units import printable
from gr_afterglow.results.losses import Losses
from gr_afterglow.sources.recordings.folders import KeptArchive
from gr_afterglow.sources.recordings.opening import open_with
from gr_afterglow.sources.recordings.recording import Capture, Recording
from gr_afterglow.sources.recordings.request import NotSamples
from gr_afterglow.sources.source import settings_for, too_short, tuning_of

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

    def add(self, piece: Piece) -> None:
        self.pieces.append(replace(piece, before=self.spectra))
        self.spectra += piece.settings.spectra_in(piece.stop - piece.start)

    @property
    def name(self) -> str:
        center = "unknown" if self.center_freq is None else f"{self.center_freq:.15g}"
        return f"{center}Hz_{'unknown' if self.samp_rate is None else f'{self.samp_rate:.15g}'}sps"


@dataclass
class Plan:
    files: list[str] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    unreadable: dict[int, str] = field(default_factory=dict)
    """Why, for each file's place in `files`."""
    passed_over: dict[str, str] = field(default_factory=dict)
    """Why, for each file that is no recording."""
    inputs: list[Path] = field(default_factory=list)
    """Every file on the disk that is read."""
    guesses: dict[int, list[str]] = field(default_factory=dict)


def _spans(
    recording: Recording, settings: Settings, piece_samples: int
) -> list[tuple[Capture, tuple[int, int], Losses]]:
    """Of each piece. The losses before a stretch too short for a spectrum go to the next."""
    step, spans = max(1, piece_samples // settings.hop), []
    longest, losses = 0, Losses()
    for capture, end in recording.stretches():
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
    facts = [_CHECKPOINT_VERSION, os.path.realpath(path), recording.stamp, span, opening, keywords]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:32]


def _pieces(
    path: str,
    file: int,
    recording: Recording,
    opening: dict[str, Any],
    base: Settings,
    piece_samples: int,
) -> Iterator[tuple[Capture, Piece]]:
    """Each as if it were the first of its tuning."""
    for capture, span, losses in _spans(recording, base, piece_samples):
        settings = base.replace(**tuning_of(capture))
        key, where = _key(path, recording, span, opening, settings), os.path.abspath(path)
        yield capture, Piece(where, file, *span, 0, settings, opening, recording.stamp, key, losses)


def make_plan(
    paths: Sequence[str],
    out: Path,
    opening: dict[str, Any],
    keywords: dict[str, Any],
    piece_samples: int,
) -> Plan:
    plan, groups = Plan(), dict[tuple[float | None, float | None], Group]()
    found = find_recordings(paths, out.resolve(), bool(opening.get("format")), plan.passed_over)
    with closing(KeptArchive()) as archives:
        for path in found:
            file = len(plan.files)
            plan.inputs.append(Path(path))
            try:
                if path == "-" or (os.path.exists(path) and not os.path.isfile(path)):
                    raise InputError(f"{path}: it is not a file that can be read")
                with open_with(path, Overrides(**opening), archives) as recording:
                    plan.guesses[file] = recording.guesses
                    plan.inputs += recording.inputs
                    base = settings_for(recording, **keywords)
                    for capture, piece in _pieces(
                        path, file, recording, opening, base, piece_samples
                    ):
                        tuning = capture.center_freq, capture.samp_rate
                        groups.setdefault(tuning, Group(*tuning)).add(piece)
            except NotSamples as error:
                plan.passed_over[path] = str(error).removeprefix(f"{printable(path)}: ")
                continue
            except InputError as error:
                plan.unreadable[file] = str(error)
            plan.files.append(path)
    plan.groups = sorted(groups.values(), key=lambda g: (g.center_freq or 0, g.samp_rate or 0))
    return plan
