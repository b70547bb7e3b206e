"""The base of blocks that take IQ, which follow the radio's tags."""

import weakref
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import Any, TypeVar

import numpy as np

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import names_with
from gr_afterglow.core.settings.effects import RETUNE, Effect
from gr_afterglow.core.settings.following import Following
from gr_afterglow.core.settings.placement import Buffering
from gr_afterglow.engine.stream_engine import StreamEngine
from gr_afterglow.opencl.device import Device

from ._base import logger_of, signature_of
from ._engine_worker import EngineWorker
from ._follower import Follower
from ._messages import FREQ, frequency_in
from ._route import route_to
from ._setters import Changes
from ._stream import StreamBlock
from ._wiring import Streams
from ._worker import Message, Tags

# Each call costs up to a millisecond, whatever its length.
_CPU_BUFFER_ITEMS = 2**22
_GPU_BUFFER_BYTES = 2**28

OF_THE_KERNELS = names_with(Settings, Effect.KERNELS)

_E = TypeVar("_E", bound=StreamEngine[Settings, Any])


def usual_buffer_items(device: Device, settings: Settings) -> int:
    if device.type == "cpu":
        return _CPU_BUFFER_ITEMS
    return _GPU_BUFFER_BYTES // settings.sample_type.size


class IqWorker(EngineWorker[_E]):
    """`fixed` names the settings that the size of an output item depends on."""

    count_arrived: "weakref.WeakMethod[Callable[[], int]] | None" = None
    """The block's count of the items written to its input, which is fresher than `arrived`."""

    def __init__(
        self, name: str, engine: _E, following: Following, fixed: tuple[str, ...] = ()
    ) -> None:
        super().__init__(engine)
        self.name, self._fixed = name, fixed
        self.log = logger_of(name)
        # Weakly, so that the engine is freed with its block, and not at some later collection.
        owner = weakref.proxy(self)
        self.follower = Follower(engine, following, self.log, lambda text: owner.remark(text))

    def remark(self, text: str) -> None:
        self.log.warn(text)

    def settling_time(self) -> float:
        """For the retune that has just been made."""
        return self.engine.settings.settle

    def pace(self) -> tuple[float | None, float]:
        return self.engine.settings.samp_rate, 1 / self.items_for(1)

    def configure(self, changes: dict[str, Any]) -> None:
        settings = self.engine.settings
        for name in self._fixed:
            if name in changes and not np.array_equal(changes[name], getattr(settings, name)):
                raise SettingsError(f"{name} sets the size of an output, so it cannot change")
        if self._fixed and (sizing := sorted({"one_sided", "zoom_span"} & set(changes))):
            after = self.engine.check(changes)[0]
            if after.bins != settings.bins or (
                "levels" in self._fixed and after.levels != settings.levels
            ):
                raise SettingsError(f"{sizing[0]} would change the size of an output here")
        if "center_freq" not in changes and "samp_rate" not in changes:
            self.engine.configure(**changes)
            return
        changes = self.follower.with_zoom_in_band(changes)
        arrived = self._count_arrived()
        # Under one lock, so that no sample slips in between. New kernels are built without it.
        with nullcontext() if OF_THE_KERNELS & set(changes) else self.engine.guard.lock:
            is_retune = RETUNE in self.engine.configure(**changes)
            if is_retune and arrived and (seconds := self.settling_time()):
                self.engine.settle(seconds, after=arrived)  # What is waiting is of the old tuning.

    def _count_arrived(self) -> int:
        count = self.count_arrived and self.count_arrived()
        return count() if count else self.arrived

    def configure_for_setters(self, changes: dict[str, Any]) -> None:
        self.configure(changes)

    def start(self, resumes: bool) -> None:
        self.follower.restart()
        self.engine.mark_gap()  # A restart drops whatever was in the buffers.
        super().start(resumes)

    def look_ahead(self, items: Array, tags: Tags, position: int) -> None:
        self.follower.read(items, tags, position)

    def _analyse(self, items: Array, tags: Tags, position: int) -> Tags:
        places, passed = self.follower.read(items, tags, position)
        done = 0
        for place in places:
            passed += self._feed_from(done, items[done : place.index])
            done, before = place.index, self.engine.settings.center_freq
            passed += self.follower.follow(place, self.arrived - position - done)
            if self.engine.settings.center_freq != before and position + done:
                self._on_tagged_retune(self.engine.settings.center_freq - before)
        passed += self._feed_from(done, items[done:])
        return sorted(passed, key=lambda pair: pair[0])

    def _feed_from(self, index: int, samples: Array) -> Tags:
        """Returns the tags that announce a new axis there."""
        with self.engine.guard.lock:
            tags = self.follower.axis_tags(index) if len(samples) else []
            self._feed(samples)
            return tags

    def _on_tagged_retune(self, by_hz: float) -> None:
        pass

    def finish(self) -> Iterable[Message]:
        self.engine.interrupt(Effect.GAP | Effect.EVENT)
        return ()

    def _feed(self, samples: Array) -> None:
        self.engine.feed(samples)


class IqBlock(StreamBlock):
    _worker: IqWorker[Any]

    def __init__(
        self,
        worker: IqWorker[Any],
        outputs: list[Any],
        buffering: Buffering,
        most_outputs: int = 0,
    ) -> None:
        self._engine = engine = worker.engine
        most = usual_buffer_items(engine.device, engine.settings)
        item = signature_of(engine.settings.sample_type)
        super().__init__(
            worker.name, worker, item, outputs, most, buffering.buffer_items, most_outputs
        )
        self._takes = engine.settings.input_type
        worker.count_arrived = weakref.WeakMethod(self._arrived)
        self._changes = Changes(worker.log, worker.configure, worker.configure_for_setters)
        self.message_port_register_in(FREQ)
        self.set_msg_handler(FREQ, self._on_freq)

    def before_start(self, streams: Streams, resumes: bool) -> None:
        super().before_start(streams, resumes)
        self._worker.follower.set_route(route_to(self, streams))

    def _warn(self, text: str) -> None:
        self._worker.remark(text)

    @property
    def settings(self) -> Settings:
        settings: Settings = self._engine.settings
        return settings

    @property
    def device(self) -> Device:
        device: Device = self._engine.device
        return device

    @property
    def gaps(self) -> int:
        """Breaks in the stream so far: overflows, jumps of the clock, and restarts."""
        return int(self._engine.losses.gaps)

    @property
    def lost_samples(self) -> int:
        """Samples lost in those gaps whose length is known."""
        return int(self._engine.losses.lost_samples)

    @property
    def settling_samples(self) -> int:
        """Samples left out after retunes."""
        return int(self._engine.losses.settling_samples)

    def configure(self, **changes: Any) -> bool:
        """Changes settings from any thread, all or none. A refusal is logged."""
        return self._changes.configure(changes)

    def _on_freq(self, message: Any) -> None:
        def retune() -> None:
            frequency = frequency_in(message)
            if frequency is None:
                self._log.error(f"refused: no frequency in the message {message!s:.80}")
            else:
                self.set_center_freq(frequency)

        self._guarded(retune)
