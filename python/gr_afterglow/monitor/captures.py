"""A log's captures. When their room is used up, the oldest are deleted."""

import os
import shutil
from collections import deque
from concurrent.futures import wait
from contextlib import suppress
from pathlib import Path

from gr_afterglow.engine.trigger.writer import SUFFIXES, CaptureWriter
from gr_afterglow.log.folder import CAPTURES
from gr_afterglow.log.lists import capture_name
from gr_afterglow.log.store import LEAST_FREE
from gr_afterglow.log.writer import LONGEST_WITHOUT_PROGRESS, LogWriter
from gr_afterglow.results.events import Event
from gr_afterglow.results.signals import Signal

_KINDS = ("event_", "signal_")
_LEAST_FREE = 2 * LEAST_FREE  # So they stop growing before the rows must.
_ROUNDING = 2 * 4096
"""What a disk may add to the size of a capture's two files."""


class CaptureRing(CaptureWriter):
    """The kind that takes more room gives way, so a busy band's signals push out no rare event."""

    def __init__(self, log: LogWriter, patient: bool) -> None:
        super().__init__(log.folder / CAPTURES, 0, log.say, patient)
        self._log = log
        self._kept = {kind: deque[tuple[str, int]]() for kind in _KINDS}
        self._bytes = dict.fromkeys(_KINDS, 0)

    def open(self, budget: int) -> int:
        """Only once the log is held. Returns how much the earlier ones take."""
        self._budget, sizes = budget, dict[str, int]()
        self._folder.mkdir(exist_ok=True)
        for entry in os.scandir(self._folder):
            stem, suffix = os.path.splitext(entry.name)
            if suffix == ".partial" and stem.lstrip(".").startswith(_KINDS):  # After a kill.
                os.unlink(entry)
            elif suffix in SUFFIXES and stem.startswith(_KINDS):
                sizes[stem] = sizes.get(stem, _ROUNDING) + entry.stat().st_size
        for kind in _KINDS:  # Names begin with the time.
            self._kept[kind] = deque(sorted(each for each in sizes.items() if kind in each[0]))
            self._bytes[kind] = sum(size for _, size in self._kept[kind])
        self._shrink_to(budget)
        return sum(self._bytes.values())

    @property
    def saved(self) -> list[Path]:
        kept = (each for kind in _KINDS for each in self._kept[kind].copy())
        return [self._folder / (stem + SUFFIXES[1]) for stem, _ in kept]

    @property
    def saved_count(self) -> int:
        return sum(map(len, self._kept.values()))

    def wait(self) -> None:
        """A break in a live stream must not wait for the disk."""
        if self._patient:
            super().wait()

    def drain(self) -> None:
        """Waits for as long as the disk takes any."""
        before = None
        while self._last and before != self._waiting:
            before = self._waiting
            wait([self._last], LONGEST_WITHOUT_PROGRESS)

    def lose(self, cause: str) -> None:
        self._log.count("lost_captures")
        super().lose(cause)

    def _measure(self) -> int:
        self._next_look = float("inf")
        return 0

    def _stem(self, name: str, of: Event | Signal) -> str:
        return capture_name(of)

    def _lose_to_budget(self) -> None:
        self.lose(
            f"one is over half of the budget, or the disk has under {_LEAST_FREE >> 20} MiB free"
        )

    def _finds_room(self, size: int) -> bool:
        self._folder.mkdir(exist_ok=True)
        spare = max(shutil.disk_usage(self._folder).free - _LEAST_FREE, 0)
        room = min(self._budget, sum(self._bytes.values()) + spare) - size - _ROUNDING
        if room >= 0:
            self._shrink_to(room)
        return room >= 0

    def _shrink_to(self, room: float) -> None:
        while sum(self._bytes.values()) > room:
            kind = max(_KINDS, key=lambda each: self._bytes[each])
            stem, size = self._kept[kind].popleft()
            self._bytes[kind] -= size
            for suffix in reversed(SUFFIXES):
                with suppress(FileNotFoundError):
                    os.unlink(self._folder / (stem + suffix))
            self._log.count("expired_captures")
            self._log.say("the log is at its budget, so its oldest captures are deleted")

    def _note_saved(self, meta: Path, size: int) -> None:
        kind = next(each for each in _KINDS if meta.name.startswith(each))
        self._kept[kind].append((meta.stem, size + _ROUNDING))
        self._bytes[kind] += size + _ROUNDING
