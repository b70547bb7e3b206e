"""The samples behind the waterfall: where they are kept, and when each came."""

import bisect
import threading
from collections import deque
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from gr_afterglow.core import native
from gr_afterglow.core.samples import Array, SampleType
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.sources.recordings.recording import Recording

_MOST_STRETCHES = 4096


@dataclass(frozen=True)
class Stretch:
    """Samples [first, end) of one tuning, with no gap. `begin` is on the waterfall's clock."""

    settings: Settings
    first: int
    end: int
    begin: float
    to_true_time: float
    is_dated: bool

    def time_of(self, sample: float) -> float:
        return self.begin + (sample - self.first) / self.settings.samp_rate

    def within(self, first: int, end: int) -> "Stretch | None":
        first, end = max(first, self.first), min(end, self.end)
        return (
            replace(self, first=first, end=end, begin=self.time_of(first)) if first < end else None
        )

    def adjoins(self, after: "Stretch") -> bool:
        is_on_time = abs(self.time_of(after.first) - after.begin) * after.settings.samp_rate < 1
        return is_on_time and self.first <= after.first <= self.end <= after.end

    def during(self, begin: float, end: float) -> "Stretch | None":
        first, last = (
            self.first + (t - self.begin) * self.settings.samp_rate for t in (begin, end)
        )
        return self.within(round(max(first, self.first)), round(min(last, self.end)))


class Index:
    """The latest stretches. The stream's thread adds to it, and any may read."""

    def __init__(self) -> None:
        self._stretches: deque[Stretch] = deque(maxlen=_MOST_STRETCHES)
        self._lock = threading.Lock()
        self._breaks: deque[int] = deque(maxlen=_MOST_STRETCHES)
        """Where the stream's samples stopped, to go on at another position."""
        self._fed_until = 0

    def note_fed(self, first: int, count: int) -> None:
        with self._lock:
            if first != self._fed_until:
                self._breaks.append(self._fed_until)
            self._fed_until = first + count

    def add(self, new: Stretch) -> None:
        """`new` reaches to the end of its last window, so it overlaps the next."""
        with self._lock:
            last = self._stretches[-1] if self._stretches else None
            if last and _continues(last, new):
                self._stretches[-1] = replace(last, end=new.end)
                return
            if last and last.end < new.first:  # It also has the samples that filled no window.
                while self._breaks and self._breaks[0] < last.end:
                    self._breaks.popleft()
                end = min(new.first, self._breaks[0]) if self._breaks else new.first
                if end - last.end < last.settings.hop:
                    self._stretches[-1] = replace(last, end=end)
            self._stretches.append(new)

    def during(self, begin: float, end: float) -> list[Stretch]:
        with self._lock:
            stretches = list(self._stretches)
        near = (each for each in stretches if each.begin < end and each.time_of(each.end) > begin)
        return [part for each in near if (part := each.during(begin, end))]


def _continues(last: Stretch, new: Stretch) -> bool:
    old, now = last.settings, new.settings
    follows = new.first == last.end - old.length + old.hop and last.to_true_time == new.to_true_time
    on_time = abs(last.time_of(new.first) - new.begin) < 1 / now.samp_rate + 1e-6
    return (
        follows and on_time and (old.center_freq, old.samp_rate) == (now.center_freq, now.samp_rate)
    )


class Store(Protocol):
    @property
    def kept(self) -> list[tuple[int, int]]:
        """The first and the end of each run of samples that can be read."""

    def read(self, first: int, end: int) -> Array | None:
        """None if they are no longer there."""

    def hold(self, held: bool) -> None:
        """While any viewer holds it, nothing is overwritten."""


def kept_of(came: list[Stretch], store: Store) -> list[Stretch]:
    runs = store.kept
    ends, parts = [end for _, end in runs], []
    for each in came:
        for first, end in runs[bisect.bisect_right(ends, each.first) :]:
            if not (part := each.within(first, end)):
                break
            parts.append(part)
    return parts


class FileStore:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording

    @property
    def kept(self) -> list[tuple[int, int]]:
        return [(0, self._recording.samples or 0)]

    def read(self, first: int, end: int) -> Array | None:
        return self._recording.read(first, end - first)

    def hold(self, held: bool) -> None:
        pass


@dataclass
class _Run:
    """Samples that were kept without a break. Adding `shift` gives a sample's count on the tape."""

    first: int
    end: int
    shift: int


class Tape:
    """A ring of a stream's latest samples. Its memory is taken as it fills."""

    def __init__(self, kind: SampleType, most_bytes: int) -> None:
        self._kind, self._length = kind, most_bytes // kind.size
        self._ring: Array | None = None
        self._runs: deque[_Run] = deque(maxlen=_MOST_STRETCHES)
        self._written = self._holders = 0
        self._lock = threading.Lock()
        self.is_on = True

    @property
    def kept(self) -> list[tuple[int, int]]:
        with self._lock:
            return [(run.first, run.end) for run in self._runs]

    def hold(self, held: bool) -> None:
        with self._lock:
            self._holders += 1 if held else -1

    def add(self, samples: Array, position: int) -> None:
        with self._lock:
            if self._holders or not (self.is_on and self._length and len(samples)):
                return
            if self._ring is None:
                self._ring = self._kind.empty(self._length)
            runs, end, samples = self._runs, position + len(samples), samples[-self._length :]
            first = end - len(samples)
            if runs and first < runs[-1].end:  # The stream has gone back.
                runs.clear()
            if not runs or first > runs[-1].end:
                runs.append(_Run(first, first, self._written - first))
            for place, part in self._places(self._written, self._written + len(samples)):
                native.copy(_as_bytes(self._ring[place]), _as_bytes(samples[part]))
            runs[-1].end, self._written = end, self._written + len(samples)
            oldest = self._written - self._length
            while runs[0].end + runs[0].shift <= oldest:
                runs.popleft()
            runs[0].first = max(runs[0].first, oldest - runs[0].shift)

    def read(self, first: int, end: int) -> Array | None:
        with self._lock:
            run = next((r for r in reversed(self._runs) if r.first <= first and end <= r.end), None)
            if self._ring is None or run is None:
                return None
            places = self._places(first + run.shift, end + run.shift)
            return np.asarray(np.concatenate([self._ring[place] for place, _ in places]))

    def _places(self, first: int, end: int) -> list[tuple[slice, slice]]:
        """In the ring, and among those samples."""
        at, count = first % self._length, end - first
        before_wrap = min(count, self._length - at)
        places = [(slice(at, at + before_wrap), slice(0, before_wrap))]
        if count > before_wrap:
            places.append((slice(0, count - before_wrap), slice(before_wrap, count)))
        return places


def _as_bytes(samples: Array) -> Array:
    return samples.reshape(-1).view(np.uint8)
