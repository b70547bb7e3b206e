"""Flags that several commands share, and the flags of declared settings."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.files import PathLike, check_writable
from gr_afterglow.core.mask_file import load_mask
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import Group, declarations
from gr_afterglow.core.settings.limits import SWITCH
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.reading import Overrides, Span
from gr_afterglow.core.units import parse_number
from gr_afterglow.sources.recordings.opening import open_recording
from gr_afterglow.sources.recordings.recording import Recording
from gr_afterglow.sources.scene import open_scene

from .commands import say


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
    add_flags(group, Placement)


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
