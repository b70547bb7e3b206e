"""Flags override a header, and a header overrides the name. Where they disagree, it is said."""

from dataclasses import replace

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.settings.reading import Overrides
from gr_afterglow.core.units import engineering

from .encoding import Encoding
from .guesses import Guess, NameHints
from .recording import Layout
from .request import Request

_FLAGS = {"datatype": "--format", "samp_rate": "--rate", "center_freq": "--center"}
_WRAP = 2.0**32


def _rate(value: float) -> str:
    return engineering(value, "S/s", 9)


def _center(value: float) -> str:
    return engineering(value, "Hz", 10)


def apply_overrides(layout: Layout, given: Overrides) -> list[str]:
    """Later captures move with the first, so that tunings stay apart. Returns what gave way."""
    overridden, rate, center = [], layout.samp_rate, layout.captures[0].center_freq
    if given.samp_rate and given.samp_rate != rate:
        layout.samp_rate = given.samp_rate
        if rate:
            overridden.append(f"the rate {_rate(rate)}")
            layout.captures = [
                replace(each, samp_rate=given.samp_rate * ((each.samp_rate or rate) / rate))
                for each in layout.captures
            ]
    if given.center_freq is not None and given.center_freq != center:
        if center is not None:
            overridden.append(f"the centre {_center(center)}")
        _move(layout, given.center_freq)
    return overridden


def _move(layout: Layout, center: float) -> None:
    first = layout.captures[0].center_freq or 0
    layout.captures = [
        replace(each, center_freq=center + ((each.center_freq or 0) - first))
        for each in layout.captures
    ]


def apply_name(layout: Layout, given: Overrides, request: Request) -> None:
    hints = request.hints
    lacking = {
        "datatype": _type_from_name(layout, hints, request),
        "samp_rate": layout.samp_rate is None,
    }
    assert layout.encoding
    # Real samples are a receiver's audio: a frequency in the name is not their centre.
    is_complex = layout.encoding.is_complex
    lacking["center_freq"] = is_complex and layout.captures[0].center_freq is None
    if rate := hints.samp_rate:
        if lacking["samp_rate"]:
            layout.samp_rate = rate.value
            request.guesses.append(f"rate {_rate(rate.value)} from {rate.part} in the name")
        elif not given.samp_rate and "samp_rate" not in hints.doubts:
            _compare_rates(layout, rate, request)
    if is_complex and (center := hints.center_freq):
        if lacking["center_freq"]:
            layout.captures = [
                replace(each, center_freq=center.value) if each.center_freq is None else each
                for each in layout.captures
            ]
            request.guesses.append(f"centre {_center(center.value)} from {center.part} in the name")
        elif given.center_freq is None:
            _compare_centers(layout, center, "center_freq" not in hints.doubts, request)
    for setting, doubt in hints.doubts.items():
        if lacking[setting]:
            request.warn(f"{doubt}; {_FLAGS[setting]} settles it")


def _type_from_name(layout: Layout, hints: NameHints, request: Request) -> bool:
    """Returns whether nothing else gave the type."""
    header, word = layout.encoding, hints.datatype
    if header is None:
        if word is None:
            raise InputError(
                "its sample type is unknown; give --format cf32, sc16, sc8, cu8 or f32"
            )
        layout.encoding = Encoding.named(word.value)
        request.guesses.append(f"type {layout.encoding} from {word.part}")
    elif request.override:
        pass
    elif hints.audio and layout.is_stereo:
        layout.encoding = replace(header, is_complex=False, channels=2 * header.channels)
        layout.captures = [replace(each, center_freq=None) for each in layout.captures]
        request.guesses.append(f"sound and not I and Q, from {hints.audio} in the name")
    elif word and "datatype" not in hints.doubts:
        named = Encoding.named(word.value)
        if (named.kind, named.width) != (header.kind, header.width):
            request.warn(f"its header says {header}, and its name {named}; the header counts")
    return header is None


def _compare_rates(layout: Layout, named: Guess[float], request: Request) -> None:
    assert layout.samp_rate
    rates = {each.samp_rate or layout.samp_rate for each in layout.captures}
    if not any(named.could_be(rate) for rate in rates):
        request.warn(
            f"its header says {_rate(layout.samp_rate)}, and its name {named.part}; "
            "the header counts, unless --rate is given"
        )


def _compare_centers(layout: Layout, named: Guess[float], is_sure: bool, request: Request) -> None:
    centers = [each.center_freq for each in layout.captures if each.center_freq is not None]
    wraps = round((named.value - centers[0]) / _WRAP)
    if layout.center_wraps and wraps > 0 and named.could_be(whole := centers[0] + wraps * _WRAP):
        _move(layout, whole)
        request.warn(
            f"its header says {_center(centers[0])}, but has only 32 bits for that; "
            f"by {named.part} in the name, the centre is {_center(whole)}"
        )
    elif is_sure and not any(map(named.could_be, centers)):
        request.warn(
            f"its header says {_center(centers[0])}, and its name {named.part}; "
            "the header counts, unless --center is given"
        )
