"""SigMF's metadata and collections.

The metadata is read as plain JSON and leniently: recorders write much that the schema refuses.
"""

import hashlib
import json
import math
import re
from dataclasses import replace
from datetime import timezone
from typing import Any

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.files import AROUND_THE_TEXT, decode_text

from ..encoding import Encoding
from ..kinds import HEAD_BYTES, foreign_signature
from ..recording import Layout, warn
from ..request import NotSamples, Request
from ..segments import Segment, captures_of
from ..storage import Storage

META, DATA, COLLECTION = ".sigmf-meta", ".sigmf-data", ".sigmf-collection"
MAX_METADATA_BYTES = 2**26
# Hashing is slower than the analysis, so it is done only where it takes no time.
_LARGEST_HASHED = 2**26
# The seconds are taken apart, since a datetime cannot hold a leap second. With no zone it is UTC,
# so a Z can go: some recorders put one after a zone.
_TIME = re.compile(
    r"(?P<day>.{10})[T ](?P<minute>\d\d:\d\d):(?P<second>\d\d(\.\d+)?)\s*(?P<zone>.{0,6}?):?Z?",
    re.I,
)


def metadata_name(name: str) -> str | None:
    """From either file of a pair."""
    if name.lower().endswith(META):
        return name
    return _other_name(name, META) if name.lower().endswith(DATA) else None


def _other_name(name: str, suffix: str) -> str:
    """The pair's other file, in the same letter case."""
    stem, own = name[: -len(suffix)], name[-len(suffix) :]
    return stem + (suffix.upper() if own.isupper() else suffix)


def _last_part(path: object) -> str:
    """Metadata does not get to point elsewhere on the disk."""
    name = re.split(r"[/\\]", path)[-1] if isinstance(path, str) else ""
    return name if name.isprintable() and name.strip(".") else ""


def dataset_names(metadata: dict[str, Any], meta_name: str) -> list[str]:
    """Where the samples may be, the likeliest first."""
    named = _last_part(metadata["global"].get("core:dataset"))
    if metadata["global"].get("core:metadata_only") is True:
        raise InputError("it is metadata only, with no samples")
    return list(filter(None, (named, _other_name(meta_name, DATA))))


def places_its_samples(metadata: dict[str, Any]) -> bool:
    """Whether it says how to skip the header of another format."""
    return any(section.get("core:header_bytes") for section in _sections(metadata))


def streams_in(storage: Storage) -> list[str]:
    """The names of a collection's recordings."""
    listed = parse(storage, "collection")["collection"].get("core:streams")
    names = []
    for stream in listed if isinstance(listed, list) else ():
        # An early draft has pairs of a name and a hash.
        name = stream.get("name") if isinstance(stream, dict) else stream
        names.append(_last_part(name[0] if isinstance(name, list) and name else name))
    if not names or not all(names):
        raise InputError("the collection's core:streams does not name its recordings")
    return [name.removesuffix(META) for name in names]


def parse(storage: Storage, section: str = "global") -> dict[str, Any]:
    if storage.size > MAX_METADATA_BYTES:
        raise InputError(f"the metadata is over {MAX_METADATA_BYTES >> 20} MiB")
    raw = storage.bytes_at(0, storage.size)
    # Outside strings, a comment or a comma before a closing bracket is dropped.
    slips = r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/|,(?=\s*[]}])'
    try:
        text = decode_text(raw, "surrogateescape").strip(AROUND_THE_TEXT)
        try:
            metadata = json.loads(text, strict=False)
        except json.JSONDecodeError:
            if len(text) > 2**16:  # The pattern is slow on hostile text.
                raise
            metadata = json.loads(
                re.sub(slips, lambda m: m[1] or "", text, flags=re.S), strict=False
            )
    except (ValueError, RecursionError) as error:
        if refusal := foreign_signature(raw[:HEAD_BYTES]):
            raise NotSamples(refusal) from error
        raise InputError(f"the metadata is not JSON: {error}") from error
    if not isinstance(metadata, dict) or not isinstance(metadata.get(section), dict):
        raise InputError(f'the metadata has no "{section}" object')
    return metadata


def _number(section: dict[str, Any], key: str, name: str, space: str = "core") -> float | None:
    """Numbers in strings are taken; anything else unusable is reported and left out."""
    value = section.get(f"{space}:{key}", section.get(key))
    if value is None:
        return None
    try:
        if not isinstance(value, bool) and math.isfinite(float(value)) and abs(float(value)) < 1e18:
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    warn(name, f"ignoring {space}:{key}, since {value!r:.40} is not a usable number")
    return None


