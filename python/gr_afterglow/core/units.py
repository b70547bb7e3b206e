"""Numbers as people type and read them."""

import math
import re
from dataclasses import dataclass

_EXPONENTS = {"": 0, "u": -6, "k": 3, "m": 6, "g": 9}
_QUANTITY = re.compile(
    r"(?P<digits>[-+]?(?:\d+\.?\d*|\.\d+))(?:e(?P<exponent>[-+]?\d{1,9}))?"
    r"\s*(?P<prefix>[ukmg]?)(?P<unit>hz|sps|s/s|s|)",
    re.IGNORECASE,
)
_PREFIXES = {-9: "n", -6: "\u00b5", -3: "m", 0: "", 3: "k", 6: "M", 9: "G", 12: "T"}

LONG_UNITS = {"d": 86400, "h": 3600, "min": 60}


@dataclass(frozen=True)
class Quantity:
    value: float
    prefix: str
    """As it was written."""
    unit: str
    """In lower case."""


def read_quantity(text: str, small_m_is_milli: bool = False) -> Quantity | None:
    """A number with an optional SI prefix and unit: 2400000, 2.4e6, 2.4M or 2.4 MHz.

    Flags, file names and masks are all read by this. People write mega as m too.
    """
    match = _QUANTITY.fullmatch(text.strip())
    if not match:
        return None
    prefix = match["prefix"]
    shift = -3 if small_m_is_milli and prefix == "m" else _EXPONENTS[prefix.lower()]
    # Moving the exponent is exact, where multiplying is not: 433.92M is 433920000.0.
    value = float(f"{match['digits']}e{int(match['exponent'] or 0) + shift}")
    return Quantity(value, prefix, match["unit"].lower())


def parse_number(text: str, seconds: bool = False) -> float:
    """The value of a flag. Raises ValueError, with an example of what is meant."""
    quantity = read_quantity(text, small_m_is_milli=seconds)
    if quantity is None:
        example = "1.5 or 20ms" if seconds else "2400000, 2.4e6 or 2.4M"
        raise ValueError(f"{text!r} is not a number such as {example}")
    if seconds and quantity.prefix == "m" and not quantity.unit:
        raise ValueError(f"{text!r} could be minutes or milliseconds; give seconds, or add ms")
    return quantity.value


def split_long_unit(text: str) -> tuple[str, float]:
    """A time without its d, h or min, and the seconds in that unit."""
    unit = next((unit for unit in LONG_UNITS if text.endswith(unit)), "")
    return text.removesuffix(unit), LONG_UNITS.get(unit, 1)


def prefix_for(magnitude: float) -> tuple[float, str]:
    """The power of a thousand in which to show numbers this large, and its letter."""
    exponent = 3 * math.floor(math.log10(magnitude) / 3) if 0 < magnitude < math.inf else 0
    exponent = min(max(exponent, -9), 12)
    return 10.0**exponent, _PREFIXES[exponent]


def engineering(value: float, unit: str, digits: int = 4) -> str:
    scale, prefix = prefix_for(abs(float(f"{value:.{digits}g}")))
    return f"{value / scale:.{max(digits, 3)}g} {prefix}{unit}"


def printable(text: object) -> str:
    """One line that is safe to show, whatever a file's name or metadata holds."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))
