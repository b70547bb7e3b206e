"""Saves a part of the waterfall's samples as SigMF."""

import json
from pathlib import Path
from typing import Any

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.files import PathLike, whole_file
from gr_afterglow.core.sigmf import global_object, utc
from gr_afterglow.core.units import engineering

from .tape import Store, Stretch, kept_of

_CHUNK = 2**22
_SUFFIXES = (".sigmf-data", ".sigmf-meta")


def save_excerpt(
    path: PathLike, store: Store, came: list[Stretch], freq: tuple[float, float], knows_rate: bool
) -> str:
    """At the full rate, with the frequencies as an annotation. Says what was saved."""
    kept = _without_overlaps(kept_of(came, store))
    if not kept:
        raise InputError("the samples of this time are not kept")
    if len({each.settings.samp_rate for each in kept}) > 1:
        raise InputError("the rate changes within this time; select less")
    stem = str(Path(path).with_suffix("") if Path(path).suffix in _SUFFIXES else path)
    data, meta = (stem + suffix for suffix in _SUFFIXES)
    metadata = _metadata(kept, freq) if knows_rate else _without_units(_metadata(kept, freq))
    with whole_file(meta) as description, whole_file(data) as file:
        for stretch in kept:
            for start in range(stretch.first, stretch.end, _CHUNK):
                samples = store.read(start, min(start + _CHUNK, stretch.end))
                if samples is None:
                    raise InputError("the stream has overwritten these samples; pause first")
                file.write(samples.data)
        description.write(json.dumps(metadata, indent=2).encode())
    saved, wanted = (_count(each) for each in (kept, _without_overlaps(came)))
    seconds = engineering(saved / kept[0].settings.samp_rate, "s") if knows_rate else "no rate"
    rest = f"; the other {wanted - saved:,} are not kept" if saved < wanted else ""
    return f"saved {saved:,} samples ({seconds}) as {meta}{rest}"


def _count(stretches: list[Stretch]) -> int:
    return sum(each.end - each.first for each in stretches)


def _without_overlaps(stretches: list[Stretch]) -> list[Stretch]:
    """A stretch's last window can reach into the next."""
    parts = []
    for each, after in zip(stretches, [*stretches[1:], None], strict=False):
        is_overlapped = after and each.first < after.first < each.end
        parts.append(each.within(each.first, after.first) if after and is_overlapped else each)
    return [part for part in parts if part]


def _metadata(stretches: list[Stretch], freq: tuple[float, float]) -> dict[str, Any]:
    settings, captures, done = stretches[0].settings, [], 0
    for each in stretches:
        elapsed = (each.begin - stretches[0].begin) * settings.samp_rate
        capture: dict[str, Any] = {
            "core:sample_start": done,
            "core:global_index": max(round(elapsed), done),
            "core:frequency": each.settings.center_freq,
        }
        if each.is_dated:
            capture["core:datetime"] = utc(each.begin + each.to_true_time)
        captures.append(capture)
        done += each.end - each.first
    return {
        "global": global_object(settings.input_type, settings.samp_rate),
        "captures": captures,
        "annotations": [
            {
                "core:sample_start": 0,
                "core:sample_count": done,
                "core:freq_lower_edge": freq[0],
                "core:freq_upper_edge": freq[1],
                "core:label": "selection",
            }
        ],
    }


def _without_units(metadata: dict[str, Any]) -> dict[str, Any]:
    """Leaves out all that follows from the rate."""
    del metadata["global"]["core:sample_rate"]
    for capture in metadata["captures"]:
        capture.pop("core:datetime", None)
        if not capture["core:frequency"]:
            del capture["core:frequency"]
    return metadata | {"annotations": []}
