"""Tells what a file is, by its first bytes and by its last suffix."""

import re
import struct
import zlib
from pathlib import PurePosixPath

from gr_afterglow.core.files import AROUND_THE_TEXT, decode_text

HEAD_BYTES = 512
_TEXT = "text"

# Each is long enough that samples begin with it less than once in a hundred million files.
_READABLE = {
    "WAV": rb"(RIFF|RIFX|RF64|BW64)....WAVE",
    "Wave64": rb"riff\x2e\x91\xcf\x11",
    "FLAC": rb"fLaC",
    "Ogg": rb"OggS\0",
    "AIFF": rb"FORM....AIF[FC]",
    "CAF": rb"caff\0\x01",
    "AU": rb"\.snd\0",
    "npy": rb"\x93NUMPY",
    "MIDAS Blue": rb"BLUE(EEEI|IEEE)",
    "File Meta Sink": rb"[\x07\x09]\x07\x02\0.(strt|bytes|cplx|type|size|rx_time|rx_rate|version)",
    "gzip": rb"\x1f\x8b\x08[\0-\x1f]",
    "xz": rb"\xfd7zXZ\0",
    "bzip2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
    "zip": rb"PK(\x03\x04|\x05\x06\0\0)",
    "tar": rb".{257}ustar",
}
_SUFFIXES = {
    "WAV": "wav rf64",
    "Wave64": "w64",
    "FLAC": "flac",
    "Ogg": "ogg oga opus",
    "AIFF": "aif aiff",
    "CAF": "caf",
    "npy": "npy",
    "MIDAS Blue": "blue",
    "sdriq": "sdriq",
    "gzip": "gz tgz",
    "xz": "xz txz",
    "bzip2": "bz2",
    "zip": "zip npz",
    "tar": "tar sigmf",
}
_UNPACK = "; unpack it first"
_EXPORT = "; save its samples as .npy, SigMF or a raw file"
# What it is, its first bytes, and its suffixes.
_FOREIGN = [
    (
        "a packet capture (pcap)",
        rb"\xa1\xb2(\xc3\xd4|\x3c\x4d)|(\xd4\xc3|\x4d\x3c)\xb2\xa1|\n\r\r\n....(\x1a\+<M|M<\+\x1a)",
        "pcap pcapng",
    ),
    (
        "a MATLAB file" + _EXPORT,
        rb"MATLAB \d|# Created by Octave|Octave-1-[LB]"
        # Version 4: a type, rows, columns, whether it is complex, and a name with its length.
        rb"|[\0\n\x14\x1e(2]\0{3}([\x01\x02]\0{3}....|....[\x01\x02]\0{3})[\0\x01]\0{3}"
        rb"(\x02\0{3}[A-Za-z]\0|[\x03-@]\0{3}[A-Za-z]\w+\0)",
        "mat",
    ),
    ("an HDF5 file" + _EXPORT, rb"\x89HDF\r\n", "h5 hdf5"),
    ("a LabVIEW TDMS file" + _EXPORT, rb"TDS[mh]", "tdms"),
    (
        "a Python pickle" + _EXPORT,
        rb"\x80[\x04\x05]\x95....\0{4}|(\x80[\x02\x03])?c(numpy|copy_?reg|torch)|\x80[\x02\x03][]}]q\0",
        "pkl pickle",
    ),
    ("a FITS file" + _EXPORT, rb"SIMPLE  =", "fits"),
    ("SatDump's ZIQ; have SatDump record another format", rb"ZIQ[_2]", "ziq"),
    (
        "a Git LFS pointer; `git lfs pull` fetches the recording",
        rb"version https://(git-lfs|hawser)\.",
        "",
    ),
    ("a git-annex pointer; `git annex get` fetches the recording", rb"/annex/objects/", ""),
    (
        "an image",
        rb"\x89PNG\r\n|\xff\xd8\xff[\xe0\xe1\xe2\xee\xfe]..[ -~]{4}|\xff\xd8\xff\xdb\0[C\x84]"
        rb"|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|BM....\0{4}....[\x0c(l|]\0{3}|P[56]\n[#\d]",
        "png jpg jpeg gif webp tif tiff bmp pgm ppm svg",
    ),
    ("a PDF document", rb"%PDF-", "pdf"),
    (
        "video, or sound in a lossy format",
        rb"ID3[\x02-\x04]\0|....ftyp|\x1aE\xdf\xa3|RIFF....AVI ",
        "mp3 mp4 m4a aac mkv webm avi mov",
    ),
    ("compressed with Zstandard" + _UNPACK, rb"\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18", "zst zstd"),
    ("compressed with LZ4" + _UNPACK, rb"\x04\x22\x4d\x18|\x02\x21\x4c\x18", "lz4"),
    (
        "compressed with LZMA, lzip or lzop" + _UNPACK,
        rb"\x5d\0\0..\xff{8}|LZIP\x01|\x89LZO\0",
        "lzma lz lzo",
    ),
    ("a 7-Zip or RAR archive" + _UNPACK, rb"7z\xbc\xaf\x27\x1c|Rar!\x1a\x07", "7z rar"),
    (
        "an encrypted file, or a checksum",
        b"",
        "gpg pgp par2 md5 sha1 sha256 sha512 torrent",
    ),
    ("a program", rb"\x7fELF[\x01\x02][\x01\x02]\x01", "exe"),
    ("an SQLite database", rb"SQLite format 3", "sqlite"),
    ("the notes that macOS keeps beside a file", rb"\0\x05\x16\x07\0\x02", ""),
    (_TEXT, b"", "txt csv tsv json xml html md log yml yaml ini py grc"),
]


