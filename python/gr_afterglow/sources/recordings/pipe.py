"""Bytes from a pipe, with a time limit on each read."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from typing import IO, Protocol

import numpy as np

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.samples import Array

_LARGEST_READ = 2**16  # What a pipe holds. Asking for more only allocates more.
_POLL = 0.005
_SILENCE, _CATCHING_UP = 1.5, 0.2
_LAST_READS, _SIGNALS_DELAY = 0.25, 0.2


class Flow(Protocol):
    """Samples that come once, in order."""

    @property
    def leftover(self) -> int:
        """At the end, the bytes that made no whole frame."""

    def read(self, most: int, frame_size: int, timeout: float) -> Array | None:
        """What comes within `timeout`, which may be nothing. None at the end."""


class Pipe:
    """Hands over whole frames as they come, so that a slow radio is not kept waiting.

    No call waits on a pipe with a time limit on every system, so a thread does the reading. It
    takes no more than was asked for: the rest stays in the pipe for whoever reads it next.
    """

    def __init__(self, read_some: Callable[[int], bytes], done: Callable[[], None]) -> None:
        self._changed = threading.Condition()
        self._held = bytearray()
        self._wanted, self._gave_at = 0, -math.inf
        self.taken = 0
        """How many bytes have been read."""
        self._ended = False
        self._failure: Exception | None = None
        threading.Thread(
            target=self._fill, args=(read_some, done), name="afterglow-pipe", daemon=True
        ).start()

    @classmethod
    def of_file(cls, file: IO[bytes], files: ExitStack) -> "Pipe":
        # The thread may outlast the file, whose number another file could then take.
        own = os.dup(file.fileno())
        return files.enter_context(closing(cls(partial(_read_some, own), partial(os.close, own))))

    @classmethod
    def of_parts(cls, parts: Iterator[bytes], files: ExitStack) -> "Pipe":
        """None of the parts may be empty."""
        return files.enter_context(closing(cls(lambda _: next(parts, b""), lambda: None)))

    @property
    def leftover(self) -> int:
        return len(self._held)

    def _wait(self, least: int, most: int, timeout: float | None) -> bool:
        """With the lock held. Whether that much has come, or the end."""
        self._wanted = most
        self._changed.notify_all()
        is_over = self._changed.wait_for(lambda: self._ended or len(self._held) >= least, timeout)
        if self._failure and len(self._held) < least:
            raise self._failure
        return is_over

    def stirs(self, timeout: float | None) -> bool:
        """Whether a byte or the end comes in this time."""
        with self._changed:
            return self._wait(1, 1, timeout)

    def peek(self, count: int, timeout: float | None = None) -> bytes:
        """Fewer at the end, or when the time is up. They stay to be read."""
        with self._changed:
            self._wait(count, count, timeout)
            return bytes(self._held[:count])

    def take(self, most: int) -> bytes:
        """Waits for at least one byte. Gives none at the end."""
        raw = self.read(most, 1, None) if most else None
        return b"" if raw is None else raw.tobytes()

    def parts(self) -> Iterator[bytes]:
        return iter(partial(self.take, _LARGEST_READ), b"")

    def read(self, most: int, frame_size: int, timeout: float | None) -> Array | None:
        with self._changed:
            self._wait(min(most, frame_size), most, timeout)
            if timeout and self._held:
                # What the writer has queued is taken as one, so that only its end is dated as new.
                if time.monotonic() - self._gave_at > _SILENCE:
                    self._wait(most, most, _CATCHING_UP)
                self._gave_at = time.monotonic()
            if self._ended and len(self._held) < frame_size:
                return None
            whole = min(len(self._held), most) // frame_size * frame_size
            taken, self._held = self._held, self._held[whole:]
            self._wanted -= whole
            self.taken += whole
        return np.frombuffer(taken, np.uint8, whole)

    def close(self) -> None:
        with self._changed:
            self._ended = True
            self._changed.notify_all()

    def _fill(self, read_some: Callable[[int], bytes], done: Callable[[], None]) -> None:
        try:
            while (room := self._wait_for_room()) and (part := read_some(room)):
                with self._changed:
                    self._held += part
                    self._changed.notify_all()
        except Exception as error:  # It is raised in the thread that reads.
            self._failure = error
        finally:
            done()
            self.close()

    def _wait_for_room(self) -> int:
        """How many bytes to read next; 0 once closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._ended or len(self._held) < self._wanted)
            return 0 if self._ended else min(self._wanted - len(self._held), _LARGEST_READ)


class Stoppable:
    """A flow that ends once `is_stopped()`, after what was already on its way."""

    def __init__(self, flow: Flow, is_stopped: Callable[[], bool]) -> None:
        self._flow, self._is_stopped = flow, is_stopped
        self._ends_at, self._has_ended = math.inf, False

    @property
    def leftover(self) -> int:
        return 0 if self._is_stopped() else self._flow.leftover

    def read(self, most: int, frame_size: int, timeout: float) -> Array | None:
        if self._has_ended:
            return None
        self._has_ended = time.monotonic() > self._ends_at
        if self._is_stopped():
            self._ends_at = min(self._ends_at, time.monotonic() + _LAST_READS)
        try:
            return self._flow.read(most, frame_size, timeout)
        except InputError:
            # Ctrl-C also ends the writer, in the midst of its compressed data, and maybe first.
            time.sleep(_SIGNALS_DELAY)
            if self._is_stopped():
                return None
            raise


def _read_some(descriptor: int, most: int) -> bytes:
    while True:
        try:
            return os.read(descriptor, most)
        except BlockingIOError:  # Whoever made the pipe may have left it non-blocking.
            time.sleep(_POLL)
