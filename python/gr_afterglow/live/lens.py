"""A closer look: kept samples go through an engine of their own, on a thread of their own.

So the stream, and a trigger that watches it, are left as they are.
"""

import itertools
import math
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np

from gr_afterglow.core.errors import reported
from gr_afterglow.core.files import PathLike
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.comparing import ReferenceLevels
from gr_afterglow.core.settings.effects import Effect
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.engine.watcher import Watcher
from gr_afterglow.engine.window_engine import WindowEngine
from gr_afterglow.opencl.ops.spectrum import built_in
from gr_afterglow.results.frames import Frames
from gr_afterglow.results.glance import Glance

from .excerpt import save_excerpt
from .focus import Sight, focused
from .prebuild import prebuild
from .rows import Rows
from .tape import Index, Store, Stretch, kept_of
from .totals import JoinedTotals

_CHUNK = 2**20
_MOST_SAMPLES = 2**28
_MOST_TUNINGS = 1024
_LEAST_KEPT = 0.9
# Following the stream, it skips ahead when it is this many seconds behind.
_LONGEST_LAG = 0.5
_OUTPUTS = ("max", "mean")


@dataclass
class Closeup:
    sight: Sight
    rows: list[Rows] = field(default_factory=list)
    power: list[Array] = field(default_factory=list)
    """(time, level) of all that is within the sight's frequencies."""
    glance: Glance | None = None
    is_retuned: bool = False
    """Whether the glance joins spectra of several tunings."""
    lack: str = ""
    """Why there is nothing to show."""