def suffix_of(name: str) -> str:
    return PurePosixPath(name).suffix[1:].lower()


def kind_named(name: str) -> str | None:
    """The readable kind that its last suffix promises."""
    return next((kind for kind, own in _SUFFIXES.items() if suffix_of(name) in own.split()), None)


def kind_of(head: bytes) -> str | None:
    """A kind that can be read, or None."""
    for kind, pattern in _READABLE.items():
        if re.match(pattern, head, re.S):
            return kind
    return "sdriq" if _is_sdriq(head) else "tar" if _is_old_tar(head) else None


def _is_old_tar(head: bytes) -> bool:
    """It has no signature either, but a checksum in octal."""
    checksum = re.match(rb" *([0-7]{4,7})[\0 ]", head[148:156])
    return bool(checksum and int(checksum[1], 8) == sum(head[:148] + b" " * 8 + head[156:512]))


def _is_sdriq(head: bytes) -> bool:
    """It has no signature, but its header has a sample size and a checksum."""
    has_size = head[20:24] in (struct.pack("<I", 16), struct.pack("<I", 24))
    return has_size and struct.pack("<I", zlib.crc32(head[:28])) == head[28:32]


def is_sweep_table(head: bytes) -> bool:
    """Whether it has a line like rtl_power's: a date, a time, and numbers."""
    text = decode_text(head, "replace").replace('"', "")
    date, time = r"(?m)(?:^|\r)[\ufeff\s]*[-\w/. ]{3,20}\d", r"\d\d?:\d\d:\d+([.,]\d+)?"
    number = r"-?\d+([.,]\d*)?([eE]\+?\d+)?"
    line = rf"{date} *([,;\t]) *{time}( *\1 *{number}){{4}} *\1"
    return bool(re.search(line, text))


def foreign_signature(head: bytes) -> str | None:
    found = (what for what, pattern, _ in _FOREIGN if pattern and re.match(pattern, head, re.S))
    return _refusal("it is", next(found, None))


def foreign_content(head: bytes) -> str | None:
    """For bytes of no kind that can be read: why they are no bare samples either, if so."""
    return foreign_signature(head) or _refusal("it is", _TEXT if _is_text(head) else None)


def foreign_suffix(name: str) -> str | None:
    found = (what for what, _, suffixes in _FOREIGN if suffix_of(name) in suffixes.split())
    return _refusal(f"by its suffix .{suffix_of(name)}, it is", next(found, None))


def _refusal(opening: str, what: str | None) -> str | None:
    if what is None:
        return None
    thing, semicolon, advice = what.partition(";")
    return f"{opening} {thing}, which is not read as samples{semicolon}{advice}"


def _is_text(head: bytes) -> bool:
    """Samples with a steady offset can all be printable, so it takes the shape of text too."""
    text = decode_text(head, "replace").strip(AROUND_THE_TEXT)
    if re.search(r"[\0-\x08\x0b\x0e-\x1a\x1c-\x1f\x7f]", text) or len(set(text)) < 3:
        return False
    # A character may be cut in two at the end. In a Windows code page, a few more do not decode.
    is_utf8 = "\ufffd" not in text[:-1] and b"\0" not in head and not head.startswith(b"\xff\xfe")
    if not is_utf8 and sum(not letter.isascii() for letter in text) > len(text) / 8:
        return False
    is_numbers = re.fullmatch(r"[-+\d.,;\s()\[\]eEijnaf]+", text) and re.search(
        r"[\dij)][,;\s]", text
    )
    is_markup = re.match(r'\s*(\{\s*"|\[\s*[-\d"{\[]|<[?!a-z]\w\w)', text)
    # A signal with no noise repeats a few bytes, and one of them may be a line's end.
    is_prose = re.search(r"[\r\n]", text) and (len(set(text)) >= 12 or len(head) < HEAD_BYTES // 4)
    return bool(is_prose or is_numbers or is_markup)
