"""SigMF pairs and archives.

The metadata is read as plain JSON and leniently: recorders write much that the schema refuses.
"""

import json
import math
import re
import tarfile
import zipfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from datetime import timezone
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.files import AROUND_THE_TEXT, decode_text

from .encoding import Encoding
from .recording import Layout, warn
from .segments import Segment, captures_of
from .storage import FileStorage, MemberStorage, Storage, stamp_of

META, DATA = ".sigmf-meta", ".sigmf-data"
ARCHIVES = (".sigmf", ".sigmf.gz", ".sigmf.xz", ".sigmf.zip")
MAX_METADATA_BYTES = 2**26
_MOST_MEMBERS = 10_000
# The seconds are taken apart, since a datetime cannot hold a leap second. With no zone it is UTC,
# so a Z can go: some recorders put one after a zone.
_TIME = re.compile(
    r"(?P<day>.{10})[T ](?P<minute>\d\d:\d\d):(?P<second>\d\d(\.\d+)?)\s*(?P<zone>.{0,6}?):?Z?",
    re.I,
)


def metadata_path(path: Path) -> Path | None:
    """From either file of a pair, or their stem."""
    name = path.name
    for suffix in (META, DATA):
        if name.lower().endswith(suffix):
            return path if suffix == META else _beside(path, META)
    meta = path.with_name(name.removesuffix(".sigmf-").removesuffix(".") + META) if name else path
    return meta if not path.exists() and meta.exists() else None


def _beside(path: Path, suffix: str) -> Path:
    """The pair's other file, in the same letter case."""
    stem, own = path.name[: -len(suffix)], path.name[-len(suffix) :]
    return path.with_name(stem + (suffix.upper() if own.isupper() else suffix))


def open_pair(meta: Path, files: ExitStack, name: str, override: Encoding | None) -> Layout:
    with meta.open("rb") as file:
        metadata = _parse(file)
    data = _beside(meta, DATA)
    dataset = metadata["global"].get("core:dataset")
    if isinstance(dataset, str) and "\0" not in dataset:
        # Only the last part: metadata does not get to point elsewhere on the disk.
        named = meta.parent / re.split(r"[/\\]", dataset)[-1]
        data = named if named.is_file() or not data.exists() else data
    if not data.is_file():
        raise InputError(f"its samples, {data.name}, are missing")
    return _layout(metadata, FileStorage(files.enter_context(data.open("rb"))), name, override)


def open_archive(file: IO[bytes], files: ExitStack, name: str, override: Encoding | None) -> Layout:
    """Reads in place. Nothing is unpacked, so the paths inside lead nowhere."""
    try:
        members = _members(file, files)
        metas = sorted(path for path in members if path.name.endswith(META) and path.name[0] != ".")
        if not metas:
            raise InputError(f"the archive holds no {META} file")
        if len(metas) > 1:
            warn(name, f"the archive holds {len(metas)} recordings; reading {metas[0].name}")
        text = members[metas[0]]()
        metadata = _parse_bytes(bytes(text.read(0, min(text.size, MAX_METADATA_BYTES + 1))))
        dataset = str(metadata["global"].get("core:dataset", ""))
        wanted = (metas[0].with_suffix(DATA), metas[0].parent / dataset)
        data = next((members[path] for path in wanted if path in members), None)
        if data is None:
            raise InputError(f"the archive lacks {wanted[0].name}")
        storage = data()
        storage.stamp = stamp_of(file)
    except InputError:
        raise
    except Exception as error:  # Each decompressor has errors of its own.
        cause = str(error).splitlines()[0] if str(error) else type(error).__name__
        raise InputError(f"it is not a SigMF archive that can be read: {cause}") from error
    return _layout(metadata, storage, name, override)


