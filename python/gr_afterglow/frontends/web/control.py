"""What a browser may change, if control is on. No setting that names a file is among these."""

from typing import Any

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.settings.declaring import declarations
from gr_afterglow.live.commands import Command, Configure, Reset, Tune
from gr_afterglow.live.status import Status

_OF_THE_ANALYSIS = ("fft_size", "window", "overlap", "ref_level", "range_db", "decay", "hold_decay")
_OF_A_RADIO = {"center_freq": "Tuned To (Hz)", "samp_rate": "Sample Rate", "gain": "Gain (dB)"}


def controls(status: Status) -> list[dict[str, Any]]:
    radio, declared = (
        status.radio.values if status.radio else {},
        declarations(type(status.settings)),
    )
    values = {name: radio[name] for name in _OF_A_RADIO if name in radio}
    values |= {name: getattr(status.settings, name) for name in _OF_THE_ANALYSIS}
    return [
        {
            "name": name,
            "label": _OF_A_RADIO.get(name) or declared[name].label,
            "value": f"{value:.15g}" if isinstance(value, float) else str(value or "")[:40],
            "choices": () if name in _OF_A_RADIO else declared[name].limits.choices,
        }
        for name, value in values.items()
    ]


def command_of(asked: dict[str, Any]) -> Command:
    if asked["type"] == "reset":
        return Reset()
    name, value = asked.get("name"), asked.get("value")
    if name not in (*_OF_A_RADIO, *_OF_THE_ANALYSIS):
        raise SettingsError(
            f"a browser may set only {', '.join([*_OF_A_RADIO, *_OF_THE_ANALYSIS])}"
        )
    if not isinstance(value, str | int | float):
        raise SettingsError(f"{name} must be a number or a word")
    return Tune({name: value}) if name in _OF_A_RADIO else Configure({str(name): value})
