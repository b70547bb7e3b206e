"""The whole patterns by which recorders name their files."""

import re
from dataclasses import dataclass

from .guesses import Guess, NameHints
from .name_numbers import guess_from

_URH = r"\d{1,12}(?:[_,.]\d{1,9})?[kmg]?"
_EXPONENT = r"\d{1,4}(?:\.\d+)?e\+?\d\d?"
# To these recorders, the type of one number is that of I and of Q.
_COMPLEX = {"f32": "cf32_le", "s32": "ci32_le", "s16": "ci16_le", "s8": "ci8", "u8": "cu8"}


@dataclass(frozen=True)
class _Recorder:
    name: str
    pattern: str
    """Its groups may be `rate`, `center`, `khz` for a centre in kHz, `type` and `audio`."""
    datatype: str | None = None


_RECORDERS = [
    _Recorder("gqrx", r"_(?P<center>\d{1,12})_(?P<rate>\d{1,10})_fc(?![a-z\d])", "cf32_le"),
    _Recorder("gqrx", r"^(?P<audio>gqrx_\d{8}_\d{6}_\d+)\.\w+$"),
    _Recorder(
        "SigDigger",
        r"sigdigger_(?:\d{8}_\d{6}Z_)?(?P<rate>\d{1,10})_(?P<center>-?\d{1,12})_float32_iq",
        "cf32_le",
    ),
    _Recorder(
        "SatDump",
        r"(?<![\d.])(?P<rate>\d{4,10})SPS_(?P<center>\d{1,12})Hz.*?(?:\.(?P<type>[fsu]\d+))?$",
    ),
    _Recorder(
        "gamutRF",
        r"gamutrf.*_(?P<center>\d{5,12})Hz_(?P<rate>\d{4,10})sps(?:\.(?P<type>[fsu]\d+)$)?",
    ),
    _Recorder("osmocom_fft", rf"[-_]f(?P<center>{_EXPONENT})[-_]s(?P<rate>{_EXPONENT})(?!\d)"),
    _Recorder("URH", rf"-(?P<center>{_URH})Hz-(?P<rate>{_URH})Sps-{_URH}Hz(?![a-z\d])"),
    _Recorder("URH", rf"-\d{{8}}_\d{{6}}-(?P<center>{_URH})Hz-(?P<rate>{_URH})Sps(?![a-z\d])"),
    _Recorder("rtl_433", r"^g\d{3,}_(?P<center>\d{1,4}(?:\.\d{1,6})?M)_(?P<rate>\d{1,6}k)\."),
    # In other names a counter can follow the time, and the centre comes later with its unit.
    _Recorder(
        "KiwiSDR",
        r"(?<!\d)\d{8}T\d{6}Z_(?P<center>[1-9]\d{3,11})_"
        r"(?!(.*[-_])?(\d[\d.]*[kmg]?hz|\d[\d.]{2,}(?-i:[MG])[-_.]))",
    ),
    _Recorder("KiwiSDR", r"T\d\d_\d\d_\d\dZ_(?P<khz>\d{1,8}\.\d{1,3})_"),
    _Recorder("SDR++", r"^(?P<audio>audio)_\d+Hz_"),
    _Recorder("SDR++", r"^baseband_(?P<center>\d{1,12})Hz_\d\d-\d\d-\d\d_\d\d-\d\d-\d{4}\.\w+$"),
    _Recorder("SDR#", r"\d{8}_\d{6}Z?_\d+k?Hz(?P<audio>_AF)(?![a-z\d])"),
    # HDSDR, SDRuno and hackrf_transfer follow SDR#.
    _Recorder("the recorder", r"_\d{8}_\d{6}Z_(?P<center>\d{1,12}k?)Hz(?:_IQ|_RF)?(?:_\d+)?\.\w+$"),
    _Recorder("srsRAN", r"^signal\.(?P<rate>\d{1,3}\.\d\dM)\.(?:\w+\.)*dat$", "cf32_le"),
    _Recorder("srsRAN", rf"^signal_.*_s{_EXPONENT}_.*\.dat$", "cf32_le"),
]


def hints_of_recorders(name: str) -> tuple[NameHints, str]:
    """Also gives the name with the numbers that were used struck out."""
    hints, rest = NameHints(), name
    for recorder in _RECORDERS:
        if match := re.search(recorder.pattern, name, re.I):
            hints.complete_from(_hints(recorder, match))
            for start, end in (
                match.span(group) for group, text in match.groupdict().items() if text
            ):
                rest = rest[:start] + "#" * (end - start) + rest[end:]
    return hints, rest


def _hints(recorder: _Recorder, match: re.Match[str]) -> NameHints:
    parts = match.groupdict()

    def number(group: str, prefix: str = "") -> Guess[float] | None:
        text = parts.get(group)
        if not text:
            return None
        return guess_from(re.sub("[_,]", ".", text) + prefix, f"{recorder.name}'s {text}")

    rate = number("rate")
    datatype = _COMPLEX.get((parts.get("type") or "").lower(), recorder.datatype)
    return NameHints(
        Guess(datatype, f"{recorder.name}'s way of naming") if datatype else None,
        rate if rate and 0 < rate.value <= 1e15 else None,
        center
        if (center := number("center") or number("khz", "k")) and center.value < 1e18
        else None,
        parts.get("audio"),
    )
