"""An open recording."""

import bisect
import hashlib
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

import numpy as np

from gr_afterglow.core.errors import AfterglowWarning, InputError
from gr_afterglow.core.samples import Array

from .encoding import Encoding
from .pipe import Pipe
from .storage import Storage

BLOCK_BYTES = 2**25


@dataclass(frozen=True)
class Capture:
    """An unbroken stretch at one frequency, from sample `start`. `time` is since the epoch."""

    start: int
    center_freq: float | None = None
    time: float | None = None
    lost_before: int | None = field(default=None, compare=False, repr=False)
    """If a gap comes before it: how many samples were lost there, or 0 if that is unknown."""
    retuned: bool = field(default=False, compare=False, repr=False)
    """Whether the samples before it have another centre."""


@dataclass
class Layout:
    """What a container's header says. `extents` are (offset, bytes) of the samples, in order."""

    storage: Storage | Pipe
    encoding: Encoding | None = None
    extents: list[tuple[int, int]] = field(default_factory=list)
    samp_rate: float | None = None
    captures: list[Capture] = field(default_factory=lambda: [Capture(0)])


def warn(name: str, text: str) -> None:
    warnings.warn(f"{name}: {text}", AfterglowWarning, 3)


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Names the file in whatever goes wrong."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror or error}") from error


class Recording:
    """Samples from `open_recording`. Use it in a `with` block, or call `close`."""

    def __init__(self, name: str, layout: Layout, guesses: list[str], files: ExitStack) -> None:
        assert layout.encoding
        self.name = name
        self.samp_rate = layout.samp_rate
        self.guesses = guesses
        """What was taken from the file's name."""
        self._storage, self._encoding, self._files = layout.storage, layout.encoding, files
        self.input_type = self._encoding.sample_type.name
        frame = self._encoding.frame_size
        self._offsets = [offset for offset, _ in layout.extents]
        self._firsts = [0, *accumulate(size // frame for _, size in layout.extents)]
        if cut := sum(size % frame for _, size in layout.extents):
            self._warn_of_cut(cut)
        self.samples = None if isinstance(self._storage, Pipe) else self._firsts[-1]
        """How many there are; None for a pipe."""
        self.captures = [
            capture
            for capture in layout.captures
            if not capture.start or capture.start < self._firsts[-1]
        ]
        self._piped = 0

    def __enter__(self) -> "Recording":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._files.close()

    @property
    def center_freq(self) -> float | None:
        """That of the first capture."""
        return self.captures[0].center_freq

    @cached_property
    def stamp(self) -> str:
        """Changes when the samples do, or what the header says of where they are."""
        changed = self._storage.stamp if isinstance(self._storage, Storage) else None
        facts = repr((changed, self._encoding, self._offsets, self._firsts))
        return hashlib.sha256(facts.encode()).hexdigest()

    def _warn_of_cut(self, size: int) -> None:
        warn(self.name, f"the last sample is cut short; dropping its {size} bytes")

    def stretches(
        self, start: int = 0, stop: int | None = None
    ) -> list[tuple[Capture, int | None]]:
        """The captures, cut down to samples [start, stop), each with where it ends."""
        found = []
        ends = [capture.start for capture in self.captures[1:]]
        for capture, end in zip(self.captures, [*ends, self.samples], strict=True):
            first = max(capture.start, start)
            last = min((limit for limit in (end, stop) if limit is not None), default=None)
            if last is None or first < last:
                found.append((capture if first > start else self._from(capture, first), last))
        return found

    def _from(self, capture: Capture, first: int) -> Capture:
        """The rest of a capture, as a beginning: what went before does not count."""
        time = capture.time
        if time is not None and self.samp_rate:
            time += (first - capture.start) / self.samp_rate
        retuned = capture.retuned and first == capture.start
        return Capture(first, capture.center_freq, time, retuned=retuned)

    def span(self, start: float = 0.0, duration: float | None = None) -> tuple[int, int | None]:
        """Seconds as sample numbers. With no rate, they are sample numbers already."""
        rate = self.samp_rate or 1.0
        first = round(start * rate)
        if first and self.samples is not None and first >= self.samples:
            length = f"{self.samples / rate:.6g} {'s' if self.samp_rate else 'samples'}"
            raise InputError(f"{self.name}: the start, {start:g}, is past the end at {length}")
        return first, None if duration is None else first + round(duration * rate)

    def read(self, start: int, count: int, into: Array | None = None) -> Array:
        """Up to `count` samples from `start`, of `input_type`. They may be put in `into`.

        A pipe gives what has come within a tenth of a second, and cannot go back. Once it has
        ended, `samples` is known.
        """
        frame, storage = self._encoding.frame_size, self._storage
        with reading(self.name):
            if isinstance(storage, Pipe):
                return self._encoding.decode(self._from_pipe(storage, start, count))
            stop = min(start + count, self._firsts[-1])
            target = None
            if into is not None and self._encoding.is_native:
                target = into.reshape(-1).view(np.uint8)
            parts, at = [], start
            while at < stop:
                extent = bisect.bisect_right(self._firsts, at) - 1
                size = min(stop, self._firsts[extent + 1]) - at
                offset = self._offsets[extent] + (at - self._firsts[extent]) * frame
                parts.append(
                    storage.read(offset, size * frame, target if size == stop - start else None)
                )
                at += size
            raw = parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, np.uint8), *parts])
            return self._encoding.decode(raw)

    def _from_pipe(self, pipe: Pipe, start: int, count: int) -> Array:
        frame, skip = self._encoding.frame_size, start - self._piped
        if skip < 0:
            raise InputError("a pipe cannot go back")
        raw = pipe.read(min(skip or count, BLOCK_BYTES // frame) * frame, frame, 0.1)
        if raw is None:
            if pipe.leftover and self.samples is None:
                self._warn_of_cut(pipe.leftover)
            self.samples = self._piped
            return np.empty(0, np.uint8)
        self._piped += len(raw) // frame
        return raw[:0] if skip else raw

    def block_size(self, into: Array | None = None) -> int:
        """How many samples are best read at once."""
        if into is not None and self._encoding.is_native:
            return len(into)
        return max(1, BLOCK_BYTES // self._encoding.frame_size)

    def blocks(
        self, start: int = 0, stop: int | None = None, into: Array | None = None
    ) -> Iterator[Array]:
        """Samples [start, stop), in blocks. With `into`, each may overwrite the one before."""
        size = self.block_size(into)
        while all(limit is None or start < limit for limit in (stop, self.samples)):
            block = self.read(start, size if stop is None else min(size, stop - start), into)
            start += len(block)
            if len(block):
                yield block
