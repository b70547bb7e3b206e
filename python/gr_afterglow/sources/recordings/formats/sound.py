"""FLAC, Ogg, Wave64 and the like, through libsndfile."""

import os
import re
import threading
import zlib
from collections.abc import Iterator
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
_WIDTHS = {"PCM_S8": 1, "PCM_U8": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}
_LARGEST_HEADER = 2**14
_UNKNOWN_LENGTH = 2**62
_LAST_PAGE = 4
_BITS_REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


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
    if sound.subtype not in _WIDTHS and not sound.subtype.startswith("ALAC"):
        request.warn(f"{sound.subtype} is lossy, so weak signals and the noise are not as recorded")
    if request.override:
        request.warn(f"ignoring the type {request.override}: {sound.format} has its own")
    _check_length(sound, storage.size, request)
    if sound.format == "OGG":
        _check_pages(file, request)
    dtype = np.dtype(np.int16 if sound.subtype in _SHORT else np.float32)
    decoded: Storage = _Decoded(sound, dtype)
    if sound.frames > _UNKNOWN_LENGTH:  # As when it was written to a pipe.
        decoded = temporary_copy(_all_of(sound, dtype), request.files)
    decoded.stamp = storage.stamp
    encoding = Encoding.of_sound(sound.channels, dtype.kind, dtype.itemsize)
    rate = request.rate(float(sound.samplerate))
    return Layout(decoded, encoding, [(0, decoded.size)], rate, is_stereo=encoding.is_complex)


def _check_length(sound: Any, size: int, request: Request) -> None:
    """libsndfile takes what there is, and notes a wrong size only in its log."""
    sizes = r"^ *(?:riff|FORM|data|Data Size) *: (\d+) \(should be (\d+)\)"
    found = re.search(sizes, sound.extra_info, re.M)
    if found and abs(int(found[1]) - int(found[2])) >= 8:
        request.warn(f"its header says {found[1]} bytes, and there are {found[2]}")
    elif sound.subtype in _WIDTHS and sound.format != "FLAC":
        rest = size - sound.frames * sound.channels * _WIDTHS[sound.subtype]
        if rest > _LARGEST_HEADER:
            request.warn(f"about {rest} bytes are left out: its header may not have been finalised")


def _check_pages(storage: Storage, request: Request) -> None:
    """Ogg's decoder skips a damaged page without a word, which splices the signal."""
    file, flags = storage.as_file(), 0
    while not flags & _LAST_PAGE and len(header := file.read(27)) == 27:
        lengths = file.read(header[26])
        page = header[:22] + bytes(4) + header[26:] + lengths + file.read(sum(lengths))
        # Ogg's checksum is zlib's with the bits in the other order, and not inverted.
        checksum = zlib.crc32(page.translate(_BITS_REVERSED), 0xFFFFFFFF) ^ 0xFFFFFFFF
        if checksum.to_bytes(4, "big").translate(_BITS_REVERSED) != header[22:26]:
            raise InputError("its Ogg data is damaged or cut short: a page fails its checksum")
        flags = header[5]
    if not flags & _LAST_PAGE:
        request.warn("it is cut short: its last Ogg page is missing")
    elif rest := storage.size - file.tell():
        request.warn(f"{rest} bytes after its first Ogg stream are left out")


def _all_of(sound: Any, dtype: "np.dtype[Any]") -> Iterator[bytes]:
    sound.seekable = lambda: False  # Or soundfile seeks after each read, which needs the length.
    with damage_in("sound"):
        while part := sound.read(PART_BYTES // sound.channels, dtype.name).tobytes():
            yield part


class _Decoded(Storage):
    """The samples, as the bytes that they would be in a raw file."""

    def __init__(self, sound: Any, dtype: "np.dtype[Any]") -> None:
        self._sound, self._dtype = sound, dtype
        self._frame = sound.channels * dtype.itemsize
        self.size = sound.frames * self._frame
        self._lock = threading.Lock()

    def fill(self, offset: int, target: Array) -> None:
        frames = target.view(self._dtype).reshape(-1, self._sound.channels)
        with self._lock, damage_in("sound"):
            if self._sound.tell() != offset // self._frame:
                self._sound.seek(offset // self._frame)
            if len(self._sound.read(out=frames)) < len(frames):
                raise InputError("its sound is damaged or cut short: samples are missing")
