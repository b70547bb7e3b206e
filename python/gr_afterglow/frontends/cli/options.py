"""Flags that several commands share."""

import argparse
from typing import Any

from gr_afterglow.core.mask import load_mask
from gr_afterglow.core.settings.analysis import UNITS
from gr_afterglow.core.tapers import WINDOWS
from gr_afterglow.core.units import parse_number
from gr_afterglow.sources.recordings.opening import open_recording
from gr_afterglow.sources.recordings.recording import Recording
from gr_afterglow.sources.scene import open_scene

from . import say

_SETTINGS = (
    *("fft_size", "overlap", "window", "window_length", "unit", "offset_db"),
    *("ref_level", "range_db", "levels"),
)


def number(text: str, seconds: bool = False) -> float:
    try:
        return parse_number(text, seconds)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def seconds(text: str) -> float:
    value = number(text, seconds=True)
    if not 0 <= value < 1e15:
        raise argparse.ArgumentTypeError(f"{text} must be 0 or more, and finite")
    return value


def add_device(parser: Any) -> None:
    parser.add_argument("--device", metavar="SPEC", help="part of a name, gpu, cpu or an index")


def add_recording(parser: argparse.ArgumentParser, span: bool = True) -> None:
    add = parser.add_argument_group(
        "the recording (these override its header and name)"
    ).add_argument
    add("--format", metavar="TYPE", help="cf32, sc16, sc8, cu8, f32, or a SigMF datatype")
    add("--rate", type=number, metavar="HZ", help="samples per second, such as 2.4M")
    add("--center", type=number, metavar="HZ", help="centre frequency")
    add("--channel", type=int, default=0, metavar="N", help="of several, counted from 0")
    add("--swap-iq", action="store_true", help="for a mirrored spectrum")
    if span:
        add("--start", type=seconds, default=0.0, metavar="S", help="seconds to skip")
        add("--duration", type=seconds, metavar="S", help="seconds to read")


def add_settings(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the analysis")
    add = group.add_argument
    add("--fft-size", type=int, metavar="N", help="a power of two, 64 to 65536 (default 1024)")
    add("--overlap", type=float, metavar="F", help="from 0 to below 1 (default 0.5)")
    add("--window", metavar="NAME", help=", ".join(WINDOWS))
    add("--window-length", type=int, metavar="L", help="samples a window; the rest is zero-padded")
    add("--unit", metavar="U", help=" or ".join(UNITS))
    add("--offset-db", type=float, metavar="DB", help="a calibration, added to every level")
    add("--ref-level", type=float, metavar="DB", help="the top of the histogram (default 0)")
    add("--range-db", type=float, metavar="DB", help="its height (default 120)")
    add("--levels", type=int, metavar="N", help="its rows (default 128)")
    add("--qs", type=int, default=0, help="count in QS x QS work-groups (default: as tuned)")
    add_device(group)


def settings_keywords(options: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in _SETTINGS if (value := getattr(options, name)) is not None}


def mask_from(text: str | None) -> Any:
    """One level, or the points in a file."""
    try:
        return None if text is None else float(text)
    except ValueError:
        return load_mask(str(text))


def recording_keywords(options: argparse.Namespace) -> dict[str, Any]:
    return {
        "format": options.format,
        "samp_rate": options.rate,
        "center_freq": options.center,
        "channel": options.channel,
        "swap_iq": options.swap_iq,
    }


def open_and_describe(options: argparse.Namespace) -> Recording:
    """With no file, the demo scene."""
    if options.file is None:
        return open_scene()
    recording = open_recording(options.file, **recording_keywords(options))
    if recording.guesses:
        say(f"guessed {'; '.join(recording.guesses)}")
    if recording.samp_rate is None:
        say("with no --rate, frequency is normalised and time is in samples")
    return recording