class Lens:
    """One viewer's. It does one thing at a time, and `look` makes it give up an earlier sight."""

    def __init__(self, index: Index, store: Store, placement: Placement, statistic: str) -> None:
        self._index, self._store, self._placement = index, store, placement
        self._statistic = statistic
        self._thread = ThreadPoolExecutor(1, "afterglow-lens")
        self._engine: WindowEngine | None = None
        self._wanted: tuple[Sight, Settings] | None = None
        self._followed: tuple[Sight, Settings] | None = None
        self._reached: Stretch | None = None
        """The samples that were fed last."""
        self._tuned: Settings | None = None
        """The stream's settings when the engine was last tuned. Slight retunes leave it so."""
        self._is_held = False
        self.is_building = False

    def hold(self, held: bool) -> None:
        if held != self._is_held:
            self._is_held = held
            self._store.hold(held)

    def close(self) -> None:
        self._wanted = None
        self.hold(False)
        self._thread.shutdown(wait=False)

    def give_up(self) -> None:
        self._wanted = self._followed = None

    def look(self, sight: Sight, settings: Settings, now: float) -> "Future[Closeup]":
        """With a sight that follows the stream, each look gives what has come since the last."""
        if self._wanted != (sight, settings):
            self._wanted = sight, settings
        return self._thread.submit(self._attempt, self._wanted, now)

    def save(
        self, path: PathLike, time: tuple[float, float], freq: tuple[float, float], knows_rate: bool
    ) -> "Future[str]":
        """The result says what was saved."""
        stretches = self._index.during(*time)
        return self._thread.submit(save_excerpt, path, self._store, stretches, freq, knows_rate)

    def _attempt(self, wanted: tuple[Sight, Settings], now: float) -> Closeup:
        closeup = Closeup(wanted[0])
        try:
            closeup.lack = self._look(wanted, now, closeup)
        except Exception as error:
            self._engine = self._followed = None
            closeup.lack = reported(error)
        finally:
            self.is_building = False
        return closeup

    def _look(self, wanted: tuple[Sight, Settings], now: float, closeup: Closeup) -> str:
        sight, own = wanted
        if isinstance(own.calibration, ReferenceLevels):
            return "the reference fits only the stream's own bins"
        if (settings := focused(own, sight)) is None:
            return "that is outside the band"
        goes_on = sight.end is None and self._followed and is_same_look(self._followed, wanted)
        window, end = settings.length / settings.samp_rate, now if sight.end is None else sight.end
        begin = end - sight.seconds - window / 2
        if goes_on and self._reached:
            begin = max(self._reached.time_of(self._reached.end), now - window - self._lag(sight))
        came = self._index.during(begin, math.inf if sight.end is None else end + window / 2)
        kept = kept_of(came, self._store)
        if lack := _lack(came, kept, whole=sight.end is not None):
            return lack
        if not goes_on:
            self._start(settings)
        self._followed = wanted if sight.end is None else None
        totals = JoinedTotals()
        for stretch in kept:
            if self._wanted is not wanted:
                break
            if not self._is_nudge(stretch, sight):
                if sight.end is not None:
                    self._take_totals(totals, settings)
                self._tune(stretch, wanted)
            for frames in self._analysed(stretch, wanted):
                self._add(closeup, frames, stretch)
        if self._wanted is wanted and sight.end is not None:
            self._take_totals(totals, settings)
            closeup.glance = totals.glance()
            closeup.is_retuned = len({each.settings.center_freq for each in kept}) > 1
            if totals.left_out:
                return "the rate changes within this time"
        elif self._wanted is wanted and self._engine and self._reached:
            glance = self._engine.glance()
            closeup.glance = replace(glance, settings=self._relabelled(self._reached))
        has_spectra = closeup.glance and closeup.glance.traces.spectra
        return "" if has_spectra else "too few samples are kept for this resolution"

    @staticmethod
    def _lag(sight: Sight) -> float:
        return max(sight.seconds, _LONGEST_LAG)

    def _start(self, settings: Settings) -> None:
        if self._engine is None or built_in(settings) != built_in(self._engine.settings):
            self.is_building = True
            prebuild(settings, self._placement, _OUTPUTS)
            self._engine = WindowEngine(settings, self._placement, _OUTPUTS, Watcher())
            self.is_building = False
        self._engine.drop_results()
        self._engine.interrupt(Effect.STATISTICS | Effect.HOLD)
        self._reached = self._tuned = None

    def _is_nudge(self, stretch: Stretch, sight: Sight) -> bool:
        """Doppler tracking must not end a long window, so the engine goes on as it is tuned."""
        if not (self._tuned and self._reached):
            return False
        now, before = stretch.settings, self._reached.settings
        is_slight = abs(now.center_freq - before.center_freq) < now.axis.bin_hz
        most = sight.width_hz / 4 if sight.is_coarse_with(now) else now.axis.bin_hz
        is_near = abs(now.center_freq - self._tuned.center_freq) < most
        return is_slight and is_near and now.samp_rate == before.samp_rate

    def _tune(self, stretch: Stretch, wanted: tuple[Sight, Settings]) -> None:
        (sight, own), engine = wanted, self._engine
        tuning = {name: getattr(stretch.settings, name) for name in ("center_freq", "samp_rate")}
        own = own.replace(zoom_span=None, **tuning) if _moved(own, tuning) else own
        settings = focused(own, sight)
        self._tuned, self._reached = (own if settings else None), None
        if engine and settings and (names := settings.differences(engine.settings)):
            engine.configure(**{name: getattr(settings, name) for name in names})

    def _relabelled(self, stretch: Stretch) -> Settings:
        """The engine's settings, with the true frequencies of that stretch."""
        assert self._engine and self._tuned
        own, shift = self._engine.settings, stretch.settings.center_freq - self._tuned.center_freq
        if not shift:
            return own
        zoom = {} if own.zoom_center is None else {"zoom_center": own.zoom_center + shift}
        return own.replace(center_freq=stretch.settings.center_freq, **zoom)

    def _take_totals(self, totals: JoinedTotals, onto: Settings) -> None:
        if self._engine and self._reached:
            totals.add(self._engine.totals(), self._relabelled(self._reached).axis, onto)
            self._engine.interrupt(Effect.STATISTICS | Effect.HOLD)

    def _analysed(
        self, stretch: Stretch, wanted: tuple[Sight, Settings]
    ) -> Iterator[Frames[Settings]]:
        sight, engine, reached = wanted[0], self._engine, self._reached
        if engine is None or self._tuned is None:
            return
        engine.row_seconds = sight.seconds / sight.pixels[0]
        first = stretch.first
        if reached and reached.adjoins(stretch):
            first = reached.end
        else:
            engine.seek(first, None)
        for start in range(first, stretch.end, _CHUNK):
            samples = self._store.read(start, min(start + _CHUNK, stretch.end))
            if samples is None or self._wanted is not wanted:
                self._reached = None
                return
            engine.feed(samples)
            engine.launch_held()
            yield from engine.frames()
        self._reached = stretch

    def _add(self, closeup: Closeup, frames: Frames[Settings], stretch: Stretch) -> None:
        settings = self._relabelled(stretch)
        # Each row is drawn around the middle of its window.
        lead = stretch.begin + ((settings.length - settings.hop) / 2) / settings.samp_rate
        begins, ends = (
            lead + (at - stretch.first) / settings.samp_rate for at in (frames.start, frames.end)
        )
        to_true_time = np.full(len(begins), stretch.to_true_time)
        closeup.rows.append(
            Rows(settings.axis, frames[self._statistic], begins, ends, to_true_time)
        )
        within = frames["mean"][:, settings.axis.touching(*closeup.sight.freq)]
        power = np.exp(within * np.float32(math.log(10) / 10), dtype=np.float64).sum(axis=1)
        power *= settings.axis.bin_hz / settings.level_bandwidth_hz
        closeup.power.append(np.column_stack([(begins + ends) / 2, 10 * np.log10(power + 1e-300)]))


def _moved(own: Settings, tuning: dict[str, float]) -> bool:
    return any(getattr(own, name) != value for name, value in tuning.items())


def is_same_look(one: tuple[Sight, Settings], other: tuple[Sight, Settings]) -> bool:
    """A retune is followed stretch by stretch, so it is no reason to start again."""
    (sight, settings), (other_sight, others) = one, other
    return sight == other_sight and (
        settings is others or settings.differences(others) <= {"center_freq"}
    )


def _lack(came: list[Stretch], kept: list[Stretch], whole: bool) -> str:
    wanted, there = (sum(each.end - each.first for each in part) for part in (came, kept))
    if whole and (not there or there < _LEAST_KEPT * wanted):
        return "the samples of this time are not kept"
    if wanted and not there:
        return "the stream's samples are not being kept"
    hops = sum(
        abs(one.settings.center_freq - other.settings.center_freq) >= one.settings.axis.bin_hz
        for one, other in itertools.pairwise(kept)
    )
    if there > _MOST_SAMPLES or hops > _MOST_TUNINGS:
        return "too much is shown to analyse again"
    return ""
