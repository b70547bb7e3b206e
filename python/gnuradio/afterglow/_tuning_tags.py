"""Decides what rx_rate and rx_freq tags do to a block's own values."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from gr_afterglow.core.settings.following import Following
from gr_afterglow.core.units import engineering

from ._origin import Marker, Path

Tuning = dict[str, float]
"""samp_rate, center_freq, or both."""

_UNITS = {"samp_rate": "S/s", "center_freq": "Hz"}
# A radio tags the rate and the centre that it achieved, which may be this share of the rate off.
_RADIOS_ROUNDING = 1e-3


def _in_words(name: str, value: float) -> str:
    return engineering(value, _UNITS[name], 10)


class ForeignTuning:
    """For tags that may be stale, with nothing to tell."""

    def __init__(self, following: Following, say: Callable[[str], None]) -> None:
        self.follows, self._say = following.follow_tags, say
        self._may_say = self.follows == "auto"
        self._last: Tuning = {}

    def repeats(self, tagged: Tuning) -> bool:
        """Whether both tags have come again unchanged."""
        return len(tagged) == len(_UNITS) and tagged == self._last

    def changes(self, tagged: Tuning, settings: Any, vouched: bool = False) -> Tuning:
        """Tags that one of our blocks has `vouched` for need no remark."""
        overridden = {
            name: getattr(settings, name)
            for name, value in tagged.items()
            # A tag that differs from the last is a retune, and a centre of 0 was not typed.
            if self._last.get(name, value) == value
            and getattr(settings, name)
            and abs(value - getattr(settings, name)) > _RADIOS_ROUNDING * settings.samp_rate
        }
        self._last |= tagged
        if overridden and self._may_say and not vouched:
            self._may_say = False
            told = " and ".join(
                f"{name} {_in_words(name, typed)} with {_in_words(name, tagged[name])}"
                for name, typed in overridden.items()
            )
            self._say(
                f"the source's tags have replaced {told}. Behind a filter that decimates or "
                f"translates they are stale: set follow_tags=False to keep your own values"
            )
        return tagged if self.follows else {}


class OwnTuning:
    """For the tags of our own sources, whose markers show what has become of the signal."""

    wired_shift: float | None = None
    """What the flowgraph's blocks are known to add to the centre."""

    def __init__(self, say: Callable[[str], None], warn: Callable[[str], None]) -> None:
        self._say, self._warn, self._said = say, warn, set[str]()
        self._tagged: Tuning = {}
        self._typed: Tuning = {}
        self._in_force: Mapping[str, float] = {}
        self._typed_shift, self._was_plain = 0.0, True
        self._is_rate_retyped = self._is_center_retyped = False

    def changes(self, tagged: Tuning, marker: Marker, path: Path, settings: Any) -> Tuning:
        """`tagged` is empty at most markers. Those may still bring new evidence."""
        self._note_typed(settings, marker, self._tagged.get("center_freq", marker.center_freq))
        self._tagged |= tagged
        due = set(self._tagged if path.is_plain != self._was_plain else tagged)
        self._was_plain = path.is_plain
        if path.is_plain:
            return {name: self._tagged[name] for name in due}
        changes = {}
        if "center_freq" in due:
            changes["center_freq"] = self._tagged["center_freq"] + self._shift()
        if "samp_rate" in self._tagged and not self._is_rate_retyped:
            changes["samp_rate"] = self._rate(path, settings.samp_rate)
        self._tell(changes, path)
        return changes

    def note_in_force(self, settings: Any) -> None:
        """Whatever differs from these at the next marker was set by the user."""
        self._in_force = {name: getattr(settings, name) for name in _UNITS}

    def _note_typed(self, settings: Any, marker: Marker, source_center: float | None) -> None:
        for name in _UNITS:
            value = getattr(settings, name)
            if value == self._in_force.get(name):
                continue
            self._typed[name] = value
            if name == "samp_rate":
                self._is_rate_retyped = bool(self._in_force)
            elif source_center is not None:
                # A filter can only move the centre within the band. A centre of 0 was not typed.
                shift = value - source_center
                is_in_band = abs(shift) <= (marker.samp_rate or 0) / 2
                self._typed_shift = shift if value and is_in_band else 0.0
                self._is_center_retyped = bool(self._in_force)

    def _shift(self) -> float:
        if self._is_center_retyped or self.wired_shift is None:
            return self._typed_shift
        # A translating filter may count in other units than Hz, so a typed shift beats its own.
        return self.wired_shift and (self._typed_shift or self.wired_shift)

    def _rate(self, path: Path, present: float) -> float:
        source, typed = self._tagged["samp_rate"], self._typed["samp_rate"]
        return typed if path.allows(typed / source) else path.rate(source) or present

    def _tell(self, changes: Tuning, path: Path) -> None:
        for name in sorted(changes.keys() - self._said):
            value, source = changes[name], _in_words(name, self._tagged[name])
            told, is_typed = (
                f"{name} is {_in_words(name, value)}",
                _is_near(value, self._typed[name]),
            )
            if name == "samp_rate":
                if is_typed:
                    continue
                self._say(f"{told}, measured from the source's {source}")
            elif self.wired_shift is not None and _is_near(self._shift(), self.wired_shift):
                if not is_typed:
                    self._say(f"{told}, from the source's {source} and the filters on the way")
            elif self._typed_shift:
                # Only a decimating path makes it likely that the difference is meant.
                is_likely = self.wired_shift is None and not path.allows(1.0)
                (self._say if is_likely else self._warn)(
                    f"{told} as given, though the source's is {source}: the blocks on the way are "
                    f"taken to translate by that much. If they do not, set center_freq to 0"
                )
            else:
                self._warn(
                    f"{told}, from the source's tag. A block on the way changes the signal: "
                    f"if it translates, give the true center_freq"
                )
            self._said.add(name)


def _is_near(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=1e-12, abs_tol=1e-3)
