"""Picks the command, runs it, and reports how it went.

Each command is a module with `add_arguments` and `run`, loaded only when it is asked for.
"""

import argparse
import importlib
import os
import re
import sys
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NoReturn, TextIO

from gr_afterglow import __version__
from gr_afterglow.core.errors import AfterglowError, AfterglowWarning, InputError, SettingsError
from gr_afterglow.core.units import printable

_COMMANDS = {
    "analyze": "measure a recording, a radio or a table of sweeps, and draw it",
    "detect": "list every signal in a recording or from a radio, and cut each out",
    "view": "watch a radio, a recording, a pipe, a log or the demo scene in a window",
    "sweep": "sweep a radio across a span wider than its band",
    "monitor": "log a radio, a pipe or a sweep for days, and show it in a browser",
    "export": "write a part of a log as CSV",
    "survey": "sum up many recordings by tuning, in one report",
    "devices": "list the OpenCL devices",
    "selftest": "check that a device runs every kernel correctly",
    "tune": "find the fastest kernel settings for a device",
    "bench": "measure speed, beside gr-fosphor and GNU Radio's stock blocks",
    "migrate": "copy a flowgraph, with gr-fosphor's sinks swapped for ours",
    "install-grc": "make the blocks appear in GNU Radio Companion",
}


def say(text: object) -> None:
    """One line on stderr, clear of any progress bar."""
    bars = sys.modules.get("tqdm")
    try:
        (bars.tqdm.write if bars else print)(f"afterglow: {printable(text)}", file=sys.stderr)
    except OSError:
        _silence(sys.stderr)


def _silence(stream: TextIO) -> None:
    """For a stream that cannot be written, or Python would fail at it again on its way out."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _show_warning(as_usual: Callable[..., None], message: Warning | str, *origin: Any) -> None:
    """A dependency's warning keeps Python's form, which says where it comes from."""
    if isinstance(message, AfterglowWarning):
        say(f"warning: {message}")
    else:
        as_usual(message, *origin)


class _Parser(argparse.ArgumentParser):
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.allow_abbrev = False  # Or a later flag could break a script that abbreviates.
        # argparse takes -1.5M and -2e3 for flags.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        raise SettingsError(f"{message} (see {self.prog} --help)")


def _run(arguments: Sequence[str]) -> int:
    parser = _Parser(prog="afterglow", description="A real-time spectrum analyser on OpenCL.")
    parser.add_argument("--version", action="version", version=f"gr-afterglow {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in arguments[:1]:
            module = importlib.import_module(f".{name.replace('-', '_')}", __package__)
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    if sys.stdout is None:
        raise InputError("standard output is closed; to discard it, send it to /dev/null")
    try:
        options = parser.parse_args(arguments)
        return int(options.run(options))
    finally:
        _flush_results()


def _flush_results() -> None:
    try:
        sys.stdout.flush()
    except OSError as error:
        _silence(sys.stdout)
        error.filename = "standard output"
        raise


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status: 0 done, 2 bad usage or input, 1 anything else, 130 after Ctrl-C."""
    with warnings.catch_warnings():
        warnings.simplefilter("always", AfterglowWarning)
        warnings.showwarning = partial(_show_warning, warnings.showwarning)
        try:
            return _run(sys.argv[1:] if arguments is None else arguments)
        except BrokenPipeError:
            _silence(sys.stdout)
            return 1
        except (AfterglowError, OSError, MemoryError) as error:
            say(f"error: {str(error) or 'out of memory'}")
            return 2 if isinstance(error, SettingsError | InputError) else 1
        except KeyboardInterrupt:
            say("interrupted")
            return 130
