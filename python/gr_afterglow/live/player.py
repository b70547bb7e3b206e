"""Plays a recording into a hub, on a thread of its own."""

import queue
import threading
import time

from gr_afterglow.core.errors import describe
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.comparing import ReferenceLevels
from gr_afterglow.core.settings.derived import ZoomKeeper, moved_zoom
from gr_afterglow.sources.chunk import Chunk, Source
from gr_afterglow.sources.radios.radio import Radio
from gr_afterglow.sources.recordings.health import Health
from gr_afterglow.sources.recordings.recording import BLOCK_BYTES, Recording
from gr_afterglow.sources.source import Stretches, source_of, tuning_of

from .engine_hub import EngineHub

_STEP = 0.015
_LONGEST_CATCH_UP = 0.2


class Player:
    """`speed` is signal time over real time; 0 is as fast as it goes."""

    def __init__(
        self,
        recording: Recording,
        hub: EngineHub,
        span: tuple[int, int | None],
        speed: float,
        loop: bool,
    ) -> None:
        self._recording, self._hub = recording, hub
        self.seekable = recording.samples is not None
        self.first, stop = span
        self.end = min((n for n in (stop, recording.samples) if n is not None), default=None)
        self.position, self.speed, self.loop = self.first, speed, loop
        self.paused = self.ended = False
        self.failure: Exception | None = None
        self.health, self._zoom = Health(), ZoomKeeper()
        self._seeks: queue.SimpleQueue[tuple[int, int, int]] = queue.SimpleQueue()
        self._seeks.put((self.first, self.first, 0))
        self._hurries_until = self.first
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="afterglow-player", daemon=True)

    @property
    def settings(self) -> Settings:
        return self._hub.settings

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def seek(self, sample: int, lead: int = 0) -> None:
        """The `lead` samples before it are played at once, even while paused, and shown afresh."""
        if self.seekable and self.end is not None:
            start = min(max(sample - lead, self.first), self.end - 1)
            until = min(max(sample, start), self.end) if lead else start
            self._seeks.put((start, until, lead - (until - start)))

    def seconds_at(self, sample: int) -> float:
        """Where the recording has no rate, by the one that paces it."""
        if self._recording.samp_rate:
            return self._recording.seconds_at(sample)
        return sample / self._hub.settings.samp_rate

    def _run(self) -> None:
        try:
            while not self._stopping.is_set():
                start = self._next_start()
                self.ended = start is None
                if start is None:
                    self._stopping.wait(_STEP)
                    continue
                self.position = start
                self._hub.splice()
                if self._hurries_until > start:
                    self._hub.engine.reset()
                stretches = self._recording.stretches(start, self.end)
                self._play(source_of(self._recording, self._of_the_reference(stretches)))
                if isinstance(self._recording, Radio) and self._recording.receiver.failure:
                    raise self._recording.receiver.failure
        except Exception as error:
            self.failure, self._hub.error, self.ended = error, describe(error), True

    def _of_the_reference(self, stretches: Stretches) -> Stretches:
        table = self._hub.settings.calibration
        if not isinstance(table, ReferenceLevels):
            return stretches
        kept = [
            (capture, end)
            for capture, end in stretches
            if all(getattr(table.of, name) == value for name, value in tuning_of(capture).items())
        ]
        if len(kept) < len(stretches):
            self._hub.remark = "the tunings that are not the reference's are left out"
        if not kept:
            self._stopping.wait(_STEP)  # Or a loop would spin.
        return kept

    def _next_start(self) -> int | None:
        """The latest seek, or else the beginning if it loops."""
        start = self.first if self.loop and self.seekable else None
        self._hurries_until = self.first
        while not self._seeks.empty():
            start, self._hurries_until, missing = self._seeks.get()
            # A lead from before the beginning stays blank, or older rows would pass for it.
            self._hub.splice(missing / self._hub.settings.samp_rate)
        return start

    def _play(self, source: Source) -> None:
        """Until its end, a seek or a stop."""
        due = time.monotonic()
        while not self._stopping.wait(max(due - time.monotonic(), 0)) and self._seeks.empty():
            hurried = self._hurries_until - self.position
            if self.paused and self.seekable and hurried <= 0:
                due = time.monotonic() + _STEP
                continue
            settings = self._hub.settings
            rate = 0 if hurried > 0 else settings.samp_rate * self.speed
            most = BLOCK_BYTES // 2 // settings.sample_type.size
            most = min(most, hurried) if hurried > 0 else most
            chunk = source.read(min(max(round(rate * _STEP), 1), most) if rate else most)
            if chunk is None:
                return
            self._feed(chunk, wait=bool(rate) or not self.seekable)
            if 0 < hurried <= len(chunk.samples):
                self._hub.engine.end_frame()
                self._hub.gather(wait=True)
            # After a hold-up it goes on at its speed; it does not race to catch up.
            earliest = time.monotonic() - _LONGEST_CATCH_UP
            due = max(due + len(chunk.samples) / rate, earliest) if rate else time.monotonic()
        self._end_stretch()

    def _feed(self, chunk: Chunk, wait: bool) -> None:
        engine = self._hub.engine
        if chunk.begins:
            changes = self._zoom.retuned(engine.settings, tuning_of(chunk.begins))
            engine.configure(**changes)
            if "zoom_span" in changes:
                self._hub.remark = moved_zoom(engine.settings) if self._zoom.has_moved else ""
            engine.begin_stretch(chunk.begins)
            if isinstance(self._recording, Radio):
                self._on_radios_break(self._recording, chunk.begins.retuned)
        self.health.add(chunk.samples)
        self._hub.before_feeding()
        engine.feed(chunk.samples)
        self._hub.gather(wait)
        self.position = chunk.position + len(chunk.samples)
        self._hub.processed += len(chunk.samples)
        if chunk.ends:
            self._end_stretch()

    def _on_radios_break(self, radio: Radio, is_retuned: bool) -> None:
        self._hub.dropped = radio.receiver.ledger.dropped
        if is_retuned:  # Also by a new gain, after which the old levels would be ghosts.
            self._hub.engine.reset()

    def _end_stretch(self) -> None:
        self._hub.engine.end_frame()
        self._hub.trigger.finish()
        self._hub.gather(wait=True)
