"""Checks on single values, with messages that name the setting."""

import math
import numbers
from collections.abc import Collection, Iterable
from typing import Any

from .errors import SettingsError


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite real number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise SettingsError(f"{name} must be a number, not {value!r}")
    # An integer can be too large to convert.
    if (isinstance(value, int) and abs(value) > 1e300) or not math.isfinite(value):
        raise SettingsError(f"{name} must be finite, not {value}")
    if not low <= float(value) <= high:
        bounds = f"at least {low:.12g}" if high == math.inf else f"from {low:.12g} to {high:.12g}"
        raise SettingsError(f"{name} must be {bounds}, not {value}")
    return float(value)


def positive(name: str, value: Any, low: float, high: float = math.inf) -> float:
    """As `number`, with a plainer message for zero and below."""
    if number(name, value) <= 0:
        raise SettingsError(f"{name} must be above 0, not {value}")
    return number(name, value, low, high)


def whole(name: str, value: Any, low: int, high: int) -> int:
    """An integer from `low` to `high`. 1024.0 passes, since GRC's widgets give floats."""
    if not number(name, value, low, high).is_integer():
        raise SettingsError(f"{name} must be a whole number, not {value}")
    return int(value)


def choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise SettingsError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value


def outputs(value: Any, choices: Collection[str]) -> tuple[str, ...]:
    """Names of outputs, in the order given. One name may come bare."""
    names = (value,) if isinstance(value, str) or not isinstance(value, Iterable) else value
    return tuple(choice("each of outputs", name, choices) for name in names)


def wholes(name: str, value: Any, parts: tuple[str, ...], low: int, high: int) -> tuple[int, ...]:
    """One integer for each of `parts`."""
    given = tuple(value) if isinstance(value, Iterable) else ()
    if len(given) != len(parts):
        raise SettingsError(f"{name} must be ({', '.join(parts)}), not {value!r}")
    return tuple(whole(f"{name}'s {p}", v, low, high) for p, v in zip(parts, given, strict=True))


def dtype_name(value: Any, choices: Collection[str]) -> str:
    """A name, or numpy's own type of that name."""
    name = getattr(value, "name", None) or getattr(value, "__name__", value)
    return choice("dtype", name, choices)
