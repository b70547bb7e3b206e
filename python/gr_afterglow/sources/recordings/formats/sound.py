"""FLAC, Ogg, Wave64 and the like, through libsndfile."""

import os
import struct
import threading
from typing import Any

import numpy as np

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.samples import Array

from ..compressed import damage_in
from ..encoding import Encoding
from ..recording import Layout
from ..request import Request
from ..storage import PART_BYTES, FileStorage, Storage, temporary_copy

_SHORT = ("PCM_S8", "PCM_U8", "PCM_16")
_EXACT = (*_SHORT, "PCM_24", "PCM_32", "FLOAT", "DOUBLE")
_UNKNOWN_LENGTH = 2**62


def read(storage: Storage, request: Request) -> Layout:
    try:
        import soundfile
    except (ImportError, OSError) as missing:
        raise InputError(f"this kind is read with the package soundfile: {missing}") from missing
    # libsndfile gets a descriptor, since callbacks into Python could pass on no error or Ctrl-C.
    file = storage
    if not isinstance(file, FileStorage):
        file = temporary_copy(storage.parts(), request.files)
    file.file.seek(0)
    with damage_in("sound"):
        sound = request.files.enter_context(soundfile.SoundFile(os.dup(file.file.fileno())))
    if sound.frames > _UNKNOWN_LENGTH:
        raise InputError(
            f"its {sound.format} header gives no length, as when it is cut short or was written "
            "to a pipe; encode it again"
        )
    if sound.subtype not in _EXACT:
        request.warn(f"{sound.subtype} is lossy, so weak signals and the noise are not as recorded")
    if request.override:
        request.warn(f"ignoring the type {request.override}: {sound.format} has its own")
    _check_length(storage, sound.format, request)
    decoded = _Decoded(sound, storage.stamp)
    if sound.format == "OGG":
        decoded.read_through()
    encoding = Encoding.of_sound(sound.channels, decoded.dtype.kind, decoded.dtype.itemsize)
    rate = request.rate(float(sound.samplerate))
    return Layout(decoded, encoding, [(0, decoded.size)], rate, is_stereo=encoding.is_complex)


def _check_length(storage: Storage, kind: str, request: Request) -> None:
    """libsndfile takes what there is of these, and says nothing."""
    head = storage.head(24)
    if kind == "W64":
        declared = struct.unpack("<Q", head[16:])[0]
    elif kind == "AIFF":
        declared = 8 + struct.unpack(">I", head[4:8])[0]
    else:
        return
    if abs(declared - storage.size) >= 8:
        request.warn(f"it has {storage.size} bytes, and its header says {declared}")


class _Decoded(Storage):
    """The samples, as the bytes that they would be in a raw file."""

    def __init__(self, sound: Any, stamp: tuple[int, int]) -> None:
        self._sound, self.stamp = sound, stamp
        self.dtype = np.dtype(np.int16 if sound.subtype in _SHORT else np.float32)
        self._frame = sound.channels * self.dtype.itemsize
        self.size = sound.frames * self._frame
        self._lock = threading.Lock()

    def fill(self, offset: int, target: Array) -> None:
        frames = target.view(self.dtype).reshape(-1, self._sound.channels)
        with self._lock, damage_in("sound"):
            if self._sound.tell() != offset // self._frame:
                self._sound.seek(offset // self._frame)
            if len(self._sound.read(out=frames)) < len(frames):
                raise InputError("its sound is damaged or cut short: samples are missing")

    def read_through(self) -> None:
        """Ogg's decoder skips a damaged page, which shows only as samples missing at the end."""
        part = np.empty(PART_BYTES // self._frame * self._frame, np.uint8)
        for offset in range(0, self.size, len(part)):
            self.fill(offset, part[: self.size - offset])
