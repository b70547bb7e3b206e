"""Runs a recording through an analyzer, one tuning at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import LARGEST_USUAL_SIZE, Settings
from gr_afterglow.core.settings.display import FLOOR_DB, MAX_SPECTRA_PER_FRAME
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.trigger import TriggerSettings
from gr_afterglow.engine.analyzer_engine import AnalyzerEngine
from gr_afterglow.engine.stream_engine import StreamEngine
from gr_afterglow.engine.trigger.watcher import TriggerWatcher
from gr_afterglow.results.events import Event
from gr_afterglow.results.losses import Losses
from gr_afterglow.results.snapshot import Snapshot
from gr_afterglow.results.waterfall import Waterfall, most_rows
from gr_afterglow.sources.chunk import Chunk
from gr_afterglow.sources.radios.radio import Radio
from gr_afterglow.sources.recordings.health import Health
from gr_afterglow.sources.recordings.recording import Recording, warn
from gr_afterglow.sources.source import (
    Stretches,
    no_good_spectrum,
    source_of,
    too_short,
    tuning_of,
    usable_stretches,
)

MAX_TUNINGS = 4096
_UPLOAD_BYTES = 2**26
_FINE_RANGE_DB = 320
_SAME_TIME = 1e-3


@dataclass
class Tuning:
    """The results for one centre frequency and rate."""

    center_freq: float | None
    samples: int
    snapshot: Snapshot
    fine: Snapshot
    """The same, with the histogram that the picture is drawn from."""
    waterfall: Waterfall
    events: list[Event] = field(default_factory=list)
    mask_db: Array | None = None


def read_buffer(analyzer: StreamEngine[Settings, Any], samples: int | None = None) -> Array | None:
    """A GPU is fed from pinned memory, filled by parallel reads. A CPU reads the mapped file."""
    if analyzer.device.type == "cpu":
        return None
    most = _UPLOAD_BYTES // analyzer.settings.sample_type.size
    return analyzer.input_buffer(min(most, samples or most))


def follow_clock(engine: StreamEngine[Any, Any], recording: Recording, chunk: Chunk) -> None:
    """Before the chunk is fed. A radio's clock is corrected with no break in its samples."""
    if isinstance(recording, Radio) and len(chunk.samples):
        time = recording.dates.at(chunk.position)
        if abs(time - engine.timeline.time_at(chunk.position)) > _SAME_TIME:
            engine.set_clock(time)


