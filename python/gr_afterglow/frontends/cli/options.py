"""Flags that several commands share, and the flags of declared settings."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gr_afterglow.core.calibration import check_calibration
from gr_afterglow.core.errors import InputError, SettingsError
from gr_afterglow.core.files import PathLike, check_writable
from gr_afterglow.core.mask_file import load_mask
from gr_afterglow.core.settings.analysis import DEFAULT_LEVELS, Settings
from gr_afterglow.core.settings.declaring import Group, declarations
from gr_afterglow.core.settings.limits import SWITCH
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.reading import Overrides, Span
from gr_afterglow.core.units import engineering, parse_number
from gr_afterglow.results.snapshot import Snapshot
from gr_afterglow.sources.recordings.opening import open_recording
from gr_afterglow.sources.recordings.recording import Recording
from gr_afterglow.sources.scene import open_scene

from .commands import say

_ROOM_OVER_A_REFERENCE = 80.0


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


def add_flags(parser: Any, group: type[Group], *only: str, **other_defaults: object) -> None:
    """For each setting of the group that has a flag. One that is not given is None."""
    for name, declared in declarations(group).items():
        if not declared.flag or (only and name not in only):
            continue
        flag, value_name = declared.flag_name(name), declared.flag.split()[-1]
        text = declared.help[0].lower() + declared.help[1:]
        if declared.limits is SWITCH:
            parser.add_argument(flag, dest=name, action="store_true", help=text)
            continue
        default = other_defaults.get(name, declared.default_words)
        if details := [
            each for each in (declared.limits.words, default and f"default: {default}") if each
        ]:
            text += f" ({'; '.join(map(str, details))})"
        reader = _READERS.get(value_name) or _READERS.get(declared.limits.annotation)
        parser.add_argument(flag, dest=name, type=reader, metavar=value_name, help=text)


# By the name of a flag's value, or else by its type.
_READERS: dict[str, Callable[[str], object]] = {
    "HZ": number,
    "BYTES": number,
    "S": seconds,
    "int": int,
    "float": float,
}


def given(options: argparse.Namespace, *groups: type[Group]) -> dict[str, Any]:
    """The settings of these groups that were given as flags."""
    names = [name for group in groups for name, each in declarations(group).items() if each.flag]
    return {name: value for name in names if (value := getattr(options, name, None)) is not None}


def add_device(parser: Any) -> None:
    add_flags(parser, Placement, "device")


def add_recording(parser: argparse.ArgumentParser, span: bool = True) -> None:
    group = parser.add_argument_group("the recording (these override its header and name)")
    add_flags(group, Overrides)
    if span:
        add_flags(group, Span)


def add_settings(parser: argparse.ArgumentParser, **other_defaults: object) -> None:
    group = parser.add_argument_group("the analysis")
    add_flags(group, Settings, **other_defaults)
    add = group.add_argument
    add_rbw(add)
    add("--reference", metavar="NPZ", help="give levels in dB over the mean of a saved snapshot")
    add_flags(group, Placement)


def add_rbw(add: Callable[..., object]) -> None:
    text = "choose the FFT size or the zoom for this resolution"
    add("--rbw", type=number, metavar="HZ", help=text)


def add_kurtosis(add: Callable[..., object]) -> None:
    add("--kurtosis", action="store_true", help="spectral kurtosis, for each signal and in the npz")


def analysis_keywords(options: argparse.Namespace) -> dict[str, Any]:
    """Those of `settings_for`. A flag that would do nothing is refused."""
    keywords = given(options, Settings)
    if "zoom_center" in keywords and "zoom_span" not in keywords and options.rbw is None:
        raise SettingsError("--zoom-center needs --zoom-span or --rbw")
    if options.rbw is not None and "window_length" in keywords:
        raise SettingsError("--rbw cannot go with --window-length")
    if "kaiser_beta" in keywords and keywords.setdefault("window", "kaiser") != "kaiser":
        raise SettingsError(f"--kaiser-beta is for --window kaiser, and not {keywords['window']}")
    if options.reference:
        if clashing := sorted({"calibration", "unit", "offset_db"} & set(keywords)):
            raise SettingsError(f"--reference cannot go with --{clashing[0].replace('_', '-')}")
        keywords = {"ref_level": _ROOM_OVER_A_REFERENCE, **keywords}
        keywords["reference"] = Snapshot.load(options.reference)
    if "calibration" in keywords:  # It is read once, however many recordings there are.
        keywords["calibration"] = check_calibration("calibration", keywords["calibration"])
    return {**keywords, "rbw": options.rbw}


def tables(options: argparse.Namespace) -> list[str]:
    """The files beside recordings that may be read."""
    paths = (
        getattr(options, name, None) for name in ("mask", "calibration", "reference", "band_plan")
    )
    return list(filter(None, paths))


def describe_choices(settings: Settings, options: argparse.Namespace) -> None:
    if options.rbw is not None:
        zoom = f", zoomed to {engineering(settings.axis.span_hz, 'Hz')}" if settings.zoom else ""
        say(f"for --rbw: FFT {settings.fft_size}{zoom}")
    if "levels" in options and settings.levels < (options.levels or DEFAULT_LEVELS[0]):
        say(f"at this FFT size the histogram has room for {settings.levels} levels")
    if settings.input_type == "f32" and not settings.one_sided:
        say("the input is real; with --one-sided a full-scale sine reads 0 dBFS, and not -6.02")


def placement(options: argparse.Namespace) -> Placement:
    return Placement(**given(options, Placement))


def span_of(recording: Recording, options: argparse.Namespace) -> tuple[int, int | None]:
    return recording.span(**given(options, Span))


def mask_from(text: str | None) -> Any:
    """One level, or the points in a file."""
    try:
        return None if text is None else float(text)
    except ValueError:
        return load_mask(str(text))


def check_outputs(*paths: PathLike | None) -> None:
    taken = set()
    for path in filter(None, paths):
        check_writable(path)
        if os.path.realpath(path) in taken and not Path(path).is_char_device():
            raise InputError(f"cannot write {path}: it is also another output")
        taken.add(os.path.realpath(path))


def recording_keywords(options: argparse.Namespace) -> dict[str, Any]:
    return Overrides(**given(options, Overrides)).as_keywords()


def open_and_describe(options: argparse.Namespace) -> Recording:
    """With no file, the demo scene."""
    if options.file is None:
        return open_scene()
    recording = open_recording(options.file, **recording_keywords(options))
    if recording.guesses:
        say(f"guessed {'; '.join(recording.guesses)}")
    if recording.overridden:
        say(f"flags override the header, which gives {' and '.join(recording.overridden)}")
    if recording.samp_rate is None:
        say("with no --rate, frequency is normalised and time is in samples")
    return recording
