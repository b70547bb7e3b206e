"""Flags that several commands share, and the flags of declared settings."""

import argparse
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gr_afterglow.core import checks
from gr_afterglow.core.calibration import check_calibration
from gr_afterglow.core.errors import InputError, SettingsError, describe
from gr_afterglow.core.files import PathLike, check_writable
from gr_afterglow.core.mask_file import load_mask
from gr_afterglow.core.settings.analysis import DEFAULT_LEVELS, Settings
from gr_afterglow.core.settings.declaring import Group, declarations
from gr_afterglow.core.settings.limits import SWITCH
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.radio import AUTOMATIC, RadioSettings
from gr_afterglow.core.settings.reading import Overrides, Span
from gr_afterglow.core.settings.trigger import LONGEST
from gr_afterglow.core.units import engineering, parse_number
from gr_afterglow.results.snapshot import Snapshot
from gr_afterglow.sources.radios.address import is_radio
from gr_afterglow.sources.radios.radio import Radio
from gr_afterglow.sources.recordings.opening import open_any, samples_only
from gr_afterglow.sources.recordings.recording import Recording
from gr_afterglow.sources.recordings.sweep_table import SweepTable
from gr_afterglow.sources.scene import open_scene

from .commands import say
from .process import first_interrupt_calls

_ROOM_OVER_A_REFERENCE = 80.0
_LONGEST_OUTAGE = 10.0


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


def band(text: str) -> tuple[float, float]:
    edges = text.split(":")
    if len(edges) != 2:
        raise argparse.ArgumentTypeError(f"{text!r} is not a band such as 433.9M:433.95M")
    return number(edges[0]), number(edges[1])


def _gain(text: str) -> float | str:
    return AUTOMATIC if text.lower() == AUTOMATIC else number(text.lower().removesuffix("db"))


def add_flags(parser: Any, group: type[Group], *only: str, **other_defaults: object) -> None:
    """For each setting of the group that has a flag. One that is not given is None."""
    for name, declared in declarations(group).items():
        if not declared.flag or (only and name not in only):
            continue
        flag, value_name = declared.flag_name(name), declared.flag.split()[-1]
        text = declared.help[0].lower() + declared.help[1:]
        if declared.limits is SWITCH:
            action, text = (
                ("store_false", f"unless given, it {text}")
                if declared.default
                else ("store_true", text)
            )
            parser.add_argument(flag, dest=name, action=action, help=text)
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
    "GAIN": _gain,
    "int": int,
    "float": float,
}


def given(options: argparse.Namespace, *groups: type[Group]) -> dict[str, Any]:
    """The settings of these groups that were given as flags."""
    names = [name for group in groups for name, each in declarations(group).items() if each.flag]
    return {name: value for name in names if (value := getattr(options, name, None)) is not None}


def flags_given(options: argparse.Namespace, *groups: type[Group]) -> list[tuple[str, str]]:
    """The name and the flag of each."""
    return [
        (name, declarations(group)[name].flag_name(name))
        for group in groups
        for name, value in given(options, group).items()
        if not isinstance(value, bool) or value != declarations(group)[name].default
    ]


def refuse_flags(
    options: argparse.Namespace, why: str, *groups: type[Group], others: Iterable[str] = ()
) -> None:
    """Those of these groups, and the `others`, which would do nothing."""
    flags = [flag for _, flag in flags_given(options, *groups)]
    values = {name: getattr(options, name, None) for name in others}
    given_others = (name for name, v in values.items() if v is not None and v is not False)
    if flags := flags + [f"--{name.replace('_', '-')}" for name in given_others]:
        raise SettingsError(f"{flags[0]} {why}")


def add_ignore(parser: Any) -> None:
    text = "a band to leave out"
    parser.add_argument("--ignore", type=band, action="append", metavar="LOW:HIGH", help=text)


def add_device(parser: Any) -> None:
    add_flags(parser, Placement, "device")


def add_recording(parser: argparse.ArgumentParser, span: bool = True) -> None:
    group = parser.add_argument_group("the recording (these override its header and name)")
    add_flags(group, Overrides)
    if span:
        add_flags(group, Span)


def add_source(parser: argparse.ArgumentParser) -> None:
    add_recording(parser)
    text = "a radio: rtl_tcp://HOST:PORT or soapy:ARGS (--rate and --center set it too)"
    add_flags(parser.add_argument_group(text), RadioSettings)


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