class Analysis:
    """One pass over some stretches of a recording.

    With `fine` it also counts over a wide range in fine rows, so that a picture can be fitted
    afterwards. With `trigger` it also finds events.
    """

    def __init__(
        self,
        recording: Recording,
        stretches: Stretches,
        settings: Settings,
        placement: Placement,
        *,
        statistic: str,
        fine: bool,
        trigger: TriggerSettings | None,
        kurtosis: bool = False,
    ) -> None:
        stretches = usable_stretches(recording, stretches, settings)
        self._recording, self._statistic = recording, statistic
        self.by_tuning: dict[tuple[float | None, float | None], Stretches] = {}
        for capture, end in stretches:
            tuning = capture.center_freq, capture.samp_rate
            self.by_tuning.setdefault(tuning, []).append((capture, end))
        self.bad_spectra = self.samples_analysed = 0
        """Also of the tunings that have no good spectrum."""
        if not stretches:
            raise too_short(recording, 0, settings)
        if len(self.by_tuning) > MAX_TUNINGS:
            raise InputError(f"{recording.name}: it has over {MAX_TUNINGS} tunings")
        self.samples, frame = None, settings.frame_spectra if recording.samp_rate else 16
        if recording.samples is not None:
            lengths = [(end or 0) - capture.start for capture, end in stretches]
            if max(lengths, default=0) < settings.length:
                raise too_short(recording, max(lengths, default=0), settings)
            self.samples = sum(lengths)
            frame = -(-settings.spectra_in(self.samples) // most_rows(settings.bins))
        settings = settings.replace(spectra_per_frame=min(frame, MAX_SPECTRA_PER_FRAME))
        is_file = recording.samples is not None
        self._trigger = TriggerWatcher(trigger, patient=is_file) if trigger else None
        self._learn = trigger.first_mask.learn if trigger else 0
        self._learned_tunings = 0
        outputs = (statistic, "kurtosis") if kurtosis else (statistic,)
        self._main = AnalyzerEngine(settings, placement, outputs, self._trigger)
        self.device = self._main.device
        self._fine = None
        if fine and settings.fft_size <= LARGEST_USUAL_SIZE:  # Above it, there are too few rows.
            fine_rows = settings.replace(
                levels=min(1024, max(256, 2**22 // settings.fft_size)),
                ref_level=min(FLOOR_DB + _FINE_RANGE_DB + round(settings.level_offset), 1000),
                range_db=_FINE_RANGE_DB,
                spectra_per_frame=MAX_SPECTRA_PER_FRAME,
            )
            self._fine = AnalyzerEngine(fine_rows, Placement(device=self.device))
        self._engines = [engine for engine in (self._main, self._fine) if engine]
        self._buffer = read_buffer(self._main, self.samples)
        self._health = Health()
        self.on_event: Callable[[Event], None] | None = None
        """If set, it gets each event as it comes, and the tunings keep none."""
        self.event_count = 0

    @property
    def losses(self) -> Losses:
        return self._main.losses

    @property
    def captures_lost(self) -> int:
        return self._trigger.captures_lost if self._trigger else 0

    def tunings(self, progress: Callable[[int], object]) -> Iterator[Tuning]:
        """Those with a good spectrum, in the order in which they first occur."""
        found, name = False, self._recording.name
        for stretches in self.by_tuning.values():
            tuning = self._analyze(stretches, progress)
            which = f"the tuning at {tuning.center_freq} Hz"
            self.bad_spectra += tuning.snapshot.bad_spectra
            if tuning.snapshot.spectra or tuning.snapshot.bad_spectra:
                self.samples_analysed += tuning.samples
            if tuning.snapshot.spectra:
                found = True
                self._note_learning(tuning, which)
                yield tuning
            elif tuning.snapshot.bad_spectra:
                if len(self.by_tuning) > 1:
                    warn(name, f"{which} has no good spectrum, and is left out")
            elif self.samples is None:
                raise too_short(self._recording, tuning.samples, self._main.settings)
            else:
                needed = "--settle and a window" if tuning.snapshot.settling_samples else "a window"
                warn(name, f"{which} is shorter than {needed}")
        if not found and self.bad_spectra:
            raise no_good_spectrum(name)
        if not found:
            raise InputError(f"{name}: --settle leaves less than one window")
        if self._learn and not self._learned_tunings:
            if not self._recording.is_stopped:
                raise InputError(f"{name}: it is shorter than --learn, so nothing was watched")
            warn(name, "it was stopped within --learn, so nothing was watched")
        self._health.report(self._recording)

    def _note_learning(self, tuning: Tuning, which: str) -> None:
        self._learned_tunings += tuning.mask_db is not None
        if self._learn and tuning.mask_db is None and len(self.by_tuning) > 1:
            warn(self._recording.name, f"{which} is shorter than --learn, and was not watched")

    def _analyze(self, stretches: Stretches, progress: Callable[[int], object]) -> Tuning:
        main, recording = self._main, self._recording
        waterfall, samples = Waterfall(main.settings.bins, self._statistic), 0
        events: list[Event] = []
        for engine in self._engines:
            engine.configure(**tuning_of(stretches[0][0]))
            engine.reset()
        if self._trigger and self._learn:
            self._trigger.learn(self._learn)
        for chunk in source_of(recording, stretches).chunks(self._buffer):
            self._health.add(chunk.samples)
            for engine in self._engines:
                if chunk.begins:
                    engine.begin_stretch(chunk.begins)
                follow_clock(engine, recording, chunk)
                engine.feed(chunk.samples)
            if chunk.ends:
                main.end_frame()
                if self._trigger:
                    self._trigger.finish()
            for frames in main.frames(wait=chunk.ends):
                waterfall.add(frames[self._statistic], frames.start, frames.end, frames.spectra)
            for event in self._trigger.events(wait=chunk.ends) if self._trigger else ():
                self.event_count += 1
                (self.on_event or events.append)(event)
            samples += len(chunk.samples)
            progress(len(chunk.samples))
        waterfall.settle()
        snapshot = main.snapshot()
        fine = self._fine.snapshot() if self._fine else snapshot
        mask = self._trigger.mask_db if self._trigger else None
        center = stretches[0][0].center_freq
        return Tuning(center, samples, snapshot, fine, waterfall, events, mask)
