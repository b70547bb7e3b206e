"""Numbers as people type and read them."""

import math
import re
from decimal import Decimal

_EXPONENTS = {"": 0, "u": -6, "k": 3, "m": 6, "g": 9}
_TYPED = re.compile(
    r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?)\s*([ukmg]?)(hz|sps|s/s|s)?", re.I
)
_PREFIXES = {-9: "n", -6: "\u00b5", -3: "m", 0: "", 3: "k", 6: "M", 9: "G", 12: "T"}


def scaled(digits: str, prefix: str) -> float:
    """Exact where the decimal is: 433.92M is 433920000.0. Either case of m is mega."""
    return float(Decimal(digits).scaleb(_EXPONENTS[prefix.lower()]))


def parse_number(text: str, seconds: bool = False) -> float:
    """2400000, 2.4e6, 2.4M or 2.4MHz. In a time, m is milli."""
    match = _TYPED.fullmatch(text.strip())
    if not match:
        example = "1.5 or 20ms" if seconds else "2400000, 2.4e6 or 2.4M"
        raise ValueError(f"{text!r} is not a number such as {example}")
    if seconds and match[2] == "m":
        if not match[3]:
            raise ValueError(f"{text!r} could be minutes or milliseconds; give seconds, or add ms")
        return scaled(match[1], "") / 1000
    return scaled(match[1], match[2])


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