def _members(file: IO[bytes], files: ExitStack) -> dict[PurePosixPath, Callable[[], Storage]]:
    """For each file inside, a function that opens it."""
    is_zip = file.read(4) == b"PK\3\4"
    file.seek(0)
    if is_zip:
        zipped = files.enter_context(zipfile.ZipFile(file))

        def unzip(info: zipfile.ZipInfo) -> Storage:
            return MemberStorage(zipped.open(info), info.file_size)

        return {PurePosixPath(info.filename): partial(unzip, info) for info in zipped.infolist()}
    tar = files.enter_context(tarfile.open(fileobj=file))  # noqa: SIM115

    def storage(info: tarfile.TarInfo) -> Storage:
        if tar.fileobj is file and not info.issparse():
            return FileStorage(file, info.offset_data, info.size)
        member = tar.extractfile(info)
        assert member
        return MemberStorage(member, info.size)

    files_inside = (info for info in islice(tar, _MOST_MEMBERS) if info.isfile())
    return {PurePosixPath(info.name): partial(storage, info) for info in files_inside}


def _parse(file: IO[bytes]) -> dict[str, Any]:
    return _parse_bytes(file.read(MAX_METADATA_BYTES + 1))


def _parse_bytes(raw: bytes) -> dict[str, Any]:
    if len(raw) > MAX_METADATA_BYTES:
        raise InputError(f"the metadata is over {MAX_METADATA_BYTES >> 20} MiB")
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
        raise InputError(f"the metadata is not JSON: {error}") from error
    if not isinstance(metadata, dict) or not isinstance(metadata.get("global"), dict):
        raise InputError('the metadata has no "global" object')
    return metadata


def _number(section: dict[str, Any], key: str, name: str) -> float | None:
    """Numbers in strings are taken; anything else unusable is reported and left out."""
    value = section.get(f"core:{key}", section.get(key))
    if value is None:
        return None
    try:
        if not isinstance(value, bool) and math.isfinite(float(value)) and abs(float(value)) < 1e18:
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    warn(name, f"ignoring core:{key}, since {value!r:.40} is not a usable number")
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


def _layout(
    metadata: dict[str, Any], storage: Storage, name: str, override: Encoding | None
) -> Layout:
    top = metadata["global"]
    if top.get("core:metadata_only") is True:
        raise InputError("it is metadata only, with no samples")
    datatype = top.get("core:datatype", top.get("datatype"))
    if not override and not isinstance(datatype, str):
        raise InputError("the metadata has no core:datatype; give the type with --format")
    encoding = override or Encoding.named(datatype)
    if not override and encoding.width > 1 and not datatype.strip().lower().endswith("e"):
        warn(name, f"{datatype} names no byte order; taking little-endian")
    channels = _count(top, "num_channels", name, 1) or 1
    if channels > 2**16:
        raise InputError(f"core:num_channels is {channels}; the limit is {2**16}")
    encoding = replace(encoding, channels=channels)

    listed = metadata.get("captures")
    listed = [listed] if isinstance(listed, dict) else listed if isinstance(listed, list) else []
    sections = [section for section in listed if isinstance(section, dict)] or [{}]
    rate = _number(top, "sample_rate", name) or _number(sections[0], "sample_rate", name)
    if rate is not None and not 1e-6 <= rate <= 1e15:
        warn(name, f"ignoring core:sample_rate, since {rate:g} is not a rate")
        rate = None
    starts = sorted(((_count(s, "sample_start", name), s) for s in sections), key=lambda p: p[0])
    offset = _count(top, "offset", name)
    offset = offset if starts[0][0] >= offset else 0  # Some count from the file all the same.

    end = max(storage.size - _count(top, "trailing_bytes", name), 0)
    layout = Layout(storage, encoding, [], rate, [])
    frequency, skipped, extent_start = _number(top, "frequency", name), 0, 0
    segments = []
    for start, section in starts:
        start -= offset
        if header := _count(section, "header_bytes", name):
            header_at = min(start * encoding.frame_size + skipped, end)
            layout.extents.append((extent_start, header_at - extent_start))
            skipped, extent_start = skipped + header, min(header_at + header, end)
        own = _number(section, "frequency", name)
        frequency = frequency if own is None else own
        index, is_marked = _global_index(section), section.get("afterglow:gap") is True
        segments.append(Segment(start, frequency, _time(section), index, is_marked))
    layout.captures = captures_of(segments, rate)
    layout.extents.append((extent_start, end - extent_start))
    return layout
