"""What a viewer's status line says."""

import time
from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np

from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.units import engineering

from .status import Status, SweepStatus

_RATE_SECONDS = 8
_STOPPED_AFTER = 2.0
InWords = Callable[[float], str]
_HERTZ, _SECONDS = partial(engineering, unit="Hz", digits=3), partial(engineering, unit="s")


class Rate:
    """Samples come in blocks, so it is the slope of a line through several seconds of counts."""

    def __init__(self) -> None:
        self._marks: deque[tuple[float, int]] = deque()

    def note(self, processed: int) -> None:
        marks, now = self._marks, time.monotonic()
        if marks and now - marks[-1][0] > _STOPPED_AFTER:
            last = marks.pop()
            marks.clear()
            marks.append((now, last[1]))
        if not marks or processed != marks[-1][1]:
            marks.append((now, processed))
        while len(marks) > 2 and now - marks[0][0] > _RATE_SECONDS:
            marks.popleft()

    @property
    def value(self) -> float:
        # The first counts hold what had piled up before the stream got going.
        marks = list(self._marks)[len(self._marks) // 4 :]
        if len(marks) < 2 or marks[0][0] == marks[-1][0]:
            return 0.0
        seconds, counts = np.transpose(marks) - np.mean(marks, axis=0)[:, None]
        return float(seconds @ counts / (seconds @ seconds))


def amiss(status: Status, is_building: bool) -> list[str]:
    refused = status.sweep.missed_tunings if status.sweep else 0
    return [
        *status.losses.in_words(),
        *[f"{status.dropped:,} dropped"] * bool(status.dropped),
        *[f"{status.bad_spectra:,} bad spectra"] * bool(status.bad_spectra),
        *["building kernels\u2026"] * is_building,
        *[f"{refused:,} tunings refused"] * bool(refused),
    ]


def usual(
    status: Status,
    settings: Settings,
    rate: float,
    width: InWords = _HERTZ,
    duration: InWords = _SECONDS,
    can_stop: bool = False,
) -> list[str]:
    """The most important first. `settings` are those of what is shown."""
    if status.sweep:
        last = ["double-click to stop there"] * can_stop + [status.source]
        return _of_a_sweep(status.sweep, settings, width, last)
    shortest = settings.shortest_event * (status.slowness if status.time_is_by_clock else 1)
    return [
        engineering(rate, "S/s", 3),
        settings.unit,
        f"RBW {width(settings.rbw_hz)}",
        f"full level from {duration(shortest)}",
        *["0 dropped"] * (not status.dropped),
        status.source,
    ]


def _of_a_sweep(
    sweep: SweepStatus, settings: Settings, width: InWords, last: list[str]
) -> list[str]:
    revisit = f"revisit {engineering(sweep.revisit_time, 's', 3)}"
    if sweep.shortest_event is None:
        bins = f"bins of {width(settings.axis.bin_hz)}"
        return [f"{sweep.sweeps:,} sweeps", revisit, settings.unit, bins]
    is_slow = sweep.progress and sweep.revisit_time > 1
    return [
        f"{sweep.sweeps:,} sweeps" + (f" and {sweep.progress:.0%}" if is_slow else ""),
        revisit,
        f"certain from {engineering(sweep.shortest_event, 's', 3)}",
        settings.unit,
        f"RBW {width(settings.rbw_hz)}",
        *last,
    ]
