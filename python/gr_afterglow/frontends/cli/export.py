"""afterglow export"""

import argparse
import csv
import sys

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.files import protected, save_csv
from gr_afterglow.log import tables
from gr_afterglow.log.folder import FILE
from gr_afterglow.log.reader import described, open_log, table_in

from . import options as shared
from .commands import say
from .log_options import add_span, span_in


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", help="a log")
    add("table", choices=tables.NAMES, help="rows of the max or the mean, or a list")
    add("--csv", metavar="OUT", help="save it here, instead of printing it")
    add_span(parser)
    add("--rows", type=int, metavar="N", help="the most rows of max or mean (default: 1000)")
    add(
        "--tuning",
        type=int,
        metavar="N",
        help="which, if there are several (default: 1, the latest)",
    )


def run(options: argparse.Namespace) -> int:
    log = open_log(options.folder)
    start, end = span_in(log, options)
    tuning, rows = None, 1000 if options.rows is None else options.rows
    if options.table not in tables.TRACES:
        shared.refuse_flags(options, "is for max and mean", others=("rows", "tuning"))
    elif tunings := log.tunings(start, end):
        number = 1 if options.tuning is None else options.tuning
        if not 1 <= number <= len(tunings):
            raise SettingsError(f"--tuning must be from 1 to {len(tunings)}, not {number}")
        tuning = tunings[number - 1]
        if len(tunings) > 1:
            say(f"this is --tuning {number} of {len(tunings)}: {described(tuning)}")
    else:
        say("the log has no rows in that time")
    with protected([log.path / FILE]):
        shared.check_outputs(options.csv)
        header, lines = table_in(log, options.table, start, end, rows, tuning)
        if options.csv:
            save_csv(options.csv, header, lines)
        else:
            table = csv.writer(sys.stdout, lineterminator="\n")
            table.writerow(header)
            table.writerows(lines)
    return 0
