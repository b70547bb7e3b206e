"""Samples from a pipe, with a time limit on each read."""

import os
import threading
import time
from typing import IO

import numpy as np

from gr_afterglow.core.samples import Array

_LARGEST_READ = 2**16  # What a pipe holds. Asking for more only allocates more.
_POLL = 0.005


class Pipe:
    """Hands over whole frames as they come, so that a slow radio is not kept waiting.

    No call waits on a pipe with a time limit on every system, so a thread does the reading. It
    takes no more than was asked for: the rest stays in the pipe for whoever reads it next.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._changed = threading.Condition()
        self._held = bytearray()
        self._wanted = 0
        self._started = self._ended = False
        self._failure: OSError | None = None

    @property
    def leftover(self) -> int:
        """At the end, the bytes that made no whole frame."""
        return len(self._held)

    def read(self, most: int, frame_size: int, timeout: float) -> Array | None:
        """What comes within `timeout`, which may be nothing. None at the end."""
        with self._changed:
            if not self._started:
                self._start()
            self._wanted = most
            self._changed.notify_all()
            self._changed.wait_for(
                lambda: self._ended or len(self._held) >= min(most, frame_size), timeout
            )
            if self._ended and len(self._held) < frame_size:
                if self._failure:
                    raise self._failure
                return None
            whole = min(len(self._held), most) // frame_size * frame_size
            taken, self._held = self._held, self._held[whole:]
            self._wanted -= whole
        return np.frombuffer(taken, np.uint8, whole)

    def close(self) -> None:
        with self._changed:
            self._ended = True
            self._changed.notify_all()

    def _start(self) -> None:
        # The thread may outlast the file, whose number another file could then take.
        own = os.dup(self._file.fileno())
        threading.Thread(target=self._fill, args=(own,), name="afterglow-pipe", daemon=True).start()
        self._started = True

    def _fill(self, descriptor: int) -> None:
        try:
            while (room := self._wait_for_room()) and (part := _read_some(descriptor, room)):
                with self._changed:
                    self._held += part
                    self._changed.notify_all()
        except OSError as error:
            self._failure = error
        finally:
            os.close(descriptor)
            self.close()

    def _wait_for_room(self) -> int:
        """How many bytes to read next; 0 once closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._ended or len(self._held) < self._wanted)
            return 0 if self._ended else min(self._wanted - len(self._held), _LARGEST_READ)


def _read_some(descriptor: int, most: int) -> bytes:
    while True:
        try:
            return os.read(descriptor, most)
        except BlockingIOError:  # Whoever made the pipe may have left it non-blocking.
            time.sleep(_POLL)
