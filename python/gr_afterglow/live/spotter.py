"""Finds the signals in kept samples, on a thread of its own, so the stream is left as it is."""

import math
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

from gr_afterglow.core.errors import reported
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.detector import (
    MOST_OVERLAP,
    Detecting,
    Extracting,
    check_detectable,
)
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.without_histogram import OF_THE_HISTOGRAM
from gr_afterglow.engine.detector.engine import DetectorEngine
from gr_afterglow.engine.detector.watcher import DetectorWatcher
from gr_afterglow.opencl.ops.spectrum import built_in
from gr_afterglow.results.signals import Signal

from .prebuild import prebuild_detector
from .tape import Index, Store, Stretch, kept_of

_CHUNK, _MOST_A_LOOK = 2**20, 2**24
_MOST_KEPT = 2000


@dataclass(frozen=True)
class Spot:
    """Its signal's time is on the waterfall's clock."""

    signal: Signal
    to_true_time: float
    is_open: bool
    """It may still be on, as far as the search has come."""


@dataclass(frozen=True, eq=False)
class Search:
    """From the time `begin` on."""

    rules: Detecting
    begin: float


@dataclass(frozen=True)
class Spotted:
    spots: tuple[Spot, ...] = ()
    reached: float = 0.0
    missed: float = 0.0
    """Seconds whose samples were not kept."""
    has_more: bool = False
    lack: str = ""


class Spotter:
    def __init__(self, index: Index, store: Store, placement: Placement) -> None:
        self._index, self._store, self._placement = index, store, placement
        self._thread = ThreadPoolExecutor(1, "afterglow-spotter")
        self._engine: DetectorEngine | None = None
        self._search: Search | None = None
        self._fed: Stretch | None = None

    def close(self) -> None:
        self._thread.shutdown(wait=False)

    def look(self, search: Search, is_still: bool) -> "Future[Spotted]":
        """Goes on with a search, or begins another. A stream that `is_still` may have ended."""
        return self._thread.submit(self._attempt, search, is_still)

    def _attempt(self, search: Search, is_still: bool) -> Spotted:
        if search is not self._search:
            self._search, self._engine, self._fed = search, None, None
            self._reached, self._missed, self._spots = search.begin, 0.0, dict[int, Spot]()
        try:
            has_more, lack = self._look(search, is_still), ""
        except Exception as error:
            has_more, lack = False, reported(error)
        return Spotted(tuple(self._spots.values()), self._reached, self._missed, has_more, lack)

    def _look(self, search: Search, is_still: bool) -> bool:
        """Returns whether more samples are waiting."""
        room = _MOST_A_LOOK
        for came in self._index.during(self._reached, math.inf):
            for kept in kept_of([came], self._store):
                part = kept.within(kept.first, kept.first + room)
                if part is None:
                    return True
                self._feed(part, search.rules)
                self._pass(came, part.begin)
                room, self._reached = room - (part.end - part.first), part.time_of(part.end)
                if part.end < kept.end:
                    return True
            self._pass(came, came.time_of(came.end))
        if is_still and self._engine:
            self._watcher.foretell()
            self._collect(is_open=False)
        return False

    def _pass(self, came: Stretch, until: float) -> None:
        self._missed += max(until - max(self._reached, came.begin), 0)
        self._reached = max(self._reached, until)

    def _feed(self, stretch: Stretch, rules: Detecting) -> None:
        fed = self._fed
        goes_on = bool(fed and fed.adjoins(stretch))
        if fed and self._engine and not goes_on and stretch.first < fed.end - fed.settings.length:
            self._watcher.finish()  # The recording has gone back.
        engine, has_changed = self._engine_for(stretch.settings, rules)
        first = fed.end if fed and goes_on and not has_changed else stretch.first
        if has_changed or not goes_on:
            engine.seek(first, stretch.begin)
            self._collect(is_open=False)
        self._fed = stretch
        for start in range(first, stretch.end, _CHUNK):
            samples = self._store.read(start, min(start + _CHUNK, stretch.end))
            if samples is None:  # The stream has overtaken the search.
                self._missed += (stretch.end - start) / stretch.settings.samp_rate
                self._fed = stretch.within(stretch.first, start)
                break
            engine.feed(samples)
        self._collect(is_open=True)

    def _engine_for(self, own: Settings, rules: Detecting) -> tuple[DetectorEngine, bool]:
        """With whether it had to change. A retune of less than a bin is passed over."""
        wanted = own.replace(overlap=min(own.overlap, MOST_OVERLAP), settle=0)
        check_detectable(wanted)
        if self._engine is None or built_in(wanted) != built_in(self._engine.settings):
            prebuild_detector(wanted, self._placement)
        if self._engine is None:
            self._watcher = DetectorWatcher(rules, Extracting())
            self._engine = DetectorEngine(wanted, self._placement, self._watcher)
            return self._engine, True
        present = self._engine.settings
        names = wanted.differences(present) - set(OF_THE_HISTOGRAM)
        is_slight = abs(wanted.center_freq - present.center_freq) < present.axis.bin_hz
        if not names or (names == {"center_freq"} and is_slight):
            return self._engine, False
        self._engine.configure(**{name: getattr(wanted, name) for name in names})
        return self._engine, True

    def _collect(self, is_open: bool) -> None:
        spots = self._spots
        # A signal that drifts outgrows the band with which it was first reported.
        for signal in self._watcher.signals() + (self._watcher.ongoing() if is_open else []):
            known = spots.get(
                signal.number, Spot(signal, self._fed.to_true_time if self._fed else 0, False)
            )
            spots[signal.number] = Spot(signal, known.to_true_time, is_open and signal.ongoing)
        for number in [n for n, spot in spots.items() if spot.is_open and not is_open]:
            signal = spots[number].signal
            longer = replace(signal, duration=max(signal.duration, self._reached - signal.time))
            spots[number] = replace(spots[number], signal=longer, is_open=False)
        for number in [n for n, spot in spots.items() if not spot.is_open][:-_MOST_KEPT]:
            del spots[number]
