"""afterglow monitor"""

import argparse
from contextlib import closing

from gr_afterglow.core import checks
from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.files import protected
from gr_afterglow.core.settings.detector import Detecting
from gr_afterglow.core.settings.logs import Logging
from gr_afterglow.core.settings.sweep import SweepOutput, SweepSettings
from gr_afterglow.core.settings.trigger import Capturing, Rules
from gr_afterglow.core.settings.viewing import WINDOW_LEVELS, Looks
from gr_afterglow.sources.recordings.sweep_table import SweepTable

from . import options as shared
from . import sweep
from .analyze import add_mask
from .monitoring import Monitor
from .serving import add_serving, server_of

_SOURCES = "a radio, a recording, a sweep's CSV, or - for stdin"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("file", nargs="?", metavar="SOURCE", help=_SOURCES)
    source.add_argument("--demo", action="store_true", help="the demo scene, over and over")
    log = parser.add_argument_group("the log")
    log.add_argument("--out", metavar="DIR", help="its folder; a log that is there is continued")
    shared.add_flags(log, Logging)
    shared.add_flags(log, Detecting)
    shared.add_ignore(log)
    add_serving(parser, "the page")
    shared.add_flags(parser, Looks, "colormap")
    text = "a recording's, times true speed (default: 1 with --serve, else 0, the fastest)"
    parser.add_argument("--speed", type=float, metavar="X", help=text)
    events = parser.add_argument_group("the log's events")
    add_mask(events, saves_events=False)
    shared.add_flags(events, Capturing, "pre", "post")
    shared.add_flags(events, Rules)
    swept = parser.add_argument_group("a sweep")
    text = "sweep the radio across this, such as 88M:108M"
    swept.add_argument("--range", type=shared.band, metavar="LOW:HIGH", help=text)
    shared.add_flags(swept, SweepSettings, "crop", "dwell")
    shared.add_flags(swept, SweepOutput, "count")
    shared.add_source(parser)
    shared.add_settings(parser, levels=WINDOW_LEVELS)
    parser.set_defaults(view=False, events=None, capture_dir=None)


def run(options: argparse.Namespace) -> int:
    _check(options)
    with server_of(options) as server, protected(shared.tables(options)):
        monitor = Monitor(options, server)
        if options.range:
            is_endless = not (options.count or options.duration)
            with shared.open_radio(options, is_endless, is_swept=True) as radio:
                return monitor.of_sweep(radio)
        with closing(shared.open_and_describe(options)) as source:
            if options.speed is not None and source.is_live:
                raise SettingsError("--speed is for recordings: this source sets its own pace")
            if isinstance(source, SweepTable):
                return monitor.of_table(source)
            return monitor.of_samples(source)


def _check(options: argparse.Namespace) -> None:
    if options.out is None:
        if not options.serve:
            raise SettingsError("give --out for a log, --serve for a page, or both")
        shared.refuse_flags(options, "needs --out", Logging, Detecting, others=("mask", "learn"))
    if not options.detect:
        shared.refuse_flags(options, "cannot go with --no-signals", Detecting, others=("ignore",))
    if options.speed is not None:
        checks.number("--speed", options.speed, 0, 1e9)
    if options.range:
        sweep.check_range(options)
        others = "start", "speed", "max_duration", "reference", "qs", "remove_dc"
        shared.refuse_flags(options, "is not for a sweep", Capturing, Rules, others=others)
    else:
        shared.refuse_flags(options, "needs --range", others=("crop", "dwell", "count"))
