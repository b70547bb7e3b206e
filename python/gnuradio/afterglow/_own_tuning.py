"""A block's rate and centre behind one of our sources, whose markers show what became of them."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from ._origin import Marker, Path
from ._pace import LEAST_REAL_RATE
from ._route import Route
from ._tuning_tags import UNITS, Tuning, in_words


class OwnTuning:
    """What is proven is said once. What is guessed, it also `warn`s of."""

    def __init__(self, say: Callable[[str], None], warn: Callable[[str], None]) -> None:
        self.route = Route()
        self._say, self._warn, self._said = say, warn, set[str]()
        self._sources: Tuning = {}
        self._typed: Tuning = {}
        self._in_force: Mapping[str, float] = {}
        self._typed_shift, self._was_plain = 0.0, True
        self._wired_shift: float | None = None
        self._retyped: set[str] = set()
        """What the user has set while the stream ran."""

    def changes(self, marker: Marker, is_new: bool, path: Path, settings: Any) -> Tuning:
        """`is_new` is for a stretch's first marker to arrive. Others may still bring evidence."""
        self._note_typed(settings, marker)
        is_plain = path.is_plain and not self.route.hides_rate
        sources = {name: value for name in UNITS if (value := getattr(marker, name)) is not None}
        due = sources if is_new or is_plain != self._was_plain else {}
        # What an earlier recording has set, and this one does not know, goes back.
        changes = {name: self._typed[name] for name in self._sources if name not in sources}
        self._sources, self._was_plain = sources, is_plain
        if is_plain:
            for name, value in due.items():
                self._tell_of_tag(name, value)
            return changes | due
        if path.has_slipped:
            self._once(
                "slip",
                self._warn,
                "a block on the way has begun to drop or change samples, which its tags do not "
                "show: from here on, times may be wrong and gaps unseen",
            )
        if "center_freq" in sources and (self._filter_has_retuned() or "center_freq" in due):
            changes["center_freq"] = self._center(sources["center_freq"], path)
        if "samp_rate" in sources and "samp_rate" not in self._retyped:
            changes["samp_rate"] = self._rate(sources["samp_rate"], path) or settings.samp_rate
        return changes

    def _filter_has_retuned(self) -> bool:
        """Unless the user retunes this block along with it, a typed shift moves by as much."""
        before, now = self._wired_shift, self.route.shift
        self._wired_shift = now
        if before is None or now is None or before == now or "center_freq" in self._retyped:
            return False
        self._typed_shift += (now - before) * bool(self._typed_shift)
        return True

    def note_in_force(self, settings: Any) -> None:
        """Whatever differs from these at the next marker was set by the user."""
        self._in_force = {name: getattr(settings, name) for name in UNITS}

    def _note_typed(self, settings: Any, marker: Marker) -> None:
        for name in UNITS:
            value = getattr(settings, name)
            if value == self._in_force.get(name):
                continue
            self._typed[name] = value
            if self._in_force:
                self._retyped.add(name)
            source = self._sources.get(name, marker.center_freq)
            if name == "center_freq" and source is not None:
                # The two bands must overlap. A centre of 0 was not typed.
                reach = ((marker.samp_rate or 0) + settings.samp_rate) / 2
                self._typed_shift = (
                    value - source if value and abs(value - source) <= reach else 0.0
                )

    def _rate(self, source: float, path: Path) -> float | None:
        typed, scale = self._typed["samp_rate"], self.route.tag_scale
        if self.route.hides_rate:
            if typed >= LEAST_REAL_RATE:
                return typed
            rate, how = source, "the source's, since blocks on the way hide the true one"
        elif path.allows(typed / source * scale):
            return typed
        elif measured := path.rate(source / scale):
            rate, how = measured, f"measured from the source's {in_words('samp_rate', source)}"
        else:
            return None
        text = (
            f"samp_rate is {in_words('samp_rate', rate)}, not {in_words('samp_rate', typed)}: {how}"
        )
        is_sure = self.route.shift is not None or not (
            self.route.hides_rate or typed >= LEAST_REAL_RATE
        )
        if is_sure:
            self._once("samp_rate", self._say, text)
        else:
            self._once("samp_rate", self._warn, f"{text}. follow_tags=False keeps your own values")
        return rate

    def _center(self, source: float, path: Path) -> float:
        wired, typed = self.route.shift, self._typed_shift
        # A translating filter may count in other units than Hz, so a typed shift beats its own.
        is_typed = wired is None or "center_freq" in self._retyped or bool(wired and typed)
        shift = typed if is_typed else wired or 0.0
        told = f"center_freq is {in_words('center_freq', source + shift)}"
        sources = f"the source's {in_words('center_freq', source)}"
        if wired is not None and _is_near(shift, wired):
            if not _is_near(source + shift, self._typed["center_freq"]):
                self._once("center_freq", self._say, f"{told}, from {sources} and the filters")
        elif shift:
            # Where the rate changes too, it is likely that the difference is meant.
            is_likely = wired is None and not path.allows(1.0)
            self._once(
                "center_freq",
                self._say if is_likely else self._warn,
                f"{told}, and not {sources}: the blocks on the way are taken to translate by the "
                f"difference. If they do not, set center_freq to 0",
            )
        elif not _is_near(source, self._typed["center_freq"]):
            self._once(
                "center_freq",
                self._warn,
                f"{told}, the source's. A block on the way changes the signal: if it translates, "
                f"give the true center_freq",
            )
        return source + shift

    def _tell_of_tag(self, name: str, value: float) -> None:
        typed = self._typed[name]
        if typed >= LEAST_REAL_RATE and not _is_near(value, typed):
            told = f"{name} is {in_words(name, value)}, the source's, not {in_words(name, typed)}"
            self._once(f"tagged {name}", self._say, told)

    def _once(self, subject: str, tell: Callable[[str], None], text: str) -> None:
        if subject not in self._said:
            self._said.add(subject)
            tell(text)


def _is_near(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=1e-12, abs_tol=1e-3)
