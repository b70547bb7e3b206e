"""What a trigger watches for, when it fires, and what it saves. Times are seconds of signal."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from gr_afterglow.core import checks
from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.files import PathLike

from .declaring import Group, pop_group, setting
from .effects import REARM
from .limits import SWITCH, Limits, choice, number, positive

LONGEST = 1e6
_BOX_EDGES = ("freq_low", "freq_high", "level_low", "level_high")
_BOX_IN_WORDS = f"({', '.join(_BOX_EDGES)})"


def _check_box(name: str, box: Any) -> tuple[float, ...]:
    given = tuple(box) if isinstance(box, Iterable) else ()
    if len(given) != len(_BOX_EDGES):
        raise SettingsError(f"{name} must be {_BOX_IN_WORDS}, not {box!r}")
    low, high, bottom, top = (
        checks.number(f"{name}'s {edge}", value)
        for edge, value in zip(_BOX_EDGES, given, strict=True)
    )
    if low > high or bottom >= top:
        raise SettingsError(f"{name} must have each low edge before its high one, not {box!r}")
    return low, high, bottom, top


@dataclass(frozen=True, kw_only=True)
class FirstMask(Group):
    """The mask to start with. Later ones come through `set_mask` and `learn`."""

    mask_db: Any = setting(
        None,
        Limits("ArrayLike | PathLike"),  # `Mask.of` checks it, since that needs the FFT size.
        "Mask (dB)",
        "One level, one for each bin, (frequency, level) points, or a CSV file's path",
    )
    learn: float = setting(
        0.0,
        number(0, LONGEST),
        "Learn For (s)",
        "The mask is the max of this many seconds, plus the margin",
    )


@dataclass(frozen=True, kw_only=True)
class Rules(Group):
    margin_db: float = setting(
        6.0, number(-100, 200), "Margin (dB)", "How far a learned mask is over the max", REARM
    )
    box: tuple[float, ...] | None = setting(
        None,
        Limits("Iterable[float]", _BOX_IN_WORDS, _check_box),
        "Density Box",
        "Instead of a mask: fires on frames in which enough spectra have a bin inside",
        REARM,
    )
    threshold: float = setting(
        0.1,
        number(0, 1),
        "Density Threshold",
        "A box fires on more than this share of a frame's spectra",
        REARM,
    )
    fire_on: str = setting(
        "enter",
        choice(("enter", "leave")),
        "Fire On",
        "When the signal rises over the mask, or falls back under it",
        REARM,
    )
    min_duration: float = setting(
        0.0, number(0, LONGEST), "Least Duration (s)", "Shorter events are ignored", REARM, flag="S"
    )
    max_duration: float = setting(
        1.0,
        positive(1e-12, LONGEST),
        "Report After (s)",
        "An event is reported when it ends, or once when it has lasted this long",
        REARM,
    )
    hysteresis_db: float = setting(
        1.0,
        number(0, 100),
        "Hysteresis (dB)",
        "An event goes on until every bin is this far under the mask",
        REARM,
    )
    holdoff: float = setting(
        0.0,
        number(0, LONGEST),
        "Holdoff (s)",
        "The least time from one event's offset to the next",
        REARM,
        flag="S",
    )
    repeat: bool = setting(
        True, SWITCH, "Repeat", "With False, each event disarms the trigger until arm()", REARM
    )

    @property
    def longest_event(self) -> float:
        """Seconds after which an event is reported, though it goes on."""
        return max(self.max_duration, self.min_duration)


@dataclass(frozen=True, kw_only=True)
class Capturing(Group):
    capture_dir: PathLike | None = setting(
        None,
        Limits("PathLike"),
        "Capture Folder",
        "Each event's samples are saved here, as SigMF",
        flag="DIR",
    )
    pre: float = setting(0.01, number(0), "Before (s)", "Seconds saved before an event", flag="S")
    post: float = setting(0.01, number(0), "After (s)", "Seconds saved after its end", flag="S")
    disk_budget: float = setting(
        10 * 2**30,
        Limits("float", "1 or more"),
        "Disk Budget (bytes)",
        "The most that the captures in the folder may take, earlier ones included",
    )

    def _check_together(self) -> None:
        if self.capture_dir:  # Without one, any budget will do.
            checks.positive("disk_budget", self.disk_budget, 1)


TRIGGER_GROUPS = (FirstMask, Rules, Capturing)


@dataclass(frozen=True)
class TriggerSettings:
    first_mask: FirstMask
    rules: Rules
    capturing: Capturing

    @classmethod
    def pop_from(cls, keywords: dict[str, Any]) -> "TriggerSettings":
        made = cls(
            pop_group(FirstMask, keywords),
            pop_group(Rules, keywords),
            pop_group(Capturing, keywords),
        )
        if made.criteria > 1:
            raise SettingsError("give only one of mask_db, learn and box")
        return made

    @property
    def criteria(self) -> int:
        """How many of a mask, a time to learn one, and a box were given."""
        first = self.first_mask
        return sum((first.mask_db is not None, first.learn > 0, self.rules.box is not None))
