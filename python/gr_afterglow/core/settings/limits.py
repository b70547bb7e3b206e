"""The values that a setting may have: as a check, in words, as a type, and as a test for GRC."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

from gr_afterglow.core import checks

# A bound beyond these only keeps arithmetic finite, and is not worth a reader's attention.
_TINY, _HUGE = 1e-5, 1e12


def _unchecked(name: str, value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Limits:
    annotation: str
    """The type that users may pass."""
    words: str = ""
    check: Callable[[str, Any], Any] = _unchecked
    """Takes the setting's name and a value. Returns the value as it is kept, or raises."""
    condition: str = ""
    """An expression that Companion can test before anything runs. {} stands for the value."""
    choices: tuple[object, ...] = ()


def _between(annotation: str, check: Callable[..., Any], low: float, high: float) -> Limits:
    bounded = partial(check, low=low, high=high)
    if low < -_HUGE:
        return Limits(annotation, check=bounded)
    if high > _HUGE:
        return Limits(annotation, f"{low:.12g} or more", bounded, f"{{}} >= {low:.12g}")
    words, condition = f"{low:.12g} to {high:.12g}", f"{low:.12g} <= {{}} <= {high:.12g}"
    return Limits(annotation, words, bounded, condition)


def number(low: float, high: float = math.inf) -> Limits:
    return _between("float", checks.number, low, high)


def whole(low: int, high: int) -> Limits:
    return _between("int", checks.whole, low, high)


def positive(low: float, high: float = math.inf) -> Limits:
    if low >= _TINY:
        return _between("float", checks.positive, low, high)
    words = "above 0" if high > _HUGE else f"above 0, to {high:.12g}"
    return Limits("float", words, partial(checks.positive, low=low, high=high), "{} > 0")


def choice(choices: Collection[str]) -> Limits:
    check = partial(checks.choice, choices=choices)
    return Limits("str", ", ".join(choices), check, choices=tuple(choices))


SWITCH = Limits("bool", check=lambda name, value: bool(value))
TEXT = Limits("str")
