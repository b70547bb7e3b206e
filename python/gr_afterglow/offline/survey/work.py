"""The two tasks of a survey: measuring a piece, and merging two results."""

import contextlib
import threading
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from gr_afterglow.core.errors import AfterglowWarning, InputError
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.display import MAX_SPECTRA_PER_FRAME
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.reading import Overrides
from gr_afterglow.engine.analyzer_engine import AnalyzerEngine
from gr_afterglow.offline.analysis import read_buffer
from gr_afterglow.opencl.device import DeviceSpec
from gr_afterglow.results.pixels import fit_rows
from gr_afterglow.results.snapshot import Snapshot
from gr_afterglow.sources.recordings.folders import KeptArchive
from gr_afterglow.sources.recordings.opening import open_with
from gr_afterglow.sources.recordings.recording import Recording
from gr_afterglow.sources.source import RecordingSource

from .plan import Piece

_ROWS_A_PIECE = 64
_this_thread = threading.local()


@dataclass(frozen=True)
class Job:
    checkpoints: Path
    device: DeviceSpec
    qs: int
    only_checkpoints: bool = False
    kurtosis: bool = False


@dataclass(frozen=True)
class Statistics:
    snapshot: Snapshot
    loudest_file: Array
    """For each bin, the file that holds its max."""
    waterfall_db: Array
    """The tuning's pieces end to end; minus infinity where these statistics have none."""
    latest: int


@dataclass(frozen=True)
class Tally:
    statistics: Statistics | None = None
    failures: dict[int, str] = field(default_factory=dict)
    reused: int = 0
    good_files: frozenset[int] = frozenset()
    """Those with a good spectrum."""


