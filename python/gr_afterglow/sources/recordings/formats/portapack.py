"""The notes that a PortaPack writes beside its .C16 and .C8 files."""

from pathlib import PurePosixPath

from gr_afterglow.core.files import AROUND_THE_TEXT, decode_text
from gr_afterglow.core.units import read_quantity

from ..recording import Capture, Layout
from ..request import Request
from ..storage import Storage

_LARGEST_NOTES = 2**16


def note_names(name: str) -> list[str]:
    path = PurePosixPath(name)
    is_portapacks = path.suffix.lower() in (".c16", ".c8")
    return [f"{path.stem}.TXT", f"{path.stem}.txt"] if is_portapacks else []


def add_notes(layout: Layout, notes: Storage, notes_name: str, request: Request) -> None:
    text = decode_text(notes.head(_LARGEST_NOTES), "replace").strip(AROUND_THE_TEXT)
    pairs = (line.partition("=") for line in text.splitlines())
    values = {key.strip().lower(): value.strip() for key, _, value in pairs}

    def number(key: str) -> float | None:
        quantity = read_quantity(values.get(key, ""))
        if quantity is None:
            found = f"{values[key]!r:.40}, which is no number" if key in values else "missing"
            request.warn(f"in {notes_name}, {key} is {found}")
        return quantity.value if quantity else None

    layout.samp_rate = request.rate(number("sample_rate"))
    layout.captures = [Capture(0, request.center(number("center_frequency")))]
