"""A SigMF recording of the same samples, with an annotation for each signal.

Viewers look for the samples beside the metadata and under its name, whatever `core:dataset` says.
"""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.files import PathLike, check_writable, whole_file
from gr_afterglow.core.samples import SAMPLE_TYPES
from gr_afterglow.core.sigmf import global_object, utc
from gr_afterglow.results.signals import Signal, annotation
from gr_afterglow.sources.recordings.formats.sigmf import DATA, META
from gr_afterglow.sources.recordings.recording import Recording

_PLACES, _COMPARED = 64, 4096
_CARRIED_OVER = tuple(f"core:{key}" for key in ("author", "description", "hw", "license"))


class Annotations:
    """Refuses a bad `path` at once. One that ends in .sigmf-meta also gets the samples."""

    def __init__(self, path: PathLike, recording: Recording) -> None:
        self._path, self._recording = Path(path), recording
        self._data = None
        check_writable(path)
        if self._path.suffix == META and recording.samples is not None:
            self._data = self._path.with_suffix(DATA)
            if not os.path.lexists(self._data):
                check_writable(self._data)
            elif not self._holds_the_samples(self._data):
                raise InputError(f"cannot write {path}: {self._data} holds other samples")

    def _holds_the_samples(self, path: Path) -> bool:
        recording = self._recording
        size = (recording.samples or 0) * SAMPLE_TYPES[recording.input_type].size
        if not path.is_file() or path.stat().st_size != size:
            return False
        with path.open("rb") as file:
            for start in range(
                0, recording.samples or 0, max((recording.samples or 0) // _PLACES, 1)
            ):
                own = recording.read(start, _COMPARED).tobytes()
                file.seek(start * SAMPLE_TYPES[recording.input_type].size)
                if file.read(len(own)) != own:
                    return False
        return True

    def save(self, signals: Sequence[Signal]) -> str:
        """Returns what was done about the samples, if anything."""
        recording, (top, annotations) = self._recording, self._of_the_source()
        for signal in signals:
            ((capture, _), *_) = recording.stretches(signal.offset, signal.offset + 1)
            count = max(round(signal.duration * (capture.samp_rate or 1)), 1)
            annotations.append(annotation(signal, signal.offset, count, bool(recording.samp_rate)))
        metadata = {
            "global": top | global_object(recording.input_type, recording.samp_rate),
            "captures": [
                {"core:sample_start": each.start, "core:frequency": each.center_freq or 0.0}
                | ({} if each.time is None else {"core:datetime": utc(each.time)})
                for each in recording.captures
            ],
            "annotations": sorted(annotations, key=lambda each: each["core:sample_start"]),
        }
        done = self._provide_samples()
        with whole_file(self._path) as file:
            file.write(json.dumps(metadata, indent=2).encode())
        return done

    def _of_the_source(self) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        """Its credits and its own annotations, if it is well-formed SigMF."""
        for path in (each for each in self._recording.inputs if each.suffix == META):
            with suppress(ValueError, LookupError, TypeError, AttributeError):
                source = json.loads(path.read_bytes())
                top, first = source["global"], source["global"].get("core:offset", 0)
                return {key: top[key] for key in _CARRIED_OVER if key in top}, [
                    each | {"core:sample_start": each["core:sample_start"] - first}
                    for each in source.get("annotations", [])
                ]
        return {}, []

    def _provide_samples(self) -> str:
        if not self._data or self._data.exists():
            return ""
        for path in filter(self._holds_the_samples, self._recording.inputs):
            with suppress(OSError):  # FAT has no links.
                self._data.symlink_to(os.path.relpath(path.resolve(), self._data.parent.resolve()))
                return f"{self._data} is a link to {path}"
        with whole_file(self._data) as file:
            for block in self._recording.blocks():
                file.write(block.data)
        return f"{self._data} is a copy of the samples"
