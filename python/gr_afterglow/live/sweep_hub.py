"""The hub of sweeps. Each is one row of the waterfall."""

import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.trigger import Capturing
from gr_afterglow.engine.sweep.engine import SweepEngine
from gr_afterglow.engine.sweep.span import SpanEngine
from gr_afterglow.results.events import Event
from gr_afterglow.results.glance import Glance
from gr_afterglow.results.losses import Losses
from gr_afterglow.results.passes import Pass
from gr_afterglow.results.signals import Signal

from .commands import Arm, Command, Configure, Learn, Reset, SetMask, StopAt
from .history import NOTHING
from .local_hub import LocalHub
from .status import SweepStatus, TriggerStatus
from .sweep_spotter import KeptPass, SweepSpotter

_MOST_KEPT_LEVELS = 2**23


class SweepHub(LocalHub):
    no_lens = "a sweep keeps no samples"

    def __init__(self, engine: SpanEngine[Any], statistic: str) -> None:
        super().__init__(engine.device.name)
        self.engine, self._statistic = engine, statistic
        self.is_whole = False
        """Whether the sweeps are those of a file, all of which are to be shown."""
        self._kept: deque[KeptPass] = deque()
        self._end, self._seen_at = -np.inf, -1
        engine.listeners.append(self._on_pass)

    @property
    def settings(self) -> Settings:
        settings: Settings = self.engine.settings
        return settings

    def open_spotter(self) -> SweepSpotter:
        return SweepSpotter(self._kept)

    def _on_pass(self, whole: Pass | None, events: list[Event], signals: list[Signal]) -> None:
        if whole is None:
            return
        for db, begin, end in whole.rows(self._statistic):
            # The time in which the source went back to the start belongs to the row.
            if begin == whole.begin and begin - self._end < self.engine.revisit_time:
                begin = self._end
            self._end, row = max(end, self._end + 1e-6), np.nan_to_num(db, nan=NOTHING)[None]
            self._publish_rows(
                whole.settings, row, begin, np.zeros(1), np.array([self._end - begin])
            )
        self._publish_events(events)
        self._kept.append(KeptPass(whole, self._clock, self._to_true_time))
        while len(self._kept) * whole.settings.bins > _MOST_KEPT_LEVELS:
            self._kept.popleft()
        self._has_news = True

    def ask_for_glance(self) -> None:
        if isinstance(engine := self.engine, SweepEngine) and engine.scan.tuning != self._seen_at:
            self._seen_at, self._has_news = engine.scan.tuning, True
        super().ask_for_glance()

    def _glance_taker(self) -> Callable[[], tuple[Glance, float]]:
        return partial(_glance, self.engine)

    def _errand(self, command: Command) -> Callable[[], None]:
        return partial(self._carry_out, command, self.engine)

    def _carry_out(self, command: Command, engine: SpanEngine[Any]) -> None:
        match command:
            case Configure({"repeat": repeat}):
                engine.mask.repeat = repeat
            case Configure(changes):
                self.is_building = True
                engine.configure(**changes)
            case Reset():
                engine.reset()
            case SetMask(mask_db):
                engine.set_mask(mask_db)
            case Learn(seconds):
                with engine.working():
                    engine.mask.learn(seconds)
            case Arm(armed):
                engine.mask.armed = armed
            case StopAt(hz) if isinstance(engine, SweepEngine):
                engine.resume() if hz is None else engine.stop_at(hz)
            case _:
                raise SettingsError(self.no_lens)

    def _trigger_status(self) -> TriggerStatus:
        watch = self.engine.mask
        return TriggerStatus(
            watch.mask, watch.armed, watch.learning, watch.repeat, Capturing(), None, 0
        )

    def _sweep_status(self) -> SweepStatus:
        engine = self.engine
        if not isinstance(engine, SweepEngine):
            return SweepStatus(engine.sweeps, engine.revisit_time, is_whole=self.is_whole)
        self.bad_spectra = engine.panorama.bad_spectra
        return SweepStatus(
            engine.sweeps,
            engine.revisit_time,
            shortest_event=engine.shortest_event,
            progress=engine.scan.tuning / len(engine.scan.plan),
            missed_tunings=engine.missed_tunings,
            stopped_at=engine.stopped_at,
        )

    def _losses(self) -> Losses:
        """Settling is most of what a sweep does, and nothing amiss."""
        return Losses(self.engine.losses.gaps, self.engine.losses.lost_samples)

    def _release(self) -> None:
        super()._release()
        del self.engine


def _glance(engine: SpanEngine[Any]) -> tuple[Glance, float]:
    began = time.monotonic()
    return engine.glance(), began
