"""Finds the recordings, and cuts them into pieces at spectrum boundaries."""

import glob
import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.results.losses import Losses
from gr_afterglow.sources.recordings import sigmf
from gr_afterglow.sources.recordings.names import hints_in
from gr_afterglow.sources.recordings.opening import open_recording
from gr_afterglow.sources.recordings.recording import Capture, Recording
from gr_afterglow.sources.source import axis_center, settings_for, too_short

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
    key: str
    losses: Losses
    """Between the piece before it and this one."""


@dataclass
class Group:
    center_freq: float | None
    samp_rate: float | None
    pieces: list[Piece] = field(default_factory=list)
    spectra: int = 0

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
    passed_over: list[str] = field(default_factory=list)
    """Files in folders that do not look like recordings."""
    guesses: dict[int, list[str]] = field(default_factory=dict)


def _looks_like_recording(name: str) -> bool:
    known = (sigmf.META, sigmf.DATA, *sigmf.ARCHIVES, ".wav")
    return name.lower().endswith(known) or hints_in(name).datatype is not None


def _in_folder(folder: str, out: Path, any_file: bool, plan: Plan) -> Iterator[str]:
    closed: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=closed.append):
        folders[:] = sorted(f for f in folders if f[0] != "." and Path(parent, f).resolve() != out)
        for name in sorted(name for name in names if name[0] != "."):
            if any_file or _looks_like_recording(name):
                yield os.path.join(parent, name)
            else:
                plan.passed_over.append(os.path.join(parent, name))
    yield from (str(error.filename) for error in closed)


def _find(paths: Sequence[str], out: Path, any_file: bool, plan: Plan) -> None:
    seen = set()
    for given in paths:
        matches = [given] if os.path.lexists(given) else sorted(glob.glob(given, recursive=True))
        for match in matches or [given]:
            for path in _in_folder(match, out, any_file, plan) if os.path.isdir(match) else [match]:
                # Both files of a SigMF pair, and a file named twice, are one recording.
                identity = os.path.realpath(sigmf.metadata_path(Path(path)) or path)
                if identity not in seen:
                    seen.add(identity)
                    plan.files.append(path)


def _spans(
    recording: Recording, settings: Settings, piece_samples: int
) -> list[tuple[Capture, tuple[int, int], Losses]]:
    """Of each piece. The losses before a stretch too short for a spectrum go to the next."""
    step, spans = max(1, piece_samples // settings.hop), []
    longest, losses = 0, Losses()
    for capture, end in recording.stretches():
        length = (end or 0) - capture.start
        settling = min(round(settings.settle * settings.samp_rate), length) * capture.retuned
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


def make_plan(
    paths: Sequence[str],
    out: Path,
    opening: dict[str, Any],
    keywords: dict[str, Any],
    piece_samples: int,
) -> Plan:
    plan, groups = Plan(), dict[tuple[float | None, float | None], Group]()
    _find(paths, out.resolve(), bool(opening.get("format")), plan)
    for file, path in enumerate(plan.files):
        try:
            if path == "-" or (os.path.exists(path) and not os.path.isfile(path)):
                raise InputError(f"{path}: it is not a file that can be read")
            with open_recording(path, **opening) as recording:
                plan.guesses[file] = recording.guesses
                base = settings_for(recording, **keywords)
                for capture, span, losses in _spans(recording, base, piece_samples):
                    tuning = capture.center_freq, recording.samp_rate
                    group = groups.setdefault(tuning, Group(*tuning))
                    settings = base.replace(center_freq=axis_center(recording, capture))
                    key = _key(path, recording, span, opening, settings)
                    where = os.path.abspath(path)
                    group.pieces.append(
                        Piece(where, file, *span, group.spectra, settings, opening, key, losses)
                    )
                    group.spectra += base.spectra_in(span[1] - span[0])
        except InputError as error:
            plan.unreadable[file] = str(error)
    plan.groups = sorted(groups.values(), key=lambda g: (g.center_freq or 0, g.samp_rate or 0))
    return plan
