"""Plays a recording into a live feed, on a thread of its own."""

import threading
import time

from gr_afterglow.offline.analysis import axis_center
from gr_afterglow.sources.recordings.health import Health
from gr_afterglow.sources.recordings.recording import BLOCK_BYTES, Recording

from .hub import LiveFeed

_STEP = 0.015


class Player:
    """`speed` is signal time over real time; 0 is as fast as it goes."""

    def __init__(
        self,
        recording: Recording,
        feed: LiveFeed,
        span: tuple[int, int | None],
        speed: float,
        loop: bool,
    ) -> None:
        self._recording, self._feed = recording, feed
        self.seekable = recording.samples is not None
        self.first, stop = span
        self.end = min((n for n in (stop, recording.samples) if n is not None), default=None)
        self.position, self.speed, self.loop = self.first, speed, loop
        self.paused = self.ended = False
        self.failure: Exception | None = None
        self.health = Health()
        self._wanted: int | None = self.first
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="afterglow-player", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def seek(self, sample: int) -> None:
        if self.seekable and self.end is not None:
            self._wanted = min(max(sample, self.first), self.end - 1)

    def _run(self) -> None:
        try:
            while not self._stopping.is_set():
                start, self._wanted = self._wanted, None
                if start is None:
                    self._stopping.wait(_STEP)
                    continue
                self.ended = False
                self._feed.splice()
                self._play_from(start)
                if self._wanted is None:
                    self.ended = not (self.loop and self.seekable)
                    self._wanted = None if self.ended else self.first
        except Exception as error:
            self.failure, self._feed.error, self.ended = error, str(error), True

    def _play_from(self, start: int) -> None:
        engine = self._feed.engine
        for capture, end in self._recording.stretches(start, self.end):
            engine.configure(center_freq=axis_center(self._recording, capture))
            engine._seek(capture.start, capture.time)
            finished = self._play_stretch(capture.start, end)
            engine.end_frame()
            engine.finish()
            self._feed.gather(wait=True)
            if not finished:
                return

    def _play_stretch(self, start: int, end: int | None) -> bool:
        recording, engine = self._recording, self._feed.engine
        self.position, due = start, time.monotonic()
        most = BLOCK_BYTES // 2 // engine.settings.sample_type.size
        while all(limit is None or self.position < limit for limit in (end, recording.samples)):
            if self._stopping.wait(max(due - time.monotonic(), 0)) or self._wanted is not None:
                return False
            if self.paused and self.seekable:
                due = time.monotonic() + _STEP
                continue
            rate = engine.settings.samp_rate * self.speed
            count = min(max(round(rate * _STEP), 1), most) if rate else most
            block = recording.read(
                self.position, count if end is None else min(count, end - self.position)
            )
            self.health.add(block)
            engine.feed(block)
            self._feed.gather(wait=bool(rate) or not self.seekable)
            self.position += len(block)
            self._feed.processed += len(block)
            # After a hold-up it goes on at its speed; it does not race to catch up.
            due = max(due + len(block) / rate, time.monotonic() - 0.2) if rate else 0
        return True
