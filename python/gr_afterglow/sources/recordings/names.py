"""What a file's name says about its samples, by the conventions of common recorders."""

import re
from dataclasses import dataclass, field

from gr_afterglow.core.units import engineering, read_quantity

from .encoding import ALIASES

_GQRX = re.compile(r"gqrx_\d{8}_\d{6}_(\d+)_(\d+)_fc", re.I)
_KIWI = re.compile(r"(?<!\d)\d{8}T\d{6}Z_(\d+)_", re.I)
# Universal Radio Hacker writes 433.92 MHz as -433_92MHz-.
_URH_DECIMAL = re.compile(r"(?<=-)(\d{1,4})_(\d+[kmg]?(?:hz|sps))(?=[-.])", re.I)
# A number that stands by itself, with its letters behind it (2.4Msps) or for its point (2M4).
_NUMBER = re.compile(
    r"(?<![a-z0-9])(?<!\d[.,])"
    r"(?:(?P<usual>\d{1,12}(?:[.,]\d{1,9})?(?:e\d)? ?[a-z]{0,4})"
    r"|(?P<whole>\d{1,4})(?P<prefix>[kmg])(?P<fraction>\d{1,6}))(?![a-z0-9])",
    re.I,
)
_FASTEST_LIKELY_RATE = 62e6


@dataclass
class NameHints:
    """Each guess comes with the part of the name that it was made from."""

    datatype: tuple[str, str] | None = None
    samp_rate: tuple[float, str] | None = None
    center_freq: tuple[float, str] | None = None
    doubts: dict[str, str] = field(default_factory=dict)
    """For a setting, why its guess may be wrong or was not made."""


def hints_in(name: str) -> NameHints:
    hints = NameHints(datatype=_datatype(name))
    if match := _GQRX.search(name):
        hints.center_freq = float(match[1]), f"gqrx's {match[1]}"
        hints.samp_rate = (float(match[2]), f"gqrx's {match[2]}") if int(match[2]) else None
        hints.datatype = hints.datatype or ("cf32_le", "gqrx's _fc")
        return hints

    rates: list[tuple[float, str]] = []
    centres: list[tuple[float, str]] = []
    unsure: list[tuple[float, str]] = []
    # A word that ends in a digit, as in cu8.433M, is no start of a decimal.
    spaced = re.sub(
        r"(?<![a-z\d])([a-z]+\d+)\.", r"\1 ", _URH_DECIMAL.sub(r"\1.\2", name), flags=re.I
    )
    for match in _NUMBER.finditer(spaced):
        text = match["usual"] or "{whole}.{fraction}{prefix}".format(**match.groupdict())
        quantity = read_quantity(text.replace(",", "."))
        if not quantity or not quantity.value or quantity.prefix.lower() == "u":
            continue
        found, prefix, unit = (quantity.value, match[0]), quantity.prefix.lower(), quantity.unit
        if not match["usual"]:
            (centres if quantity.value > _FASTEST_LIKELY_RATE else unsure).append(found)
        elif unit == "s" and not text.endswith(("MS", "kS", "KS")):
            continue  # A time, such as 10s or 5ms.
        elif unit in ("sps", "s") or (prefix == "k" and not unit):
            rates.append(found)
        elif unit or prefix:
            centres.append(found)
    if match := _KIWI.search(name):
        centres.insert(0, (float(match[1]), f"KiwiSDR's {match[1]}"))
    _assign(hints, rates, centres, unsure)
    return hints


def _assign(
    hints: NameHints,
    rates: list[tuple[float, str]],
    centres: list[tuple[float, str]],
    unsure: list[tuple[float, str]],
) -> None:
    if centres:
        hints.center_freq = max(centres)
    others = unsure + [found for found in centres if found[0] < max(centres)[0]]
    if len({value for value, _ in rates}) == 1:
        hints.samp_rate = rates[0]
    elif rates:
        listed = " and ".join(text for _, text in rates)
        hints.doubts["samp_rate"] = f"the name is ambiguous: {listed} could each be the rate"
    elif centres and len(others) == 1 and others[0][0] <= _FASTEST_LIKELY_RATE:
        hints.samp_rate = others.pop()
        hints.doubts["samp_rate"] = (
            f"{hints.samp_rate[1]} in the name is ambiguous: it could be a rate or a frequency, "
            f"and is taken as the rate, {engineering(hints.samp_rate[0], 'S/s', 9)}"
        )
    elif others:
        listed = " and ".join(text for _, text in others)
        hints.doubts["samp_rate"] = f"{listed} in the name is ambiguous, and is not used"
    rivals = [text for value, text in others if value > _FASTEST_LIKELY_RATE or not centres]
    if rivals and hints.center_freq:
        hints.doubts["center_freq"] = f"the name is ambiguous: {rivals[0]} could be the centre too"
    elif rivals and hints.samp_rate:
        hints.doubts["center_freq"] = f"{rivals[0]} in the name is ambiguous, and is not used"


def _datatype(name: str) -> tuple[str, str] | None:
    words = re.findall(r"[a-z0-9]+(?:_[lb]e(?![a-z0-9]))?", name, re.I)
    found = [word for word in words if re.sub("_[lb]e$", "", word.lower()) in ALIASES]
    if found and name.endswith(f".{found[-1]}"):
        return _named(found[-1]), f"the suffix .{found[-1]}"
    # As a word among others, "complex" says too little.
    found = [word for word in found if word.lower() != "complex"]
    return (_named(found[0]), found[0]) if len({_named(word) for word in found}) == 1 else None


def _named(word: str) -> str:
    alias, _, order = word.lower().partition("_")
    return ALIASES[alias].replace("_le", "_be") if order == "be" else ALIASES[alias]
