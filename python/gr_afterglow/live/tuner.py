"""How a hub's viewers drive a radio."""

from typing import Any, Protocol

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.sources.radios.radio import Radio

from .status import RadioStatus


class Tuner(Protocol):
    @property
    def status(self) -> RadioStatus: ...

    def tune(self, changes: dict[str, Any]) -> list[str]:
        """Raises if they are refused. Returns what the user should know."""


class RadioTuner:
    def __init__(self, radio: Radio) -> None:
        self._radio = radio

    @property
    def status(self) -> RadioStatus:
        radio, receiver = self._radio, self._radio.receiver
        values = {"gain": None, **receiver.values, "remove_dc": radio.removes_dc}
        settable = {
            name: values[name] for name in ("center_freq", "samp_rate", "gain", "remove_dc")
        }
        return RadioStatus(settable, radio.clipping.share, receiver.outage)

    def tune(self, changes: dict[str, Any]) -> list[str]:
        if outage := self._radio.receiver.outage:
            raise SettingsError(f"the radio is not connected: {outage}")
        try:
            return self._radio.tune(**changes)
        except (SettingsError, OSError) as error:
            raise SettingsError(f"the radio is as it was: {error}") from error
