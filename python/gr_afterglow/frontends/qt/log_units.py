"""How the window writes the times of a log: dates in UTC, and hours and days."""

from collections.abc import Iterator

from gr_afterglow.core.units import LONG_UNITS, split_long_unit
from gr_afterglow.live.log_words import date_of, duration_in_words

from .look import Units, round_steps

_DAY, _HOUR, _MINUTE = LONG_UNITS.values()
_CLOCK_STEPS = (
    *(unit * n for unit in (1, _MINUTE) for n in (1, 2, 5, 10, 15, 30)),
    *(_HOUR * n for n in (1, 2, 3, 6, 12)),
)


class LogUnits(Units):
    def duration(self, seconds: float) -> str:
        return duration_in_words(seconds)

    def age_steps(self, least: float) -> Iterator[float]:
        if least <= 0.5:
            yield next(round_steps(least))
        yield from (step for step in _CLOCK_STEPS if step >= least)
        yield from (_DAY * days for days in round_steps(max(least / _DAY, 1)))

    def age(self, seconds: float, step: float, furthest: float) -> str:
        date = date_of(seconds)
        if step >= _MINUTE:
            return f"{date:%F}" if step >= _DAY else f"{date:%m-%d %H:%M}"
        return f"{date:%T}" if step >= 1 else f"{date:%T.%f}"[:-3]

    def split_time(self, typed: str) -> tuple[str, float]:
        return split_long_unit(typed)

    def moment(self, seconds: float, step: float = 1e-3) -> str:
        text = f"{date_of(seconds):%F %T.%f}"
        return f"{text[: -7 if step >= 1 else -3]} UTC"
