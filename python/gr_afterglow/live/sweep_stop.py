"""The real-time analysis that a sweep's samples go to while it stays at one frequency."""

from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.trigger import TriggerSettings
from gr_afterglow.core.settings.viewing import WINDOW_LEVELS, Replaying
from gr_afterglow.engine.sweep.engine import SweepEngine
from gr_afterglow.engine.trigger.watcher import TriggerWatcher
from gr_afterglow.engine.window_engine import WindowEngine

from .engine_hub import EngineHub
from .status import RadioStatus
from .sweep_hub import SweepHub
from .tape import Tape
from .tuner import Tuner

_SHARED = "samp_rate", "input_type", "fft_size", "unit", "offset_db", "calibration", "ref_level"


class SweepTuner:
    """The plan depends on the rate, and the centre is the sweep's unless it has stopped."""

    def __init__(self, engine: SweepEngine, radio: Tuner | None, has_stopped: bool) -> None:
        self._engine, self._radio, self._has_stopped = engine, radio, has_stopped

    @property
    def status(self) -> RadioStatus:
        status = self._radio.status if self._radio else RadioStatus({}, 0.0, "")
        names = ("gain", "remove_dc") if self._has_stopped else ("gain",)
        own = {"center_freq": self._engine.steering.reached} if self._has_stopped else {}
        return replace(status, values=own | {n: v for n, v in status.values.items() if n in names})

    def tune(self, changes: dict[str, Any]) -> list[str]:
        if "center_freq" in changes:
            self._engine.stop_at(changes.pop("center_freq"))
        if not (changes and self._radio):
            return []
        with self._engine.changing_gain() if "gain" in changes else nullcontext():
            return self._radio.tune(changes)


class SweepHubs:
    """`radio` is there if the source has more than a centre that can be set."""

    def __init__(self, engine: SweepEngine, statistic: str, radio: Tuner | None = None) -> None:
        own = {name: getattr(engine.settings, name) for name in _SHARED}
        settings = Settings(levels=WINDOW_LEVELS, center_freq=engine.settings.freq_low, **own)
        trigger, placement = TriggerWatcher(TriggerSettings.pop_from({})), engine.placement
        live = WindowEngine(
            settings, placement.replace(device=engine.device), (statistic,), trigger
        )
        self.sweep = SweepHub(engine, statistic)
        self.stop = EngineHub(live, trigger, Tape(settings.sample_type, Replaying().replay_bytes))
        self.sweep.tuner = SweepTuner(engine, radio, has_stopped=False) if radio else None
        self.stop.tuner = SweepTuner(engine, radio, has_stopped=True)
        self._engine, self._losses = engine, engine.losses
        engine.on_stopped = self._feed

    def say(self, text: str) -> None:
        self.sweep.remark = self.stop.remark = text

    def fail(self, text: str) -> None:
        self.sweep.error = self.stop.error = text

    def abandon(self) -> None:
        self.sweep.abandon()
        self.stop.abandon()

    def _feed(self, samples: Array, continues: bool) -> None:
        sweep, hub, live = self._engine, self.stop, self.stop.engine
        if not continues:
            live.end_frame()
            hub.gather(wait=True)
            is_there = live.settings.center_freq == sweep.steering.reached
            live.configure(center_freq=sweep.steering.reached, samp_rate=sweep.settings.samp_rate)
            live.seek(sweep.position, sweep.timeline.time_at(sweep.position))
            if is_there and (new := sweep.losses - self._losses).gaps:
                live.mark_gap(new.lost_samples)
            else:
                live.reset()
        self._losses = sweep.losses
        hub.before_feeding()
        live.feed(samples)
        hub.gather(wait=True)
        hub.processed += len(samples)
