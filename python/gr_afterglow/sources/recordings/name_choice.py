"""Chooses the rate and the centre among the numbers of a name that follows no known pattern."""

import re

from gr_afterglow.core.units import engineering

from .guesses import Guess, NameHints
from .name_numbers import (
    FASTEST_LIKELY_RATE,
    METRE_BANDS,
    WIDE_CHANNELS,
    WIFI,
    Number,
    Role,
    has_word,
    numbers_in,
)

_USUAL_KILO_RATES: set[float] = {each << shift for each in (1, 3) for shift in range(2, 14)}
_USUAL_KILO_RATES |= {44.1, 125, 240, 480, 912, 960, 1920, 2560, 2880}


def stated_rate(name: str) -> Guess[float] | None:
    return next((n.guess for n in numbers_in(name) if n.role in (Role.RATE, Role.PLAIN_K)), None)


def hints_of_numbers(name: str, known: NameHints) -> NameHints:
    """What a recorder's pattern has given is not looked for again."""
    numbers = list(numbers_in(name))
    hints = NameHints(samp_rate=known.samp_rate, center_freq=known.center_freq)
    rest = numbers if known.center_freq else _choose_center(hints, numbers)
    if not known.samp_rate:
        _choose_rate(hints, rest, name)
    center, rate = hints.center_freq, hints.samp_rate
    if center and not known.center_freq:
        _doubt_center(hints, center, rate, numbers)
    unused = [n.guess.part for n in rest if n.guess is not rate and n.role is not Role.RATE]
    if unused and not center:
        hints.doubts["center_freq"] = f"{unused[0]} in the name is ambiguous, and is not used"
    for setting, guess in (("center_freq", center), ("samp_rate", rate)):
        if doubt := next((each.doubt for each in numbers if each.guess is guess), ""):
            hints.doubts[setting] = doubt
    return hints


def _choose_center(hints: NameHints, numbers: list[Number]) -> list[Number]:
    """The highest of the likeliest kind. Returns the other numbers."""
    highest = max((n.guess.value for n in numbers if n.role is Role.EITHER), default=0)
    # Far under a round frequency, as in 10MHz_200kHz, a frequency is rather a width.
    plain = [n for n in numbers if n.role is Role.CENTER and n.guess.value > min(highest, 1e6)]
    rounder = [n for n in numbers if n.role in (Role.VAGUE, Role.EITHER)]
    chosen = max(plain or rounder, key=lambda number: number.guess.value, default=None)
    hints.center_freq = chosen.guess if chosen else None
    return [
        n
        for n in numbers
        if not chosen or n.guess.value != chosen.guess.value or n.role in (Role.RATE, Role.PLAIN_K)
    ]


def _choose_rate(hints: NameHints, numbers: list[Number], name: str) -> None:
    def having(*roles: Role) -> list[Guess[float]]:
        return list({n.guess.value: n.guess for n in numbers if n.role in roles}.values())

    stated = having(Role.RATE)
    rates = stated or having(Role.PLAIN_K)
    others = having(Role.EITHER, Role.NO_CENTER, Role.CENTER)
    others = [guess for guess in others if guess.value <= FASTEST_LIKELY_RATE]
    if len(rates) > 1:
        listed = " and ".join(guess.part for guess in rates)
        hints.doubts["samp_rate"] = f"the name is ambiguous: {listed} could each be the rate"
    elif rates:
        hints.samp_rate = rate = rates[0]
        is_round = rate.value % (50e3 if rate.value <= 3.2e6 else 1e6) == 0
        is_usual = is_round or rate.value / 1000 in _USUAL_KILO_RATES
        is_usual &= rate.value <= FASTEST_LIKELY_RATE
        could_be_width = rate.value <= 5e5 and has_word(WIDE_CHANNELS, name)
        if not stated and (could_be_width or others or not is_usual):
            hints.doubts["samp_rate"] = _taken_as_rate(rate)
    elif len(others) == 1 and (hints.center_freq or has_word(WIFI, name)):
        hints.samp_rate = others[0]
        hints.doubts["samp_rate"] = _taken_as_rate(others[0])
    elif others:
        listed = " and ".join(guess.part for guess in others)
        hints.doubts["samp_rate"] = f"{listed} in the name is ambiguous, and is not used"


def _taken_as_rate(guess: Guess[float]) -> str:
    return (
        f"{guess.part} in the name is ambiguous: it could be a rate, a frequency or a bandwidth, "
        f"and is taken as the rate, {engineering(guess.value, 'S/s', 9)}"
    )


def _doubt_center(
    hints: NameHints, center: Guess[float], rate: Guess[float] | None, numbers: list[Number]
) -> None:
    role = next(number.role for number in numbers if number.guess is center)
    rivals = [
        each.guess
        for each in numbers
        if each.role is Role.CENTER and each.guess.value != center.value and each.guess is not rate
        if each.guess.value > min(center.value / 10, FASTEST_LIKELY_RATE)
    ]
    # A bandwidth is at most the rate. Nobody writes one out in Hz.
    if rate:
        could_be_width = center.value <= rate.value and center.step > 1
    else:
        is_round = center.value == float(f"{center.value:.3g}")
        could_be_width = role is Role.EITHER or (is_round and center.value <= FASTEST_LIKELY_RATE)
    is_band = (
        role is Role.EITHER
        and re.fullmatch(r"\d+M", center.part)
        and center.value / 1e6 in METRE_BANDS
    )
    if rivals:
        hints.doubts["center_freq"] = (
            f"the name is ambiguous: {rivals[0].part} could be the centre too"
        )
    elif role is Role.VAGUE or is_band or could_be_width:
        hints.doubts["center_freq"] = (
            f"{center.part} in the name could be a band, a bandwidth or a rate, "
            f"and is taken as the centre, {engineering(center.value, 'Hz', 10)}"
        )
