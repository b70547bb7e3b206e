"""Finds the samples in a pipe, by its first bytes."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.samples import Array

from .compressed import COMPRESSIONS, DEEPEST, decompressed
from .contents import Search, plain_name
from .formats import wav_stream
from .kinds import HEAD_BYTES, foreign_content, is_sweep_table, kind_of
from .pipe import Flow, Pipe
from .recording import Layout
from .request import NotSamples, Request
from .storage import Storage, temporary_copy

# Seconds. Where the type is known, opening does not wait for a radio to start.
_WAIT_FOR_START = 0.25
_WAIT_FOR_HEAD = 1.0
_SWEEPS = "a table of sweeps"


class _Nowhere:
    """A pipe has no files beside it."""

    def has(self, path: Path) -> bool:
        return False

    def open(self, path: Path) -> Storage:
        raise FileNotFoundError(path)


def in_pipe(file: IO[bytes], file_name: str, request: Request) -> Layout:
    request.file_names.append(plain_name(file_name))
    knows_type = request.override or request.hints.datatype
    if not knows_type and file.isatty():
        raise InputError("it is a terminal; pipe the samples in")
    pipe = Pipe.of_file(file, request.files)
    if knows_type and not pipe.stirs(_WAIT_FOR_START):
        return Layout(_Late(pipe, request), request.override)
    pipe, kind = _identified(pipe, request)
    if kind is None:
        return Layout(pipe, request.override)
    if kind == _SWEEPS:
        return Layout(pipe, is_sweep_table=True)
    if kind == "WAV":
        return wav_stream.read(pipe, request)
    if kind in ("FLAC", "Ogg", "AU"):  # These can be endless.
        request.warn(f"{kind} is analysed only once its pipe has ended; WAV would stream")
    storage = temporary_copy(pipe.parts(), request.files)
    return Search(request).in_bytes(storage, _Nowhere(), Path(file_name))


def _identified(pipe: Pipe, request: Request) -> tuple[Pipe, str | None]:
    """What is under any compression, and its kind."""
    for _ in range(DEEPEST):
        pipe.stirs(None)
        kind = kind_of(head := pipe.peek(HEAD_BYTES, _WAIT_FOR_HEAD))
        if not kind and is_sweep_table(head):
            return pipe, _SWEEPS
        if refusal := not kind and foreign_content(head):
            raise NotSamples(refusal)
        if kind not in COMPRESSIONS:
            return pipe, kind
        pipe = Pipe.of_parts(decompressed(pipe.parts(), kind), request.files)
    raise InputError("its compressions are nested too deep")


class _Late:
    """A pipe that was silent when it was opened. Its type and its rate are settled by now."""

    def __init__(self, pipe: Pipe, request: Request) -> None:
        self._pipe, self._request = pipe, request
        self._flow: Flow | None = None

    @property
    def leftover(self) -> int:
        return self._flow.leftover if self._flow else 0

    def read(self, most: int, frame_size: int, timeout: float) -> Array | None:
        if self._flow is None:
            if not self._pipe.stirs(timeout):
                return np.empty(0, np.uint8)
            head = self._pipe.peek(HEAD_BYTES, _WAIT_FOR_HEAD)
            is_bare = not kind_of(head) and not foreign_content(head)
            # A header may stall, so a thread waits for it.
            self._flow = (
                self._pipe if is_bare else Pipe.of_parts(self._samples(), self._request.files)
            )
        return self._flow.read(most, frame_size, timeout)

    def _samples(self) -> Iterator[bytes]:
        request = self._request
        pipe, kind = _identified(self._pipe, request)
        if kind == "WAV" and request.override:
            layout = wav_stream.read(pipe, request)
            request.warn(
                f"its WAV header, with the rate {layout.samp_rate}, came too late to be used; "
                "with no --format, it is awaited"
            )
            assert isinstance(layout.storage, Pipe)
            pipe = layout.storage
        elif kind:
            raise InputError(
                f"it is {kind}, whose header came late; give no type, and it is awaited"
            )
        yield from pipe.parts()
