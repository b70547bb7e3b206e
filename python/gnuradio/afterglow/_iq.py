"""The base of blocks that take IQ: they follow the radio's tags, and pin its buffer."""

from typing import Any, Generic, TypeVar

import numpy as np

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.engine.stream_engine import SampleEngine, pin_input, pinned_upload
from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.ops.pinning import pins_in_place

from ._base import signature_of
from ._messages import FREQ, TUNING_TAGS, frequency_in, key_of, number_in, time_in
from ._ring import ring_around
from ._setters import SpectrumSetters, window_from
from ._stream import StreamBlock, Tags

# Each call costs up to a millisecond, whatever its length.
_CPU_BUFFER_ITEMS = 2**22
_GPU_BUFFER_BYTES = 2**27

_E = TypeVar("_E", bound=SampleEngine)


def engine_keywords(keywords: dict[str, Any]) -> dict[str, Any]:
    return (
        {**keywords, "window": window_from(keywords["window"])}
        if "window" in keywords
        else keywords
    )


class IqBlock(StreamBlock, SpectrumSetters, Generic[_E]):
    def __init__(self, name: str, engine: _E, outputs: list[Any], buffer_items: int) -> None:
        kind = engine.settings.sample_type
        default = (
            _CPU_BUFFER_ITEMS if engine.device.type == "cpu" else _GPU_BUFFER_BYTES // kind.size
        )
        super().__init__(name, signature_of(kind), outputs, buffer_items, default)
        self._engine = engine
        # The driver is tried now, not while a radio is waiting.
        self._may_pin = not engine.device.unified_memory and pins_in_place(engine.device)
        self._fixed: tuple[str, ...] = ("fft_size",) if outputs else ()
        """Settings that the size of an output item depends on."""
        self._ring_offered = False
        self._complained: set[str] = set()
        self.message_port_register_in(FREQ)
        self.set_msg_handler(FREQ, self._on_freq)

    @property
    def settings(self) -> Settings:
        return self._engine.settings

    @property
    def device(self) -> Device:
        return self._engine.device

    def configure(self, **changes: Any) -> bool:
        """Changes settings from any thread. A refusal is logged, and the old values stand."""
        return self._attempt(lambda: self._configure(engine_keywords(changes)))

    def _configure(self, changes: dict[str, Any]) -> None:
        for name in self._fixed:
            if name in changes and not np.array_equal(changes[name], getattr(self.settings, name)):
                raise SettingsError(f"{name} sets the size of an output, so it cannot change")
        self._engine.configure(**changes)

    def _on_freq(self, message: Any) -> None:
        def retune() -> None:
            frequency = frequency_in(message)
            if frequency is None:
                self._log.error(f"refused: no frequency in the message {message!s:.80}")
            else:
                self.set_center_freq(frequency)

        self._guarded(retune)

    def _stopping(self) -> None:
        self._ring_offered = False
        pin_input(self._engine, None)
        if self.error is None:
            self._engine.mark_gap()  # A restart drops whatever was in the buffers.

    def _take(self, items: Array, tags: Tags) -> None:
        if self._may_pin and not self._ring_offered:
            self._ring_offered = True
            pin_input(self._engine, ring_around(items))
        done = 0
        for index, tag in tags:
            key = key_of(tag)
            if key == "rx_time" or key in TUNING_TAGS:
                self._feed(items[done:index])
                done = index
                self._follow(key, tag.value)
        self._feed(items[done:])

    def _still_reading(self) -> Any:
        return pinned_upload(self._engine)

    def _feed(self, samples: Array) -> None:
        self._engine.feed(samples)

    def _follow(self, key: str, value: Any) -> None:
        number = time_in(value) if key == "rx_time" else number_in(value)
        try:
            if number is None:
                raise SettingsError(f"{value!s:.80} is not a usable number")
            if key != "rx_time":
                self._configure({TUNING_TAGS[key]: number})
            else:
                self._engine.set_time(number)
        except SettingsError as error:
            if key not in self._complained:
                self._complained.add(key)
                self._log.warn(f"ignoring malformed {key} tags: {error}")
