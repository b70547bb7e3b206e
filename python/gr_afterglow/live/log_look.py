"""What a log holds of one time and band, in the forms that a window draws."""

import math
from dataclasses import dataclass

import numpy as np

from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import setting
from gr_afterglow.core.settings.display import FLOOR_DB
from gr_afterglow.core.settings.limits import number, whole
from gr_afterglow.log.lists import Gap, LoggedEvent, Search
from gr_afterglow.log.overview import InView, Span, overview
from gr_afterglow.log.queries import Queries
from gr_afterglow.log.rows import Tuning, axis_of
from gr_afterglow.results.frames import Traces
from gr_afterglow.results.glance import Glance

from .focus import Sight
from .history import NOTHING, History
from .rows import Rows

MOST_ENTRIES = 1000
_MOST_COLUMNS = 8192


@dataclass(frozen=True, kw_only=True)
class LogSettings(Settings):
    """Only the axis, the levels, the unit and the RBW are true: a log keeps no other setting."""

    fft_size: int = setting(1, whole(1, 2**62), "Bins", "Any number, across samp_rate")
    logged_rbw: float = setting(0.0, number(0), "RBW (Hz)", "The finest of its tunings")

    def _check_together(self) -> None:
        """Nothing is analysed with them."""

    @property
    def rbw_hz(self) -> float:
        return self.logged_rbw


@dataclass(frozen=True, eq=False)
class LogLook:
    time: Span
    history: History
    glance: Glance
    tunings: list[Tuning]
    row_seconds: float
    density_time: Span | None
    """Densities are kept for longer periods than rows, so it may reach beyond `time`."""
    left_out: list[str]
    gaps: list[Gap]
    events: list[LoggedEvent]

    @property
    def no_power(self) -> str:
        """Why the mean's bins do not add up to a band's power, if they do not."""
        settings = self.glance.settings
        if len({tuning.rbw_hz for tuning in self.tunings}) != 1:
            return "the power needs a view with one RBW"
        if settings.is_ratio:
            return "no power from levels in plain dB"
        finest = min(axis_of(tuning).bin_hz for tuning in self.tunings)
        return "zoom in for the power" * (settings.axis.bin_hz > 1.5 * finest)


def settings_over(freq: Span, tunings: list[Tuning], most_bins: float = math.inf) -> LogSettings:
    """On the bins of the finest tuning, or on whole runs of them."""
    if not tunings:
        return LogSettings(center_freq=sum(freq) / 2, samp_rate=freq[1] - freq[0])
    finest = min(tunings, key=lambda tuning: axis_of(tuning).bin_hz)
    axis = axis_of(finest)
    low, high = axis.cells(*freq)
    first, end = math.floor(low + 1e-3), math.ceil(high - 1e-3)
    each = max(math.ceil((end - first) / most_bins), 1)
    bins = max(-(-(end - first) // each), 1)
    return LogSettings(
        center_freq=axis.hz_at(first + bins // 2 * each + (each - 1) / 2),
        samp_rate=bins * each * axis.bin_hz,
        fft_size=bins,
        unit=tunings[0].unit,
        logged_rbw=finest.rbw_hz,
    )


def look_at(log: Queries, sight: Sight, statistic: str) -> LogLook:
    """`statistic` is the waterfall's: max or mean."""
    assert sight.end is not None
    time, height = (sight.end - sight.seconds, sight.end), sight.pixels[0]
    view = InView.of(log, time, sight.freq)
    own = list(view.tunings)
    settings = settings_over(sight.freq, own, _MOST_COLUMNS)
    seen = overview(log, view, settings.axis.edges_hz, (height, settings.bins), statistic)

    history, edges = History(height), np.linspace(*time, height + 1)
    db = np.fmax(seen.waterfall, np.float32(NOTHING))
    history.add(Rows(settings.axis, db, edges[:-1], edges[1:], np.zeros(height)))

    max_db, mean_db = (np.maximum(db, FLOOR_DB) for db in (seen.max_db, seen.mean_db))
    unknown = np.full(settings.bins, np.nan, np.float32)
    # A window fits its range to the hold. With no decay, that is the max.
    traces = Traces(int(bool(own)), 0, max_db, unknown, mean_db, unknown, hold_db=max_db)
    if shades := seen.shades:
        bottom, top = shades.level_range
        settings = settings.replace(levels=len(shades.image), ref_level=top, range_db=top - bottom)
        glance = Glance(settings, traces, shades.image, shades.faintest)
    else:
        glance = Glance(
            settings.replace(levels=1), traces, np.zeros((1, settings.bins), np.uint8), 1e-3
        )
    return LogLook(
        time,
        history,
        glance,
        own,
        seen.row_seconds,
        shades.time if shades else None,
        seen.left_out,
        log.entries(Search("gaps", *time), MOST_ENTRIES, None, True)[0],
        log.entries(Search("events", *time, *sight.freq), MOST_ENTRIES, None, True)[0],
    )