def _count(section: dict[str, Any], key: str, name: str, default: int = 0) -> int:
    """These say where the samples are, so a wrong one cannot be passed over."""
    if section.get(f"core:{key}", section.get(key)) is None:
        return default
    value = _number(section, key, name)
    if value is None or value < 0 or not value.is_integer():
        raise InputError(f"core:{key} must be a whole number, 0 or more")
    return int(value)


def _global_index(capture: dict[str, Any]) -> int | None:
    """Not through a float: some recorders count samples since the epoch."""
    value = str(capture.get("core:global_index")).removesuffix(".0")
    return int(value) if value.isdecimal() and len(value) <= 20 else None


def _time(capture: dict[str, Any]) -> float | None:
    from dateutil.parser import isoparse

    parts = _TIME.fullmatch(str(capture.get("core:datetime", "")).strip())
    if not parts:
        return None
    try:
        minute = isoparse(f"{parts['day']}T{parts['minute']}{parts['zone']}")
        seconds = minute.replace(tzinfo=minute.tzinfo or timezone.utc).timestamp()
    except (ValueError, OverflowError):
        return None
    return seconds + float(parts["second"]) if 0 <= seconds < 1e11 else None


def _sections(metadata: dict[str, Any]) -> list[dict[str, Any]]:
    listed = metadata.get("captures")
    listed = [listed] if isinstance(listed, dict) else listed if isinstance(listed, list) else []
    return [section for section in listed if isinstance(section, dict)] or [{}]


def _encoding(top: dict[str, Any], request: Request) -> Encoding:
    datatype, name = top.get("core:datatype", top.get("datatype")), request.name
    try:
        if not isinstance(datatype, str):
            raise InputError("the metadata has no core:datatype; give the type with --format")
        encoding = request.encoding(Encoding.named(datatype))
    except InputError:
        if not request.override:
            raise
        encoding = request.override
    if (
        not request.override
        and encoding.width > 1
        and not str(datatype).strip().lower().endswith("e")
    ):
        warn(name, f"{datatype} names no byte order; taking little-endian")
    channels = _count(top, "num_channels", name, 1) or 1
    if channels > 2**16:
        raise InputError(f"core:num_channels is {channels}; the limit is {2**16}")
    # SDRangel keeps 24 bits at the bottom of 32.
    is_short = encoding.datatype[1:4] == "i32" and _number(top, "rx_bits", name, "sdrangel") == 24
    return replace(encoding, channels=channels, bits=24 if is_short else None)


def _check_hash(top: dict[str, Any], storage: Storage, request: Request) -> None:
    wanted = str(top.get("core:sha512")).lower()
    if re.fullmatch("[0-9a-f]{128}", wanted) and storage.size <= _LARGEST_HASHED:
        found = hashlib.sha512()
        for part in storage.parts():
            found.update(part)
        if found.hexdigest() != wanted:
            request.warn("its samples do not match core:sha512, so they are damaged or were edited")


def layout(metadata: dict[str, Any], storage: Storage, request: Request) -> Layout:
    top, sections, name = metadata["global"], _sections(metadata), request.name
    encoding = _encoding(top, request)
    _check_hash(top, storage, request)
    rate = request.rate(_number(top, "sample_rate", name))
    first_rate = _number(sections[0], "sample_rate", name)
    disagree = rate and first_rate and rate != first_rate
    if disagree:
        request.warn(f"its first capture says {first_rate:g} S/s; the global {rate:g} counts")
    starts = sorted(((_count(s, "sample_start", name), s) for s in sections), key=lambda p: p[0])
    offset = _count(top, "offset", name)
    offset = offset if starts[0][0] >= offset else 0  # Some count from the file all the same.

    end = max(storage.size - _count(top, "trailing_bytes", name), 0)
    extents = []
    frequency, skipped, extent_start = _number(top, "frequency", name), 0, 0
    segments = []
    for start, section in starts:
        start -= offset
        if header := _count(section, "header_bytes", name):
            header_at = min(start * encoding.frame_size + skipped, end)
            extents.append((extent_start, header_at - extent_start))
            skipped, extent_start = skipped + header, min(header_at + header, end)
        own = _number(section, "frequency", name)
        frequency = frequency if own is None else own
        # SigMF has one rate for a recording, but SDRangel's can change.
        spaces = () if disagree else ("sdrangel", "core")
        own = next(filter(None, (_number(section, "sample_rate", name, s) for s in spaces)), None)
        rate = request.rate(own) or rate
        index, is_marked = _global_index(section), section.get("afterglow:gap") is True
        segments.append(Segment(start, frequency, _time(section), index, is_marked, rate))
    extents.append((extent_start, end - extent_start))
    if (last := segments[-1].start) > sum(size for _, size in extents) // encoding.frame_size:
        request.warn(f"it is cut short: a capture begins at sample {last}, past its end")
    captures = captures_of(segments)
    return Layout(storage, encoding, extents, captures[0].samp_rate, captures)
