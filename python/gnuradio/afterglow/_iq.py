"""The base of blocks that take IQ: they follow the radio's tags, and pin its buffer."""

from collections.abc import Iterable
from typing import Any, Generic, TypeVar

import numpy as np

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.placement import Buffering
from gr_afterglow.engine.stream_engine import StreamEngine
from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.handles import Event
from gr_afterglow.opencl.ops.pinning import pins_in_place

from ._base import logger_of, signature_of
from ._messages import FREQ, TUNING_TAGS, frequency_in, key_of, number_in, time_in
from ._ring import ring_around
from ._setters import Changes
from ._stream import StreamBlock
from ._worker import Message, Tags, Worker

# Each call costs up to a millisecond, whatever its length.
_CPU_BUFFER_ITEMS = 2**22
_GPU_BUFFER_BYTES = 2**27

_E = TypeVar("_E", bound=StreamEngine[Settings, Any])


def usual_buffer_items(device: Device, settings: Settings) -> int:
    if device.type == "cpu":
        return _CPU_BUFFER_ITEMS
    return _GPU_BUFFER_BYTES // settings.sample_type.size


class IqWorker(Worker, Generic[_E]):
    """`fixed` names the settings that the size of an output item depends on."""

    def __init__(self, name: str, engine: _E, fixed: tuple[str, ...] = ()) -> None:
        self.name, self.engine, self._fixed = name, engine, fixed
        self.log = logger_of(name)
        # The driver is tried now, not while a radio is waiting.
        self._may_pin = not engine.device.unified_memory and pins_in_place(engine.device)
        self._ring_offered = False
        self._complained: set[str] = set()

    def configure(self, changes: dict[str, Any]) -> None:
        settings = self.engine.settings
        for name in self._fixed:
            if name in changes and not np.array_equal(changes[name], getattr(settings, name)):
                raise SettingsError(f"{name} sets the size of an output, so it cannot change")
        self.engine.configure(**changes)

    def configure_for_setters(self, changes: dict[str, Any]) -> None:
        self.configure(changes)

    def take(self, items: Array, tags: Tags, position: int) -> None:
        if self._may_pin and not self._ring_offered:
            self._ring_offered = True
            self.engine.pin(ring_around(items))
        done = 0
        for index, tag in tags:
            key = key_of(tag)
            if key == "rx_time" or key in TUNING_TAGS:
                self._feed(items[done:index])
                done = index
                self._follow(key, tag.value)
        self._feed(items[done:])

    def still_reading(self) -> Event | None:
        return self.engine.take_pinned_upload()

    def let_go(self) -> None:
        self._ring_offered = False
        self.engine.pin(None)

    def finish(self) -> Iterable[Message]:
        self.engine.mark_gap()  # A restart drops whatever was in the buffers.
        return ()

    def _feed(self, samples: Array) -> None:
        self.engine.feed(samples)

    def _follow(self, key: str, value: Any) -> None:
        number = time_in(value) if key == "rx_time" else number_in(value)
        try:
            if number is None:
                raise SettingsError(f"{value!s:.80} is not a usable number")
            if key == "rx_time":
                self.engine.set_time(number)
            else:
                self.engine.configure(**{TUNING_TAGS[key]: number})
        except SettingsError as error:
            if key not in self._complained:
                self._complained.add(key)
                self.log.warn(f"ignoring malformed {key} tags: {error}")


class IqBlock(StreamBlock):
    def __init__(self, worker: IqWorker[Any], outputs: list[Any], buffering: Buffering) -> None:
        self._engine = engine = worker.engine
        items = buffering.buffer_items or usual_buffer_items(engine.device, engine.settings)
        item = signature_of(engine.settings.sample_type)
        super().__init__(worker.name, worker, item, outputs, items)
        self._changes = Changes(worker.log, worker.configure, worker.configure_for_setters)
        self.message_port_register_in(FREQ)
        self.set_msg_handler(FREQ, self._on_freq)

    @property
    def settings(self) -> Settings:
        settings: Settings = self._engine.settings
        return settings

    @property
    def device(self) -> Device:
        device: Device = self._engine.device
        return device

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
