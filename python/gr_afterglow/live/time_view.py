"""The stretch of time that a window shows, and whether that stands still."""

import math
import statistics
import time
from collections import deque

from .history import History
from .rows import Rows
from .status import Status, SweepStatus

_USUAL_SECONDS, _LEAST_ROWS = 1.0, 200
# A stream that is silent for this long has ended, as far as the window is concerned.
_SILENCE = 0.4
_FAST_FORWARD = 4
_FEWEST_SWEEPS, _USUAL_SWEEPS = 4, 128
_DRAWINGS_OF_A_ROW = 3


class TimeView:
    """Times are on the rows' clock. An age is a time as the axis shows it: 0 or negative."""

    def __init__(self, most_rows: int) -> None:
        self._live = History(most_rows)
        self._frozen: History | None = None
        self.is_paused = False
        self.freezes = True
        """False where pausing stops the source, so that rows which still come are of a seek."""
        self.span = self.usual_span = _USUAL_SECONDS
        self.back = 0.0
        self.slowness = self.age_of_second = 1.0
        self._came = time.monotonic()
        self._arrivals: deque[tuple[float, float]] = deque([(0.0, 0.0)] * 3, maxlen=30)
        """How far each arrival of rows took the clock, and how long it was waited for."""
        self._step = self._wait = 0.0
        """The medians of those."""

    @property
    def history(self) -> History:
        return self._frozen or self._live

    @property
    def is_frozen(self) -> bool:
        return self._frozen is not None

    @property
    def is_still(self) -> bool:
        silent = time.monotonic() - self._came
        return self.is_paused or silent > max(_SILENCE, 3 * min(self._wait, 2))

    @property
    def extent(self) -> tuple[float, float]:
        """Of all the rows that there are."""
        return self.history.span

    @property
    def now(self) -> float:
        return self.extent[1]

    @property
    def end(self) -> float:
        return self.now - self.back

    def age_of(self, clock: float) -> float:
        return (clock - self.now) * self.age_of_second

    def clock_of(self, age: float) -> float:
        return self.now + age / self.age_of_second

    def add(self, rows: list[Rows]) -> None:
        if not rows:
            return
        before, came = self._live.span[1], time.monotonic()
        for each in rows:
            self._live.add(each)
        waited, self._came = came - self._came, came
        if not self.is_frozen:
            self.back = 0.0
        if not self.is_paused:
            self._arrivals.append((self._live.span[1] - before, waited))
            self._step, self._wait = map(statistics.median, zip(*self._arrivals, strict=True))

    def forget(self) -> None:
        self._live, self._frozen = History(self._live.most_rows), None

    def set_paused(self, paused: bool) -> None:
        self.is_paused, self.back = paused, 0.0
        self._frozen = self._live.frozen() if paused and self.freezes else None
        if not paused:
            self._came = time.monotonic()

    def adopt(self, wanted: float | None, status: Status) -> None:
        """`wanted` is the span in the user's seconds."""
        settings = status.settings
        if not self.is_frozen:
            self.slowness, self._live.second = status.slowness, 1 / status.slowness
            self.age_of_second = status.slowness if status.time_is_by_clock else 1.0
            row_spectra = 1 if status.trigger else settings.frame_spectra
            least = _LEAST_ROWS * row_spectra / settings.spectrum_rate
            self.usual_span = max(_USUAL_SECONDS / self.slowness, least)
        if status.sweep and not self.is_frozen:
            self._fit_sweeps(status.sweep)
        self.span = self.usual_span if wanted is None else wanted / self.slowness
        is_fast = self._step * self.slowness > _FAST_FORWARD * self._wait
        if is_fast and not (
            self.is_still or (status.sweep and status.sweep.is_whole)
        ):  # Or rows would pass by unseen.
            least = 2.0 ** math.ceil(math.log2(_DRAWINGS_OF_A_ROW * self._step))
            self.span, self.usual_span = max(self.span, least), max(self.usual_span, least)

    def _fit_sweeps(self, sweep: SweepStatus) -> None:
        # Old rows merge by steps of time, which must be long enough to hold several sweeps.
        self._live.second = max(1.0, 2.0 ** round(math.log2(128 * sweep.revisit_time)))
        # It grows by doubling, so that the first few sweeps are more than a sliver.
        rows = min(2 ** max(sweep.sweeps, _FEWEST_SWEEPS).bit_length(), _USUAL_SWEEPS)
        self.usual_span = max(_USUAL_SECONDS, float(f"{rows * sweep.revisit_time:.1g}"))
        if sweep.is_whole and self.now:
            self.usual_span = self.now - self._live.span[0]

    def scroll_to(self, end: float) -> None:
        """As far as there are rows."""
        oldest, newest = self.extent
        self.back = min(max(newest - end, 0), max(newest - oldest - self.span / 2, 0))
