"""Opens any recording."""

import os
import sys
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.files import PathLike, protected
from gr_afterglow.core.settings.reading import Overrides
from gr_afterglow.core.units import printable
from gr_afterglow.sources.radios.address import is_radio

from .contents import Search, plain_name
from .encoding import Encoding
from .folders import Disk, KeptArchive
from .formats import sigmf
from .health import look_at_start
from .piped import in_pipe
from .precedence import apply_name, apply_overrides
from .recording import Layout, Recording, reading
from .request import NotSamples, Request
from .sweep_table import SweepTable


def open_recording(
    path: PathLike,
    *,
    format: str | None = None,
    samp_rate: float | None = None,
    center_freq: float | None = None,
    channel: int = 0,
    swap_iq: bool = False,
) -> Recording:
    """Opens a recording of any kind in docs/formats.md; "-" is standard input.

    `format`, `samp_rate` and `center_freq` override what the file or its name says.
    """
    given = Overrides(
        format=format,
        samp_rate=samp_rate,
        center_freq=center_freq,
        channel=channel,
        swap_iq=swap_iq,
    )
    return open_with(os.fspath(path), given)


def open_with(path: str, given: Overrides, archives: KeptArchive | None = None) -> Recording:
    """A recording in one of the caller's `archives` lasts only while that archive is kept."""
    return samples_only(open_any(path, given, archives))


def samples_only(opened: Recording | SweepTable) -> Recording:
    if isinstance(opened, Recording):
        return opened
    opened.close()
    raise NotSamples(
        f"{opened.name}: it is a table of sweeps, which is not read as samples; "
        "the commands analyze and view show it"
    )


def open_any(
    path: str, given: Overrides, archives: KeptArchive | None = None
) -> Recording | SweepTable:
    if is_radio(path):
        raise InputError(
            f"{printable(path)} is a radio, which the commands analyze, detect, view and sweep "
            "open; in a flowgraph, use one of GNU Radio's sources"
        )
    override = Encoding.named(given.format) if given.format else None
    name = "standard input" if path == "-" else printable(path)
    with ExitStack() as on_failure:
        request = Request(name, override, on_failure.enter_context(ExitStack()))
        archives = archives or request.files.enter_context(closing(KeptArchive()))
        with reading(name):
            layout, channel = _find_samples(path, request, given.channel, archives)
            if layout.is_sweep_table:
                request.files.enter_context(protected(request.inputs))
                table = SweepTable(name, layout.storage, request.files)
                on_failure.pop_all()
                return table
            overridden = apply_overrides(layout, given)
            apply_name(layout, given, request)
            layout.encoding = _chosen(layout.encoding, channel, given.swap_iq)
        recording = Recording(name, layout, request.guesses, request.files)
        recording.overridden, recording.inputs = overridden, request.inputs
        recording.members = request.members
        request.files.enter_context(protected(request.inputs))
        look_at_start(recording)
        on_failure.pop_all()
    return recording


def on_disk(path: Path) -> tuple[Path, Path | None]:
    """The file that a path means, and its member if the path goes on into an archive."""
    if os.path.lexists(path) or not path.name:
        return path, None
    meta = path.with_name(path.name.removesuffix(".sigmf-").removesuffix(".") + sigmf.META)
    if os.path.exists(meta):
        return meta, None
    archive = next(filter(os.path.isfile, path.parents), None)
    return (archive, path.relative_to(archive)) if archive else (path, None)


def _find_samples(
    given: str, request: Request, channel: int, archives: KeptArchive
) -> tuple[Layout, int]:
    """Also returns the channel that is still to be chosen."""
    if given == "-":
        if sys.stdin is None:
            raise InputError("it is closed")
        request.files.enter_context(protected([sys.stdin.buffer.fileno()]))
        return in_pipe(sys.stdin.buffer, "", request), channel
    if "\0" in given:
        raise InputError("a path cannot hold a NUL")
    path, member = on_disk(Path(given))
    if path.exists() and not path.is_file():
        return in_pipe(request.files.enter_context(path.open("rb")), path.name, request), channel
    search = Search(request, channel)
    if member:
        request.inputs.append(path)
        request.file_names.append(plain_name(path.name))
        return search.in_file(archives.at(path), member), search.channel
    return search.in_file(Disk(request), path), search.channel


def _chosen(encoding: Encoding | None, channel: int, swap_iq: bool) -> Encoding:
    assert encoding
    if swap_iq and not encoding.is_complex:
        raise InputError("its samples are real, so I and Q cannot be swapped")
    if channel >= encoding.channels:
        raise InputError(f"there is no channel {channel}: it has {encoding.channels}, from 0")
    return replace(encoding, channel=channel, swap_iq=swap_iq != encoding.swap_iq)
