"""Finds the samples in a file: through compression and archives, to a header or none."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from gr_afterglow.core.errors import InputError

from .compressed import COMPRESSIONS, DEEPEST, unwrapped
from .folders import Archive, Disk, Folder, beside
from .formats import blue, gnuradio, npy, portapack, sdrangel, sigmf, sound, wav
from .kinds import (
    HEAD_BYTES,
    foreign_content,
    foreign_suffix,
    is_sweep_table,
    kind_named,
    kind_of,
    suffix_of,
)
from .names import hints_in
from .recording import Capture, Layout
from .request import NotSamples, Request
from .storage import Storage

_HEADERS: dict[str, Callable[[Storage, Request], Layout]] = {
    "WAV": wav.read,
    "npy": npy.read,
    "sdriq": sdrangel.read,
    "File Meta Sink": gnuradio.read,
    **dict.fromkeys(("Wave64", "FLAC", "Ogg", "AIFF", "CAF", "AU"), sound.read),
}


def plain_name(name: str) -> str:
    """Without the suffix of a compression."""
    while kind_named(name) in COMPRESSIONS:
        name = name.rpartition(".")[0] + (".tar" if suffix_of(name).startswith("t") else "")
    return name


def is_named_like_recording(name: str) -> bool:
    name = plain_name(name)
    if foreign_suffix(name):
        return False
    if sigmf.metadata_name(name) or kind_named(name):
        return True
    hints = hints_in(name)
    return bool(hints.datatype and not hints.is_about_another)


def main_file(path: Path) -> Path:
    """The same for each file of a recording that has two."""
    name = plain_name(path.name)
    if meta := sigmf.metadata_name(name):
        return path.with_name(meta)
    if name.endswith(gnuradio.DETACHED):
        return path.parent / name.removesuffix(gnuradio.DETACHED)
    return path


def recordings_in(paths: list[Path]) -> list[Path]:
    """Of an archive, by their names: one file for each, those of SigMF first."""
    # Samples with a file of headers beside them need no telling name.
    detached = {main_file(path) for path in paths if path.name.endswith(gnuradio.DETACHED)}
    named = [path for path in paths if is_named_like_recording(path.name) or path in detached]
    named.sort(key=lambda path: sigmf.metadata_name(path.name) != path.name)
    found: dict[Path, Path] = {}
    for path in named:
        found.setdefault(main_file(path), path)
    return list(found.values())


class Search:
    def __init__(self, request: Request, channel: int = 0) -> None:
        self._request, self._depth = request, 0
        self.channel = channel
        """0 once it has served to choose from a collection."""

    def in_file(self, folder: Folder, path: Path) -> Layout:
        name = plain_name(path.name)
        self._request.file_names.append(name)
        if name.lower().endswith(sigmf.COLLECTION):
            return self.in_file(folder, self._from_collection(folder, path))
        if meta_name := sigmf.metadata_name(name):
            if meta_name == name:
                return self._sigmf(folder, path)
            if meta := beside(folder, path, meta_name):
                return self._sigmf(folder, meta)
        storage = self._open(folder, path)
        if meta_name and not self._request.override:
            raise InputError(
                f"{meta_name} is missing; to read the samples without it, give --format"
            )
        return self.in_bytes(storage, folder, path)

    def in_bytes(self, storage: Storage, folder: Folder, path: Path) -> Layout:
        """`path` need not exist: it names the bytes, and says where their neighbours are."""
        request, name = self._request, plain_name(path.name)
        plain = unwrapped(storage, request)
        kind = kind_of(plain.head(HEAD_BYTES))
        promised = kind_named(name) or (kind_named(path.name) if plain is storage else None)
        if promised == "FLAC" and plain.head(3) == b"ID3":  # A tag, which libsndfile skips.
            kind = promised
        if kind in ("zip", "tar"):
            return self._in_archive(Archive(kind, plain, request))
        if kind == "File Meta Sink" and name.endswith(gnuradio.DETACHED):
            samples = self._needed(folder, path, name.removesuffix(gnuradio.DETACHED))
            request.file_names.append(name.removesuffix(gnuradio.DETACHED))
            return gnuradio.read(plain, request, samples)
        if kind == "MIDAS Blue":
            detached = f"{Path(name).stem}.det"
            return blue.read(plain, request, lambda: self._needed(folder, path, detached))
        if kind:
            return _HEADERS[kind](plain, request)
        if is_sweep_table(plain.head(HEAD_BYTES)):
            return Layout(plain, is_sweep_table=True)
        by_name = foreign_suffix(name)
        if refusal := foreign_content(plain.head(HEAD_BYTES)) or (not request.override and by_name):
            raise NotSamples(refusal)
        if promised and not request.override:
            raise InputError(
                f"it has no {promised} header, so it is damaged or misnamed; "
                "only if it holds nothing but samples, give --format"
            )
        if promised or by_name:
            request.warn("its suffix says otherwise, but it is read as bare samples, as asked")
        return self._bare(plain, folder, path)

    def _bare(self, storage: Storage, folder: Folder, path: Path) -> Layout:
        """Samples alone. Their recorder may have left a file about them."""
        request, name = self._request, plain_name(path.name)
        if found := beside(folder, path, name + gnuradio.DETACHED):
            headers = self._plain(folder, found)
            if kind_of(headers.head(HEAD_BYTES)) == "File Meta Sink":
                return gnuradio.read(headers, request, storage)
            request.warn(f"ignoring {found.name}, which is not a File Meta Sink's header")
        layout = Layout(storage, request.override, [(0, storage.size)])
        if notes := beside(folder, path, *portapack.note_names(name)):
            portapack.add_notes(layout, self._plain(folder, notes), notes.name, request)
        return layout

    def _open(self, folder: Folder, path: Path) -> Storage:
        if isinstance(folder, Archive):
            self._request.members.append(path)
        return folder.open(path)

    def _plain(self, folder: Folder, path: Path) -> Storage:
        return unwrapped(self._open(folder, path), self._request)

    def _needed(self, folder: Folder, path: Path, *names: str) -> Storage:
        found = beside(folder, path, *names)
        if found is None:
            raise InputError(f"its samples, {names[0]}, are missing")
        return self._plain(folder, found)

    def _in_archive(self, archive: Archive) -> Layout:
        self._depth += 1
        if self._depth > DEEPEST:
            raise InputError("its archives are nested too deep")
        named = recordings_in(sorted(archive.paths))
        found = named or [
            path for path in archive.paths if not foreign_suffix(plain_name(path.name))
        ]
        if not found:
            raise NotSamples("the archive holds no recording")
        example = f"ARCHIVE/{found[-1]}"
        if len(found) > 1 and (not named or suffix_of(self._request.file_names[-1]) == "npz"):
            raise NotSamples(f"the archive holds {len(found)} files; name one, as in {example}")
        if len(found) > 1:
            self._request.warn(
                f"the archive holds {len(found)} recordings; reading {found[0].name} "
                f"(for another, name it, as in {example})"
            )
        return self.in_file(archive, found[0])

    def _from_collection(self, folder: Folder, path: Path) -> Path:
        names = sigmf.streams_in(self._plain(folder, path))
        if self.channel >= len(names):
            raise InputError(f"there is no channel {self.channel}: it has {len(names)}, from 0")
        if isinstance(folder, Disk):
            pairs = (path.with_name(n + end) for n in names for end in (sigmf.META, sigmf.DATA))
            self._request.inputs += pairs
        chosen, self.channel = names[self.channel], 0
        found = beside(folder, path, chosen + sigmf.META)
        if found is None:
            raise InputError(f"its recording {chosen}{sigmf.META} is missing")
        if len(names) > 1:
            self._request.guesses.append(f"{chosen} of its {len(names)} recordings (see --channel)")
        return found

    def _sigmf(self, folder: Folder, path: Path) -> Layout:
        request = self._request
        metadata = sigmf.parse(self._plain(folder, path))
        names = sigmf.dataset_names(metadata, plain_name(path.name))
        storage = self._needed(folder, path, *names)
        if sigmf.places_its_samples(metadata):
            return sigmf.layout(metadata, storage, request)
        kind = kind_of(head := storage.head(HEAD_BYTES))
        if refusal := not kind and foreign_content(head):
            raise NotSamples(f"{names[0]}: {refusal}")
        layout = sigmf.layout(metadata, storage, request)
        if kind:  # Such as a WAV file, which says itself where its samples are.
            inner = self.in_bytes(storage, folder, path.with_name(names[0]))
            rate = layout.samp_rate or inner.samp_rate
            if layout.captures == [Capture(0)]:  # The metadata says nothing of them.
                return replace(inner, samp_rate=rate)
            return replace(inner, samp_rate=rate, captures=layout.captures, center_wraps=False)
        return layout
