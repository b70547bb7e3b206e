"""The flags that choose a span of a log."""

import argparse
from datetime import timezone
from typing import TYPE_CHECKING, Any

from dateutil.parser import isoparse

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.units import split_long_unit

from . import options as shared

if TYPE_CHECKING:
    from gr_afterglow.log.reader import Log


def _time(text: str) -> float:
    try:
        when = isoparse(text)
    except (ValueError, OverflowError):
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a time such as 2026-03-01T22:00"
        ) from None
    return float((when if when.tzinfo else when.replace(tzinfo=timezone.utc)).timestamp())


def _length(text: str) -> float:
    number, seconds = split_long_unit(text)
    return shared.seconds(number) * seconds


def add_span(parser: Any) -> None:
    add = parser.add_argument
    add("--since", type=_time, metavar="TIME", help="such as 2026-03-01T22:00; UTC unless it says")
    add("--until", type=_time, metavar="TIME", help="likewise")
    add("--last", type=_length, metavar="S", help="instead of --since: such as 90, 20min, 6h or 2d")


def span_in(log: "Log", options: argparse.Namespace) -> tuple[float | None, float | None]:
    if options.last is None:
        if None not in (options.since, options.until) and options.since > options.until:
            raise SettingsError("--since is after --until")
        return options.since, options.until
    if options.since is not None:
        raise SettingsError("give only one of --since and --last")
    end = (log.span or (0, 0))[1] if options.until is None else options.until
    return max(end - options.last, 0), options.until
