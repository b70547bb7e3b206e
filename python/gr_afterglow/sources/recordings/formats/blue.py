"""MIDAS Blue files of type 1000: one run of samples.

The `sigmf` package reads these too, but only from a path, so not from an archive or a pipe, and it
takes the keywords of a big-endian file as little-endian.
"""

import struct
from collections.abc import Callable

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.units import read_quantity

from ..encoding import Encoding
from ..recording import Capture, Layout
from ..request import NotSamples, Request, as_date
from ..storage import Storage

_BLOCK = 512
_ORDERS = {b"EEEI": "<", b"IEEE": ">"}
# Blue's letter for a number, as numpy's kind and width, and as struct's letter.
_NUMBERS = {
    "B": ("i", 1, "b"),
    "O": ("u", 1, "B"),
    "I": ("i", 2, "h"),
    "U": ("u", 2, "H"),
    "L": ("i", 4, "i"),
    "V": ("u", 4, "I"),
    "F": ("f", 4, "f"),
    "D": ("f", 8, "d"),
    "X": ("i", 8, "q"),
}
_NO_UNIT, _SECONDS = 0, 1
_FROM_1950_TO_1970 = 631_152_000
_MOST_KEYWORD_BYTES = 2**22


def read(storage: Storage, request: Request, detached_samples: Callable[[], Storage]) -> Layout:
    header = storage.head(_BLOCK)
    if len(header) < _BLOCK or header[8:12] not in _ORDERS:
        raise InputError("its MIDAS Blue header is damaged or cut short")
    order = _ORDERS[header[4:8]]
    is_detached, keywords_block, keywords_size, start, size, kind, form, timecode = (
        struct.unpack_from(order + "i8xiiddi2s2xd", header, 12)
    )
    first_x, step, unit = struct.unpack_from(order + "ddi", header, 256)
    if kind // 1000 != 1 or unit not in (_NO_UNIT, _SECONDS):
        raise NotSamples(
            f"it is a MIDAS Blue file of type {kind} with x in unit {unit}: "
            "only type 1000 over time holds a run of samples"
        )
    if not all(0 <= each < 2**63 for each in (start, size, keywords_block, keywords_size)):
        raise InputError("its MIDAS Blue header is damaged: it places its parts outside the file")
    if start < _BLOCK and not is_detached:
        raise InputError("its MIDAS Blue header is damaged: it places the samples in the header")
    encoding = request.encoding(_encoding(form.decode("latin-1"), _ORDERS[header[8:12]]))
    keywords_at = keywords_block * _BLOCK
    extended = storage.bytes_at(keywords_at, min(keywords_size, _MOST_KEYWORD_BYTES))
    keywords = _main_keywords(header) | _extended_keywords(extended, order, request)

    samples = detached_samples() if is_detached else storage
    is_before_keywords = keywords_size and not is_detached and keywords_at >= start
    end = min(keywords_at, samples.size) if is_before_keywords else samples.size
    if 0 < end - start - size < _BLOCK:  # Padding, up to a whole block.
        end = int(start + size)
    began = timecode + first_x + keywords.get("TC_PREC", 0) - _FROM_1950_TO_1970
    capture = Capture(0, request.center(keywords.get("RF_FREQ")), as_date(began))
    # A step of 1 with no unit is what a writer puts when it has been told none.
    rate = 1 / step if step and (unit, step) != (_NO_UNIT, 1) else None
    extents = [request.extent(int(start), int(size), end)]
    return Layout(samples, encoding, extents, request.rate(_tidy(rate)), [capture])


def _tidy(rate: float | None) -> float | None:
    """1 / (1 / rate) can be off in its last digit, which would make it a tuning of its own."""
    return rate and float(f"{rate:.15g}")


def _encoding(form: str, order: str) -> Encoding:
    if form[0] not in "CS" or form[1] not in _NUMBERS or form[1] == "X":
        raise InputError(f"MIDAS Blue's format {form!r} is not read")
    kind, width, _ = _NUMBERS[form[1]]
    return Encoding(form[0] == "C", kind, width, order, 128.0 if form[1] == "O" else None)


def _numbers_in(texts: dict[str, str]) -> dict[str, float]:
    quantities = {key: read_quantity(text.strip("\0")) for key, text in texts.items()}
    return {key: quantity.value for key, quantity in quantities.items() if quantity}


def _main_keywords(header: bytes) -> dict[str, float]:
    pairs = (each.partition("=") for each in header[164:256].decode("latin-1").split("\0"))
    return _numbers_in({key: value for key, _, value in pairs})


def _extended_keywords(raw: bytes, order: str, request: Request) -> dict[str, float]:
    """Those that are one number. Each is its lengths, its type, its value, its name and padding."""
    found, at = dict[str, float](), 0
    while any(raw[at : at + 8]):
        lengths = raw[at : at + 8].ljust(8, b"\0")
        length, overhead, name_length, letter = struct.unpack(order + "ihBc", lengths)
        if not 8 + name_length <= overhead <= length <= len(raw) - at:
            request.warn("its MIDAS Blue keywords are damaged, and some are left out")
            break
        name_at = at + 8 + length - overhead
        value, name = raw[at + 8 : name_at], raw[name_at : name_at + name_length].decode("latin-1")
        _, width, code = _NUMBERS.get(letter.decode("latin-1"), ("", -1, ""))
        if letter == b"A":
            found |= _numbers_in({name: value.decode("latin-1")})
        elif len(value) == width:
            found[name] = float(struct.unpack(order + code, value)[0])
        at += length
    return found