def analysis_keywords(
    options: argparse.Namespace, group: type[Settings] = Settings
) -> dict[str, Any]:
    """Those of `settings_for`. A flag that would do nothing is refused."""
    keywords = given(options, group)
    if group is Settings and is_radio(getattr(options, "file", None)):
        keywords.pop("settle", None)  # The radio does that itself.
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


def mask_keywords(options: argparse.Namespace, *needing_one: str) -> dict[str, Any]:
    """Of --mask, --learn and --margin; empty with no mask. `needing_one` are settings given."""
    if options.margin_db is not None and not options.learn:
        raise SettingsError("--margin needs --learn")
    if options.learn is not None:
        if options.mask is not None:
            raise SettingsError("give only one of --mask and --learn")
        margin = {} if options.margin_db is None else {"margin_db": options.margin_db}
        return {"learn": checks.positive("--learn", options.learn, 1e-12, LONGEST), **margin}
    if options.mask is not None:
        return {"mask_db": mask_from(options.mask)}
    if needing_one or options.events:
        flag = next(iter(needing_one), "events").replace("_", "-")
        raise SettingsError(f"--{flag} needs --mask or --learn")
    return {}


def check_outputs(*paths: PathLike | None) -> None:
    taken = set()
    for path in filter(None, paths):
        check_writable(path)
        if os.path.realpath(path) in taken and not Path(path).is_char_device():
            raise InputError(f"cannot write {path}: it is also another output")
        taken.add(os.path.realpath(path))


def recording_keywords(options: argparse.Namespace) -> dict[str, Any]:
    return Overrides(**given(options, Overrides)).as_keywords()


def open_radio(
    options: argparse.Namespace, is_endless: bool, as_complex: bool = False, is_swept: bool = False
) -> Radio:
    overrides, own = (
        Overrides(**given(options, Overrides)),
        RadioSettings(**given(options, RadioSettings)),
    )
    settle = declarations(Settings)["settle"].checked("settle", options.settle or 0)
    radio = Radio(
        options.file,
        overrides,
        own,
        None if options.settle is None else settle,
        as_complex,
        is_swept,
    )
    if not is_endless:  # A script that waits for it must not hang.
        radio.receiver.longest_outage = _LONGEST_OUTAGE
    return radio


@contextmanager
def ended_by_interrupt(
    recording: Recording | SweepTable, awaits_reader: bool = False
) -> Iterator[None]:
    """Meanwhile, the first Ctrl-C, SIGTERM or SIGHUP is the end of a pipe or a radio.

    The block should last until the results are saved. See `first_interrupt_calls`.
    """
    if not recording.is_live:
        yield
        return
    with first_interrupt_calls(recording.stop, awaits_reader):
        try:
            yield
        except InputError as error:  # Such as too few samples, which is then no fault of theirs.
            if not recording.is_stopped:
                raise
            say(error)
            raise KeyboardInterrupt from None


def end_of_radio(recording: Recording | SweepTable) -> int:
    """Says what a radio has lost. Returns the exit status: 1 if it has failed, 130 if stopped."""
    if isinstance(recording, Radio):
        recording.report()
        if failure := recording.receiver.failure:
            say(f"error: {recording.name}: {describe(failure)}")
            return 1
    return 130 if recording.is_stopped else 0


def counts_of_radio(recording: Recording) -> dict[str, int]:
    """For the JSON."""
    return {"dropped": recording.receiver.ledger.dropped} if isinstance(recording, Radio) else {}


def title_of(name: str) -> str:
    return name if is_radio(name) else Path(name).name


def open_samples(options: argparse.Namespace) -> Recording:
    return samples_only(open_and_describe(options))


def open_and_describe(
    options: argparse.Namespace, as_complex: bool = False
) -> Recording | SweepTable:
    """With no file, the demo scene. `as_complex` is for a radio."""
    if is_radio(options.file):
        return open_radio(options, options.duration is None, as_complex)
    if flags := flags_given(options, RadioSettings):
        raise SettingsError(f"{flags[0][1]} is for a radio: rtl_tcp://HOST:PORT or soapy:ARGS")
    if options.file is None:
        return open_scene()
    recording = open_any(options.file, Overrides(**given(options, Overrides)))
    if isinstance(recording, SweepTable):
        return recording
    if recording.guesses:
        say(f"guessed {'; '.join(recording.guesses)}")
    if recording.overridden:
        say(f"flags override the header, which gives {' and '.join(recording.overridden)}")
    if recording.samp_rate is None:
        say("with no --rate, frequency is normalised and time is in samples")
    return recording
