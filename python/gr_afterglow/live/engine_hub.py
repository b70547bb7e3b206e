"""The hub of an engine in this process."""

import time
from collections.abc import Callable
from functools import partial

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.comparing import check_reference
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.engine.trigger.watcher import TriggerWatcher
from gr_afterglow.engine.window_engine import WindowEngine
from gr_afterglow.opencl.ops.spectrum import built_in
from gr_afterglow.results.events import Event
from gr_afterglow.results.frames import Frames
from gr_afterglow.results.glance import Glance
from gr_afterglow.results.losses import Losses

from .commands import Arm, Command, Configure, Learn, Refit, Reset, SetCapturing, SetMask
from .lens import Lens
from .local_hub import LocalHub
from .prebuild import prebuild
from .spotter import Spotter
from .status import TriggerStatus
from .tape import Index, Store, Stretch, Tape


class EngineHub(LocalHub):
    """The engine's first output is what the waterfall's rows hold. `store` has their samples."""

    def __init__(self, engine: WindowEngine, trigger: TriggerWatcher, store: Store) -> None:
        super().__init__(engine.device.name)
        self.engine, self.trigger = engine, trigger
        self._store, self._index = store, Index()
        engine.on_samples = partial(_keep, self._index, store)
        self.on_results: Callable[[list[Frames[Settings]], list[Event]], None] = lambda *_: None
        self.good_spectra = 0
        self._time_is_absolute = False

    @property
    def settings(self) -> Settings:
        return self.engine.settings

    def open_lens(self) -> Lens:
        return Lens(self._index, self._store, _placement_of(self.engine), self.engine.outputs[0])

    def open_spotter(self) -> Spotter:
        return Spotter(self._index, self._store, _placement_of(self.engine))

    def before_feeding(self) -> None:
        """For the stream's thread: rows become as fine as any viewer would like."""
        wishes = (each.row_seconds for each in self._subscriptions)
        self.engine.row_seconds = min(filter(None, wishes), default=None)

    def gather(self, wait: bool = False) -> list[Event]:
        """For the stream's thread: passes on the engine's frames and events. Returns the events."""
        batches, events = self.engine.frames(wait), self.trigger.events(wait)
        timeline, statistic = self.engine.timeline, self.engine.outputs[0]
        if timeline.absolute != self._time_is_absolute:
            self._time_is_absolute = timeline.absolute
            self.splice()  # Setting the clock is no gap.
        for frames in batches:
            first, rate = int(frames.start[0]), frames.settings.samp_rate
            begins, ends = (frames.start - first) / rate, (frames.end - first) / rate
            settings = frames.settings
            rows = self._publish_rows(
                settings, frames[statistic], timeline.time_at(first), begins, ends
            )
            end = int(frames.end[-1]) + settings.length - settings.hop
            begin = float(rows.begins[0])
            self._index.add(
                Stretch(settings, first, end, begin, self._to_true_time, timeline.absolute)
            )
            self.good_spectra += int(frames.spectra.sum())
            self.bad_spectra += int(frames.bad_spectra.sum())
            self._has_news = True
        self._publish_events(events)
        self.on_results(batches, events)
        return events

    def _glance_taker(self) -> Callable[[], tuple[Glance, float]]:
        return partial(_glance, self.engine)

    def _errand(self, command: Command) -> Callable[[], None]:
        return partial(self._carry_out, command, self.engine, self.trigger)

    def _carry_out(self, command: Command, engine: WindowEngine, trigger: TriggerWatcher) -> None:
        match command:
            case Configure(changes):
                wanted = engine.check(changes)[0]
                check_reference(wanted)
                if built_in(wanted) != built_in(engine.settings):
                    self.is_building = True
                    prebuild(wanted, _placement_of(engine), engine.outputs)
                engine.configure(**changes)
            case Refit(ref_level, range_db):
                engine.configure(ref_level=ref_level, range_db=range_db)
            case Reset():
                engine.reset()
            case SetMask(mask_db):
                trigger.set_mask(mask_db)
            case Learn(seconds):
                trigger.learn(seconds)
            case Arm(armed):
                trigger.arm(armed)
            case SetCapturing(changes):
                trigger.set_capturing(trigger.capturing.replace(**changes))

    def _trigger_status(self) -> TriggerStatus:
        trigger = self.trigger
        return TriggerStatus(
            mask=trigger.mask,
            armed=trigger.armed,
            learning=trigger.learning,
            repeat=trigger.rules.repeat,
            capturing=trigger.capturing,
            captures_saved=trigger.captures_saved,
            captures_lost=trigger.captures_lost,
        )

    def _losses(self) -> Losses:
        return self.engine.losses

    def _slowness(self) -> float:
        return self.engine.slowness

    def _release(self) -> None:
        super()._release()
        del self.engine, self.trigger, self._store


def _glance(engine: WindowEngine) -> tuple[Glance, float]:
    with engine.working():
        engine.pipeline.queue.finish()  # The stream's own work is not the glance's time.
        began = time.monotonic()
        return engine.glance(), began


def _keep(index: Index, store: Store, samples: Array, position: int) -> None:
    index.note_fed(position, len(samples))
    if isinstance(store, Tape):
        store.add(samples, position)


def _placement_of(engine: WindowEngine) -> Placement:
    """As plain values, which another process can be given."""
    return engine.placement.replace(device=engine.device.index)
