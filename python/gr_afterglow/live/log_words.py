"""What a viewer says of a log."""

from datetime import datetime, timedelta

from gr_afterglow.core.units import LONG_UNITS, engineering

from .log_look import MOST_ENTRIES, LogLook


def date_of(time: float) -> datetime:
    """In UTC."""
    return datetime(1970, 1, 1) + timedelta(seconds=time)


def duration_in_words(seconds: float) -> str:
    for unit, length in LONG_UNITS.items():
        if seconds >= 2 * length:
            return f"{seconds / length:.3g} {unit}"
    return engineering(seconds, "s", 3)


def span_in_words(begin: float, end: float) -> str:
    first, last = date_of(begin), date_of(end)
    day = "" if first.date() == last.date() else f"{last:%F} "
    return f"{first:%F %T} to {day}{last:%T} UTC"


def counted(count: int, noun: str) -> str:
    """Of a list that may have been cut short."""
    return f"{count:,}{'+' * (count == MOST_ENTRIES)} {noun}{'s' * (count != 1)}"


def amiss_in(look: LogLook) -> list[str]:
    if not look.gaps:
        return []
    begin, end = look.time
    seconds = sum(min(gap.time + gap.duration, end) - max(gap.time, begin) for gap in look.gaps)
    lost = sum(gap.lost_samples for gap in look.gaps)
    gaps = f"{counted(len(look.gaps), 'gap')} in view, {duration_in_words(seconds)}"
    return [gaps + f", {lost:,} samples lost" * bool(lost)]


def usual_in(look: LogLook) -> list[str]:
    if not look.tunings:
        return []
    widths = sorted(tuning.rbw_hz for tuning in look.tunings)
    ends = dict.fromkeys(engineering(hz, "Hz") for hz in (widths[0], widths[-1]))
    return [
        look.tunings[0].unit,
        f"RBW {' to '.join(ends)}",
        f"rows of {duration_in_words(look.row_seconds)}",
        *[f"{len(widths):,} tunings"] * (len(widths) > 1),
    ]


def note_on(look: LogLook) -> str:
    """For the spectrum."""
    if not look.tunings:
        return "Nothing was logged in this time and band"
    (begin, end), text = look.time, f"Of {span_in_words(*look.time)}"
    if look.row_seconds > (end - begin) / 4:
        text += f", from whole rows of {duration_in_words(look.row_seconds)}"
    if not (density := look.density_time):
        text += "; the log has no density of it"
    elif max(abs(density[0] - begin), abs(density[1] - end)) > (end - begin) / 4:
        text += f"; the density is of {span_in_words(*density)}"
    return text + f". Left out: {', '.join(look.left_out)}" * bool(look.left_out)
