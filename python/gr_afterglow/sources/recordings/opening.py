"""Opens any recording: flags override its header, and its header overrides its name."""

import os
import stat
import sys
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.files import PathLike
from gr_afterglow.core.settings.reading import Overrides
from gr_afterglow.core.units import engineering, printable

from . import sigmf, wav
from .encoding import Encoding
from .names import hints_in
from .pipe import Pipe
from .recording import Layout, Recording, reading, warn
from .storage import FileStorage

_FLAGS = {"samp_rate": "--rate", "center_freq": "--center"}


def open_recording(
    path: PathLike,
    *,
    format: str | None = None,
    samp_rate: float | None = None,
    center_freq: float | None = None,
    channel: int = 0,
    swap_iq: bool = False,
) -> Recording:
    """Opens SigMF, WAV or raw samples; "-" is standard input.

    `format`, `samp_rate` and `center_freq` override what the file or its name says.
    """
    given = Overrides(
        format=format,
        samp_rate=samp_rate,
        center_freq=center_freq,
        channel=channel,
        swap_iq=swap_iq,
    )
    override = Encoding.named(given.format) if given.format else None
    name = "standard input" if os.fspath(path) == "-" else printable(os.fspath(path))
    with ExitStack() as files, reading(name):
        layout = _open(os.fspath(path), files, name, override)
        layout.samp_rate = given.samp_rate or layout.samp_rate
        if given.center_freq is not None:
            # The others move with the first, so that tunings stay apart.
            shift = given.center_freq - (layout.captures[0].center_freq or 0)
            layout.captures = [
                replace(capture, center_freq=(capture.center_freq or 0) + shift)
                for capture in layout.captures
            ]
        guesses = _guess_the_rest(layout, Path(path).name, name)
        assert layout.encoding
        if swap_iq and not layout.encoding.is_complex:
            raise InputError("its samples are real, so I and Q cannot be swapped")
        if given.channel >= layout.encoding.channels:
            raise InputError(
                f"there is no channel {channel}: it has {layout.encoding.channels}, from 0"
            )
        layout.encoding = replace(layout.encoding, channel=given.channel, swap_iq=given.swap_iq)
        return Recording(name, layout, guesses, files.pop_all())


def _open(given: str, files: ExitStack, name: str, override: Encoding | None) -> Layout:
    if given == "-":
        return Layout(files.enter_context(closing(Pipe(sys.stdin.buffer))), override)
    if "\0" in given:
        raise InputError("a path cannot hold a NUL")
    path = Path(given)
    meta = sigmf.metadata_path(path)
    if meta and (meta == path or meta.exists()):
        return sigmf.open_pair(meta, files, name, override)
    file = files.enter_context(path.open("rb"))
    if meta and not override:
        raise InputError(f"{meta.name} is missing; to read the samples without it, give --format")
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        return Layout(files.enter_context(closing(Pipe(file))), override)
    if path.name.lower().endswith(sigmf.ARCHIVES):
        return sigmf.open_archive(file, files, name, override)
    if wav.is_wav(file.read(12)):
        return wav.open_wav(file, name, override)
    if path.suffix.lower() == ".wav" and not override:
        raise InputError("it has no WAV header; to read it as raw samples, give --format")
    storage = FileStorage(file)
    return Layout(storage, override, [(0, storage.size)])


def _guess_the_rest(layout: Layout, file_name: str, name: str) -> list[str]:
    hints, guesses = hints_in(file_name), []
    if layout.encoding is None:
        if hints.datatype is None:
            raise InputError(
                "its sample type is unknown; give --format cf32, sc16, sc8, cu8 or f32"
            )
        layout.encoding = Encoding.named(hints.datatype[0])
        guesses.append(f"type {layout.encoding.sample_type.name} from {hints.datatype[1]}")
    # Real samples are a receiver's audio: a frequency in the name is not their centre.
    lacks_center = layout.captures[0].center_freq is None and layout.encoding.is_complex
    lacking = {"samp_rate": layout.samp_rate is None, "center_freq": lacks_center}
    if lacking["samp_rate"] and hints.samp_rate:
        layout.samp_rate, part = hints.samp_rate
        guesses.append(f"rate {engineering(layout.samp_rate, 'S/s', 9)} from {part} in the name")
    if lacks_center and hints.center_freq:
        center, part = hints.center_freq
        layout.captures[0] = replace(layout.captures[0], center_freq=center)
        guesses.append(f"centre {engineering(center, 'Hz', 10)} from {part} in the name")
    for setting, doubt in hints.doubts.items():
        if lacking[setting]:
            warn(name, f"{doubt}; {_FLAGS[setting]} settles it")
    return guesses
