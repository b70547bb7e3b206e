"""What GNU Radio's File Meta Sink writes: segments of a header, extras and samples.

Headers and extras are serialised PMT dictionaries. They are read here because this package runs
without GNU Radio, whose own parser also ends the process on a bad file.
"""

import math
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from gr_afterglow.core.errors import InputError

from ..encoding import Encoding
from ..recording import Layout
from ..request import Request, as_date
from ..segments import Segment, captures_of
from ..storage import Storage

DETACHED = ".hdr"
_HEADER_BYTES = 149
_MOST_EXTRA_BYTES = 2**20
_MOST_SEGMENTS = 2**20
# By gr_file_types. 3 and 4 are long integers, which have no full scale.
_TYPES = {0: ("i", 1), 1: ("i", 2), 2: ("i", 4), 5: ("f", 4), 6: ("f", 8)}
_NUMBERS = {b"\x03": ">i", b"\x04": ">d", b"\x0b": ">Q", b"\x0d": ">q"}
_TIME = re.compile(rb"\x07\x02\0\x07rx_time\x0c\0\0\0\x02\x0b(.{8})\x04(.{8})", re.S)


@dataclass(frozen=True)
class _Header:
    length: int
    """With its extras."""
    sample_bytes: int
    item: tuple[int, int, bool]
    """Its type, its size, and whether it is complex."""
    samp_rate: float
    time: float | None
    center_freq: float | None

    @property
    def items(self) -> float:
        return self.sample_bytes / max(self.item[1], 1)


def _after(key: bytes, dictionary: bytes) -> bytes:
    """From the start of a key's value. Searching spares parsing what other tags have put there."""
    return dictionary.partition(b"\x07\x02" + struct.pack(">H", len(key)) + key)[2][:9]


def _number(key: bytes, dictionary: bytes) -> Any:
    """An int or a float, as it was written, or None."""
    value = _after(key, dictionary)
    code = _NUMBERS.get(value[:1])
    fits = code and len(value) > struct.calcsize(code)
    return struct.unpack_from(str(code), value, 1)[0] if fits else None


def _header_at(storage: Storage, at: int) -> _Header | None:
    raw = storage.bytes_at(at, _HEADER_BYTES)
    if len(raw) < _HEADER_BYTES or raw[1:3] != b"\x07\x02":
        return None
    counts = [_number(key, raw) for key in (b"strt", b"bytes", b"type", b"size")]
    whole = [count for count in counts if isinstance(count, int) and count >= 0]
    is_complex = {b"\0": True, b"\1": False}.get(_after(b"cplx", raw)[:1])
    if len(whole) < 4 or is_complex is None or whole[0] < _HEADER_BYTES:
        return None
    length, sample_bytes, kind, size = whole
    extras = storage.bytes_at(at + _HEADER_BYTES, min(length - _HEADER_BYTES, _MOST_EXTRA_BYTES))
    stamp = _TIME.search(raw)
    time = sum(struct.unpack(">Qd", stamp[1] + stamp[2])) if stamp else None
    return _Header(
        length,
        sample_bytes,
        (kind, size, is_complex),
        _number(b"rx_rate", raw) or 0.0,
        time if time is not None and 0 <= time < 1e11 else None,
        _number(b"rx_freq", extras),
    )


def read(headers: Storage, request: Request, samples: Storage | None = None) -> Layout:
    """`samples` is their file, if the headers are detached."""
    listed = list(_segments(headers, samples, request))
    item = listed[0][0].item
    if any(header.item != item for header, _ in listed):
        raise InputError("its File Meta Sink headers are damaged: the type of sample changes")
    encoding = _encoding(*item, request)
    listed = [(header, extent) for header, extent in listed if extent[1]] or listed[-1:]
    found = [header for header, _ in listed]
    rates = {rate: request.rate(rate) for rate in {header.samp_rate for header in found}}
    centers = {each: request.center(each) for each in {header.center_freq for header in found}}
    segments, before = [], 0
    for (header, (_, size)), time in zip(listed, _true_stamps(found, request), strict=True):
        center, rate = centers[header.center_freq], rates[header.samp_rate]
        start = before // encoding.frame_size
        segments.append(Segment(start, center and float(center), time, None, False, rate))
        before += size
    captures = [replace(each, time=as_date(each.time or 0)) for each in captures_of(segments)]
    extents = [extent for _, extent in listed]
    return Layout(samples or headers, encoding, extents, captures[0].samp_rate, captures)


def _segments(
    headers: Storage, detached: Storage | None, request: Request
) -> Iterator[tuple[_Header, tuple[int, int]]]:
    """Each header, with the offset and the size of its samples."""
    end, at, offset = (detached or headers).size, 0, 0
    header = _header_at(headers, 0)
    if header is None:
        raise InputError("its File Meta Sink header is damaged or cut short")
    for _ in range(_MOST_SEGMENTS):
        size = header.sample_bytes
        offset = offset if detached else at + header.length
        at += header.length + (0 if detached else size)
        following = _header_at(headers, at) if offset + size <= end else None
        if following is None and not size and offset < end:
            # The sink fills in a segment's size only when that ends.
            request.warn("its last header was never finalised; reading to the end")
            size = end - offset
        if following is None:
            yield header, request.extent(offset, size, end)
            return
        yield header, (offset, size)
        header, offset = following, offset + size
    raise InputError(f"it has over {_MOST_SEGMENTS} segments")


def _encoding(kind: int, size: int, is_complex: bool, request: Request) -> Encoding:
    if kind not in _TYPES:
        raise InputError(f"its File Meta Sink header has the type {kind}, which is not read")
    header = Encoding(is_complex, *_TYPES[kind])
    # A stream of sc16 or sc8 is, to the sink, one of vectors of two numbers.
    header = replace(header, is_complex=is_complex or size == 2 * header.width)
    if request.override and size % header.frame_size:
        return request.override
    if not size or size % header.frame_size:
        raise InputError(
            f"its File Meta Sink header contradicts itself: {header}, in items of {size} bytes; "
            "--format says which is right"
        )
    if size > header.frame_size:
        request.warn(
            f"its items are vectors of {size // header.frame_size}, and are read end to end"
        )
    return request.paired_if_named(header)


def _steady_rate(headers: list[_Header]) -> float | None:
    """The items a second by which the times advance, if that is the same throughout."""
    rates = [
        float(f"{before.items / step:.4g}")
        for before, header in pairwise(headers)
        if (step := (header.time or 0) - (before.time or 0))
    ]
    return rates[0] if len(rates) > 1 and max(rates) - min(rates) <= rates[0] / 500 else None


def _true_stamps(headers: list[_Header], request: Request) -> list[float | None]:
    """The times that came from an rx_time tag.

    The sink starts at 0. It adds the length of a segment that ends by being full, and nothing for
    one that another tag ends, so its own times fall behind.
    """
    times = [headers[0].time]
    steady, stated = _steady_rate(headers), headers[0].samp_rate
    if steady and not math.isclose(steady, stated, rel_tol=0.01):
        request.warn(
            f"its header says {stated:g} S/s, and its times say {steady:g}: either it holds "
            "regular bursts, or the sink had a Relative Rate Change, and --rate is needed"
        )
        if not times[0]:  # No tag has set the clock, so these are no bursts.
            return [None] * len(headers)
    for before, header in pairwise(headers):
        step = (header.time or 0) - (before.time or 0)
        is_own = not step or math.isclose(
            step * before.samp_rate, before.items, abs_tol=abs(before.samp_rate) / 1e6
        )
        times.append(None if is_own else header.time)
    if not times[0] and any(as_date(time or 0) for time in times):
        times[0] = None
    return times