def waterfall_rows(spectra: int, bins: int) -> int:
    return min(spectra, 400, max(2**21 // bins, 8))


def _analyzer(settings: Settings, job: Job) -> tuple[AnalyzerEngine[Settings], Array | None]:
    """One for each thread and sample type, since making one costs as much as a small file."""
    kept: dict[str, tuple[AnalyzerEngine[Settings], Array | None]] = vars(_this_thread)
    key = f"{settings.input_type} {job.device} {job.qs} {job.kurtosis}"
    if key not in kept or kept[key][0].guard.failure:
        outputs = ("max", "kurtosis") if job.kurtosis else ("max",)
        made = AnalyzerEngine(settings, Placement(device=job.device, qs=job.qs), outputs)
        kept[key] = made, read_buffer(made)
    analyzer = kept[key][0]
    analyzer.configure(**settings.as_keywords())
    analyzer.seek(0, None)
    analyzer.reset()
    analyzer.frames()
    return kept[key]


class _KeptRecording:
    """It stays open for a thread's next piece: opening a compressed file reads all of it."""

    def __init__(self) -> None:
        self._archives = KeptArchive()
        self._kept: tuple[object, Recording] | None = None

    def of(self, piece: Piece) -> Recording:
        key = piece.path, piece.opening, piece.stamp
        if not self._kept or self._kept[0] != key:
            self._close_recording()
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", AfterglowWarning)  # Said already, when planning.
                self._kept = key, open_with(piece.path, Overrides(**piece.opening), self._archives)
        return self._kept[1]

    def _close_recording(self) -> None:
        kept, self._kept = self._kept, None
        if kept:
            kept[1].close()

    def close(self) -> None:
        self._close_recording()
        self._archives.close()


_idle: dict[int, _KeptRecording] = {}
"""For each thread that is between two pieces."""


@contextlib.contextmanager
def _recording_of(piece: Piece) -> Iterator[Recording]:
    kept = _idle.pop(threading.get_ident(), None) or _KeptRecording()
    try:
        yield kept.of(piece)
    finally:
        _idle[threading.get_ident()] = kept


def close_recordings() -> None:
    for thread in list(_idle):
        if kept := _idle.pop(thread, None):
            kept.close()


def _compute(piece: Piece, job: Job) -> tuple[Snapshot, Array]:
    spectra = piece.settings.spectra_in(piece.stop - piece.start)
    rows = min(_ROWS_A_PIECE, waterfall_rows(spectra, piece.settings.bins))
    frame = min(-(-spectra // rows), MAX_SPECTRA_PER_FRAME)
    analyzer, buffer = _analyzer(piece.settings.replace(spectra_per_frame=frame), job)
    with _recording_of(piece) as recording:
        is_shorter = (recording.samples or 0) < piece.stop
        if is_shorter or recording.input_type != piece.settings.input_type:
            raise InputError(f"{recording.name}: it changed during the survey")
        source = RecordingSource(recording, recording.stretches(piece.start, piece.stop))
        for chunk in source.chunks(buffer):
            analyzer.feed(chunk.samples)
    analyzer.end_frame()
    return analyzer.snapshot(), np.concatenate([frames["max"] for frames in analyzer.frames()])


def _checkpoint(path: Path) -> tuple[Snapshot, Array] | None:
    try:
        snapshot = Snapshot.load(path)
        with np.load(path) as stored:
            return snapshot, stored["waterfall_db"]
    except Exception:  # Missing or damaged, it is made again.
        return None


def measure(piece: Piece, tuning_spectra: int, job: Job) -> Tally:
    path = job.checkpoints / f"{piece.key}.npz"
    stored = _checkpoint(path)
    if stored and job.kurtosis and stored[0].kurtosis is None:
        stored = None
    try:
        snapshot, rows = stored or _compute(piece, job)
    except InputError as error:
        return Tally(failures={piece.file: str(error)})
    if not stored:
        # A worker that cannot see the folder loses resuming, and computes some pieces twice.
        with contextlib.suppress(OSError):
            snapshot.save(path, waterfall_db=rows)
    if job.only_checkpoints:
        return Tally(reused=-int(not stored))  # It will seem to have been done in an earlier run.
    settings = snapshot.settings.replace(settle=piece.settings.settle)
    snapshot = replace(
        snapshot,
        settings=settings,
        kurtosis=snapshot.kurtosis if job.kurtosis else None,
        **vars(piece.losses),
    )
    spectra = snapshot.spectra + snapshot.bad_spectra
    edges = piece.before + np.minimum(np.arange(len(rows) + 1) * settings.frame_spectra, spectra)
    height = waterfall_rows(tuning_spectra, settings.bins)
    waterfall = fit_rows(rows, edges[:-1], edges[1:], 0, tuning_spectra, height, -np.inf)
    files = np.full(settings.bins, piece.file)
    statistics = Statistics(snapshot, files, waterfall, piece.before)
    return Tally(statistics, {}, bool(stored), frozenset([piece.file] if snapshot.spectra else []))


def merge(one: Tally, other: Tally) -> Tally:
    """The same whichever comes first."""
    both = sorted(filter(None, (one.statistics, other.statistics)), key=lambda each: each.latest)
    statistics = _joined(*both) if len(both) == 2 else next(iter(both), None)
    failures, good_files = one.failures | other.failures, one.good_files | other.good_files
    return Tally(statistics, failures, one.reused + other.reused, good_files)


def _joined(early: Statistics, late: Statistics) -> Statistics:
    # Levels are relative to full scale, so files of different sample types belong together.
    a, b = early.snapshot, late.snapshot
    kind = min(a.settings.input_type, b.settings.input_type)
    a, b = (replace(each, settings=each.settings.replace(input_type=kind)) for each in (a, b))
    either = np.minimum(early.loudest_file, late.loudest_file)
    files = np.select(
        [a.max_db > b.max_db, a.max_db < b.max_db], [early.loudest_file, late.loudest_file], either
    )
    return Statistics(
        a.merge(b), files, np.maximum(early.waterfall_db, late.waterfall_db), late.latest
    )
