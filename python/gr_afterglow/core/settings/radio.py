"""How a radio is set, beyond its rate and its centre."""

from dataclasses import dataclass, replace
from typing import Any

from .declaring import Group, setting
from .effects import IN_PLACE
from .limits import SWITCH, TEXT, number

AUTOMATIC = "auto"
_DECIBELS = number(-200, 200)
# From a command to the radio, until its oscillator has locked.
_RETUNE_SECONDS = 0.1
USUAL_BUFFER = 2**17
"""Samples. An RTL-SDR and a HackRF hand over this many at a time."""


def safe_settling(samp_rate: float, buffer_samples: int = USUAL_BUFFER) -> float:
    """Seconds. One buffer is being filled when a radio retunes, and another is on its way."""
    return _RETUNE_SECONDS + 2 * buffer_samples / samp_rate


def _check_gain(name: str, value: Any) -> Any:
    return value if value == AUTOMATIC else _DECIBELS.check(name, value)


@dataclass(frozen=True, kw_only=True)
class RadioSettings(Group):
    gain: float | str | None = setting(
        None,
        replace(_DECIBELS, annotation="float | str", words="dB, or auto", check=_check_gain),
        "Gain",
        "The radio's gain",
        IN_PLACE,
        flag="GAIN",
        unset="as the radio has it",
    )
    antenna: str | None = setting(
        None, TEXT, "Antenna", "Which input of a Soapy radio", flag="NAME", unset="its first"
    )
    ppm: float | None = setting(
        None,
        number(-1000, 1000),
        "Correction (ppm)",
        "The error of the radio's crystal, which the radio then corrects",
        flag="PPM",
        unset="as the radio has it",
    )
    remove_dc: bool = setting(
        False,
        SWITCH,
        "Remove DC",
        "Takes out the spike at the centre, and so a carrier within a few hertz of it",
        IN_PLACE,
        flag="--remove-dc",
    )
