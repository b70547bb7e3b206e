"""Numbers out of tags and messages, which may hold anything."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pmt
from gnuradio import gr

from gr_afterglow.core.samples import Array

FREQ = pmt.intern("freq")
TUNING_TAGS = {"rx_freq": "center_freq", "rx_rate": "samp_rate"}
# The source id of tuning tags that one of our blocks has found true.
_VOUCHED = pmt.intern("afterglow")


def number_in(value: Any) -> float | None:
    if pmt.is_uint64(value):
        return float(pmt.to_uint64(value))
    if pmt.is_integer(value) or pmt.is_real(value):
        number = float(pmt.to_double(value))
        return number if math.isfinite(number) else None
    return None


def _parts_of_time(value: Any) -> list[Any]:
    if pmt.is_tuple(value) and pmt.length(value) == 2:
        return [pmt.tuple_ref(value, 0), pmt.tuple_ref(value, 1)]
    return [pmt.car(value), pmt.cdr(value)] if pmt.is_pair(value) else [value]


def time_in(value: Any) -> float | None:
    """UHD's (whole seconds, fraction), or plain seconds."""
    parts = _parts_of_time(value)
    numbers = [number for number in map(number_in, parts) if number is not None]
    return sum(numbers) if len(numbers) == len(parts) and abs(sum(numbers)) < 1e11 else None


def frequency_in(message: Any) -> float | None:
    """From the pair ("freq", Hz), a dictionary with that key, or a bare number."""
    if pmt.is_pair(message) and pmt.eq(pmt.car(message), FREQ):
        return number_in(pmt.cdr(message))
    while pmt.is_pair(message):
        entry, message = pmt.car(message), pmt.cdr(message)
        if pmt.is_pair(entry) and pmt.eq(pmt.car(entry), FREQ):
            return number_in(pmt.cdr(entry))
    return number_in(message)


def key_of(tag: Any) -> str:
    return str(pmt.symbol_to_string(tag.key)) if pmt.is_symbol(tag.key) else ""


def tuning_tag(key: str, value: float) -> Any:
    tag = gr.tag_t()
    tag.key, tag.value, tag.srcid = pmt.intern(key), pmt.from_double(value), _VOUCHED
    return tag


def is_vouched(tag: Any) -> bool:
    return bool(pmt.eq(tag.srcid, _VOUCHED))


def tag_with(tag: Any, value: Any) -> Any:
    copy = gr.tag_t()
    copy.key, copy.value, copy.srcid = tag.key, value, tag.srcid
    return copy


def later_time(value: Any, seconds: float) -> Any:
    """An rx_time's value, in the form that it has, and without rounding UHD's fraction."""
    if time_in(value) is None:
        return value
    if not (pmt.is_tuple(value) or pmt.is_pair(value)):
        return pmt.from_double((number_in(value) or 0) + seconds)
    whole, fraction = (number_in(part) or 0 for part in _parts_of_time(value))
    carry, fraction = divmod(whole % 1 + fraction + seconds, 1)
    parts = pmt.from_uint64(max(int(whole // 1 + carry), 0)), pmt.from_double(fraction)
    return pmt.make_tuple(*parts) if pmt.is_tuple(value) else pmt.cons(*parts)


def tuned_runs(
    tags: list[tuple[int, Any]], count: int
) -> Iterator[tuple[dict[str, float], bool, int, int]]:
    """Cuts `count` items at tuning tags: (their values, whether vouched for, begin, end)."""
    tagged: dict[str, float] = {}
    begin, vouched = 0, False
    for index, tag in tags:
        setting, value = TUNING_TAGS.get(key_of(tag)), number_in(tag.value)
        if setting and value is not None:
            if index > begin:
                yield tagged, vouched, begin, index
                tagged, begin = {}, index
            tagged[setting], vouched = value, is_vouched(tag)
    yield tagged, vouched, begin, count


def to_message(fields: dict[str, Any], samples: Array | None = None) -> Any:
    """A dictionary, or with samples a PDU. Counts go as uint64, and arrays as doubles."""
    message = pmt.make_dict()
    for name, value in fields.items():
        if isinstance(value, np.ndarray):
            packed = pmt.init_f64vector(len(value), value.tolist())
        else:
            packed = pmt.from_uint64(value) if type(value) is int else pmt.to_pmt(value)
        message = pmt.dict_add(message, pmt.intern(name), packed)
    if samples is None:
        return message
    return pmt.cons(message, pmt.init_c32vector(len(samples), samples.tolist()))
