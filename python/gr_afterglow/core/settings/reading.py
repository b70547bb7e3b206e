"""How a recording is read."""

from dataclasses import dataclass

from .analysis import Settings
from .declaring import Group, borrowed, setting
from .effects import FIXED
from .limits import SWITCH, Limits, number, whole


@dataclass(frozen=True, kw_only=True)
class Overrides(Group):
    """These count for more than a recording's header or name."""

    format: str | None = setting(
        None,
        Limits("str", "cf32, sc16, sc8, cu8, f32, or a SigMF datatype"),
        "Format",
        "How the samples are stored",
        flag="TYPE",
    )
    samp_rate: float | None = borrowed(
        Settings, "samp_rate", default=None, change=FIXED, flag="--rate HZ"
    )
    center_freq: float | None = borrowed(
        Settings, "center_freq", default=None, change=FIXED, flag="--center HZ"
    )
    channel: int = setting(
        0, whole(0, 2**16), "Channel", "Which of several, counted from 0", flag="N"
    )
    swap_iq: bool = setting(
        False, SWITCH, "Swap I and Q", "For a mirrored spectrum", flag="--swap-iq"
    )


@dataclass(frozen=True, kw_only=True)
class Span(Group):
    """In seconds, or in samples where the rate is unknown."""

    start: float = setting(0.0, number(0, 1e15), "Start (s)", "Seconds to skip", flag="S")
    duration: float | None = setting(
        None, number(0, 1e15), "Duration (s)", "Seconds to read", flag="S", unset="to the end"
    )
