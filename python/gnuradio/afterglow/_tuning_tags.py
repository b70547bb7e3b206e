"""Decides what rx_rate and rx_freq tags do to a block's own values."""

from collections.abc import Callable
from typing import Any

from gr_afterglow.core.settings.following import Following
from gr_afterglow.core.units import engineering

Tuning = dict[str, float]
"""samp_rate, center_freq, or both."""

UNITS = {"samp_rate": "S/s", "center_freq": "Hz"}
# Overflows do not come evenly, and this close. Some sources tag every packet.
LARGEST_PACKET = 8192
# A radio tags the rate and the centre that it achieved, which may be this share of the rate off.
_RADIOS_ROUNDING = 1e-3


def in_words(name: str, value: float) -> str:
    return engineering(value, UNITS[name], 10)


class ForeignTuning:
    """For tags that may be stale, with nothing to tell."""

    def __init__(self, following: Following, say: Callable[[str], None]) -> None:
        self.follows, self._say = following.follow_tags, say
        self._may_say = self.follows == "auto"
        self._last: Tuning = {}
        self._own_center: float | None = None
        """The block's, at the last rx_freq tag."""
        self._has_warned_of_retune = False

    def repeats(self, tagged: Tuning) -> bool:
        """Whether both tags have come again unchanged."""
        return len(tagged) == len(UNITS) and tagged == self._last

    def changes(self, tagged: Tuning, settings: Any, vouched: bool = False) -> Tuning:
        """Tags that one of our blocks has `vouched` for need no remark."""
        overridden = {
            name: getattr(settings, name)
            for name, value in tagged.items()
            # Later tags follow the user's own retunes, and a centre of 0 was not typed.
            if (name not in self._last or (name == "samp_rate" and self._last[name] == value))
            and getattr(settings, name)
            and abs(value - getattr(settings, name)) > _RADIOS_ROUNDING * settings.samp_rate
        }
        if not self.follows:
            self._note_ignored(tagged, settings)
        self._last |= tagged
        if overridden and self._may_say and not vouched:
            self._may_say = False
            told = " and ".join(
                f"{name} {in_words(name, typed)} with {in_words(name, tagged[name])}"
                for name, typed in overridden.items()
            )
            self._say(
                f"the source's tags have replaced {told}. Behind a filter that decimates or "
                f"translates they are stale: set follow_tags=False to keep your own values"
            )
        return tagged if self.follows else {}

    def _note_ignored(self, tagged: Tuning, settings: Any) -> None:
        """A tag that has changed shows a retune, however stale its value."""
        if "center_freq" not in tagged:
            return
        before, self._own_center = self._own_center, settings.center_freq
        center = tagged["center_freq"]
        has_moved = center != self._last.get("center_freq", center)
        if has_moved and before == settings.center_freq and not self._has_warned_of_retune:
            self._has_warned_of_retune = True
            self._say(
                f"the source has retuned to {in_words('center_freq', center)}, and with "
                f"follow_tags=False the block has not: set its center_freq too"
            )
