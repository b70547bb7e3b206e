"""An open recording."""

import bisect
import hashlib
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import TypeVar

import numpy as np

from gr_afterglow.core import checks
from gr_afterglow.core.errors import AfterglowWarning, InputError
from gr_afterglow.core.samples import Array
from gr_afterglow.core.units import engineering

from .dating import Dates
from .encoding import Encoding
from .pipe import Flow, Stoppable
from .storage import Storage

BLOCK_BYTES = 2**25
_R = TypeVar("_R", bound="Recording")


@dataclass(frozen=True)
class Capture:
    """An unbroken stretch at one frequency, from sample `start`. `time` is since the epoch."""

    start: int
    center_freq: float | None = None
    time: float | None = None
    lost_before: int | None = field(default=None, compare=False, repr=False)
    """If a gap comes before it: how many samples were lost there, or 0 if that is unknown."""
    retuned: bool = field(default=False, compare=False, repr=False)
    """Whether the samples before it have another centre or rate."""
    samp_rate: float | None = field(default=None, compare=False, repr=False)
    """Its own, which may differ from the first capture's."""
    elapsed: float | None = field(default=None, compare=False, repr=False)
    """The seconds of samples before it."""
    settling_before: int = field(default=0, compare=False, repr=False)
    """The samples that a radio has left out just before it, to settle."""


@dataclass
class Layout:
    """What a container's header says. `extents` are (offset, bytes) of the samples, in order."""

    storage: Storage | Flow
    encoding: Encoding | None = None
    extents: list[tuple[int, int]] = field(default_factory=list)
    samp_rate: float | None = None
    captures: list[Capture] = field(default_factory=lambda: [Capture(0)])
    """One with no rate of its own has `samp_rate`."""
    is_stereo: bool = False
    """Pairs of sound channels are taken for I and Q."""
    center_wraps: bool = False
    """The header has only 32 bits for the centre."""
    is_sweep_table: bool = False
    """It holds no samples, but the text of rtl_power's CSV."""


def warn(name: str, text: str) -> None:
    warnings.warn(f"{name}: {text}", AfterglowWarning, 3)


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Names the file in whatever goes wrong."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{name}: {error}") from error
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror or error}") from error


def _timed(captures: list[Capture], samp_rate: float | None) -> Iterator[Capture]:
    """Each with its rate, and the time before it."""
    if samp_rate is None:
        yield from captures
        return
    since, before, rate = 0, 0.0, samp_rate
    for capture in captures:
        elapsed = before + (capture.start - since) / rate
        if (own := capture.samp_rate or samp_rate) != rate:
            since, before, rate = capture.start, elapsed, own
        yield replace(capture, samp_rate=rate, elapsed=elapsed)


class Recording:
    """Samples from `open_recording`. Use it in a `with` block, or call `close`."""

    def __init__(self, name: str, layout: Layout, guesses: list[str], files: ExitStack) -> None:
        assert layout.encoding
        self.name = name
        self.samp_rate = layout.samp_rate
        """That of the first capture."""
        self.guesses = guesses
        """What was taken from the file's name."""
        self.overridden: list[str] = []
        """What the header says, where the caller has said otherwise."""
        self.inputs: list[Path] = []
        """The files on the disk that it is read from."""
        self.members: list[Path] = []
        """The files in an archive that it is read from."""
        self.misreading = ""
        """Why its first samples do not look like their type."""
        self._storage, self._encoding, self._files = layout.storage, layout.encoding, files
        self.is_live, self.is_stopped = not isinstance(self._storage, Storage), False
        """A pipe and a radio are live."""
        if not isinstance(self._storage, Storage):
            self._storage = Stoppable(self._storage, lambda: self.is_stopped)
        self.dates = Dates(layout.samp_rate)
        """Of the samples that a live one has given."""
        self.input_type = self._encoding.sample_type.name
        frame = self._encoding.frame_size
        self._offsets = [offset for offset, _ in layout.extents]
        # Counted in bytes, since a writer may end an extent between I and Q.
        self._firsts = [0, *accumulate(size for _, size in layout.extents)]
        self._stored, cut = divmod(self._firsts[-1], frame)
        if cut:
            self._warn_of_cut(cut)
        self.samples = self._stored if isinstance(self._storage, Storage) else None
        """How many there are; None for a pipe."""
        self.captures = [
            capture
            for capture in _timed(layout.captures, layout.samp_rate)
            if not capture.start or capture.start < self._stored
        ]
        self._starts = [capture.start for capture in self.captures]
        self._piped = 0

    def __repr__(self) -> str:
        count = "" if self.samples is None else f"{self.samples:,} "
        rate = f" at {engineering(self.samp_rate, 'S/s', 9)}" if self.samp_rate else ""
        center = (
            ""
            if self.center_freq is None
            else f", centre {engineering(self.center_freq, 'Hz', 10)}"
        )
        return f"<Recording {self.name!r}: {count}{self.input_type} samples{rate}{center}>"

    def __enter__(self: _R) -> _R:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._files.close()

    def stop(self) -> None:
        """Ends the samples of a pipe, as its end would. Any thread may call it."""
        self.is_stopped = True

    @property
    def center_freq(self) -> float | None:
        """That of the first capture."""
        return self.captures[0].center_freq

    @cached_property
    def stamp(self) -> str:
        """Changes when the samples do, or what the header says of where they are."""
        changed = self._storage.stamp if isinstance(self._storage, Storage) else None
        firsts = [first // self._encoding.frame_size for first in self._firsts]
        facts = repr((changed, self._encoding, self._offsets, firsts))
        facts += str(self._encoding.bits or "")
        return hashlib.sha256(facts.encode()).hexdigest()

    def _warn_of_cut(self, size: int) -> None:
        warn(self.name, f"the last sample is cut short; dropping its {size} bytes")

    def stretches(
        self, start: int = 0, stop: int | None = None
    ) -> list[tuple[Capture, int | None]]:
        """The captures, cut down to samples [start, stop), each with where it ends."""
        found = []
        for number in range(
            max(bisect.bisect_right(self._starts, start) - 1, 0), len(self._starts)
        ):
            capture, is_last = self.captures[number], number + 1 == len(self._starts)
            end = self.samples if is_last else self._starts[number + 1]
            first = max(capture.start, start)
            last = min((limit for limit in (end, stop) if limit is not None), default=None)
            if last is not None and first >= last:
                break
            found.append((capture if first > start else self._from(capture, first), last))
        return found

    def _from(self, capture: Capture, first: int) -> Capture:
        """The rest of a capture, as a beginning: what went before does not count."""
        time, rate = capture.time, capture.samp_rate
        if time is not None and rate:
            time += (first - capture.start) / rate
        return replace(
            capture,
            start=first,
            time=time,
            lost_before=None,
            retuned=capture.retuned and first == capture.start,
            elapsed=self.seconds_at(first) if rate else None,
        )

    def seconds_at(self, sample: int) -> float:
        """From the first sample. With no rate, it is the sample's number."""
        capture = self.captures[max(bisect.bisect_right(self._starts, sample) - 1, 0)]
        if capture.elapsed is None or not capture.samp_rate:
            return sample
        return capture.elapsed + (sample - capture.start) / capture.samp_rate

    def utc_of(self, sample: int, time: float) -> float:
        """Since the epoch, for what was found at this sample and `time` of a live recording."""
        return self.dates.at(sample) if self.captures[0].time is None else time

    def _sample_at(self, seconds: float) -> int:
        if not self.samp_rate:
            return round(seconds)
        after = bisect.bisect_right(self.captures, seconds, key=lambda each: each.elapsed or 0)
        capture = self.captures[after - 1]
        return capture.start + round((seconds - (capture.elapsed or 0)) * (capture.samp_rate or 1))

    def span(self, start: float = 0.0, duration: float | None = None) -> tuple[int, int | None]:
        """Seconds as sample numbers. With no rate, they are sample numbers already."""
        first = self._sample_at(start)
        if first and self.samples is not None and first >= self.samples:
            length = f"{self.seconds_at(self.samples):.6g} {'s' if self.samp_rate else 'samples'}"
            raise InputError(f"{self.name}: the start, {start:g}, is past the end at {length}")
        return first, None if duration is None else self._sample_at(
            self.seconds_at(first) + duration
        )

    def read(self, start: int, count: int, into: Array | None = None) -> Array:
        """Up to `count` samples from `start`, of `input_type`. They may be put in `into`.

        A pipe gives what has come within a tenth of a second, and cannot go back. Once it has
        ended, `samples` is known.
        """
        storage = self._storage
        with reading(self.name):
            if not isinstance(storage, Storage):
                return self._encoding.decode(self._from_pipe(storage, start, count))
            places, done = self._places(start, count), 0
            total = sum(size for _, size in places)
            if into is not None and self._encoding.is_native and into.nbytes >= total:
                raw = into.reshape(-1).view(np.uint8)[:total]
            else:
                raw = np.empty(total, np.uint8)
            for offset, size in places:
                storage.fill(offset, raw[done : done + size])
                done += size
            return self._encoding.decode(raw)

    def read_complex(self, start: int = 0, count: int | None = None) -> Array:
        """`count` samples from `start`, or all that are left, as complex64 at full scale 1."""
        start = checks.whole("start", start, 0, 2**62)
        stop = None if count is None else start + checks.whole("count", count, 0, 2**62)
        blocks = map(self._encoding.sample_type.to_complex, self.blocks(start, stop))
        return np.concatenate([np.empty(0, np.complex64), *blocks])

    def lend(self, start: int, count: int) -> Array:
        """As `read`, with no copy where that can be done. Call `check_lent` after using them."""
        if isinstance(self._storage, Storage) and len(places := self._places(start, count)) == 1:
            with reading(self.name):
                if (raw := self._storage.lend(*places[0])) is not None:
                    return self._encoding.decode(raw)
        return self.read(start, count)

    def check_lent(self) -> None:
        if isinstance(self._storage, Storage):
            with reading(self.name):
                self._storage.check_lent()

    def _places(self, start: int, count: int) -> list[tuple[int, int]]:
        """Where these samples are, as (offset, bytes)."""
        frame, places = self._encoding.frame_size, []
        start, count = int(start), int(count)  # A numpy int32 would overflow.
        at, stop = start * frame, min(start + count, self._stored) * frame
        while at < stop:
            extent = bisect.bisect_right(self._firsts, at) - 1
            size = min(stop, self._firsts[extent + 1]) - at
            places.append((self._offsets[extent] + at - self._firsts[extent], size))
            at += size
        return places

    def _from_pipe(self, pipe: Flow, start: int, count: int) -> Array:
        frame, skip = self._encoding.frame_size, start - self._piped
        if skip < 0:
            raise InputError("a pipe cannot go back")
        raw = pipe.read(min(skip or count, BLOCK_BYTES // frame) * frame, frame, 0.1)
        if raw is None:
            if pipe.leftover and self.samples is None:
                self._warn_of_cut(pipe.leftover)
            self.samples = self._piped
            return np.empty(0, np.uint8)
        if len(raw):
            first, self._piped = self._piped, self._piped + len(raw) // frame
            self.dates.note_arrival(first, self._piped)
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
