"""What a log holds of one time and band, in the forms that a window draws."""

import math
from dataclasses import dataclass

import numpy as np

from gr_afterglow.core.axis import Axis
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import setting
from gr_afterglow.core.settings.display import FLOOR_DB
from gr_afterglow.core.settings.limits import number, whole
from gr_afterglow.log.lists import Gap, LoggedEvent, Search
from gr_afterglow.log.queries import Queries, touches
from gr_afterglow.log.rows import Tuning, axis_of
from gr_afterglow.results.frames import Traces
from gr_afterglow.results.glance import Glance
from gr_afterglow.results.pixels import fit
from gr_afterglow.results.style import density_bytes

from .focus import Sight
from .history import NOTHING, History
from .rows import Rows

MOST_ENTRIES = 1000
_MOST_COLUMNS, _MOST_LEVELS, _MOST_DENSITIES = 8192, 2**23, 16

Span = tuple[float, float]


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
    seen = {t: grids for t, grids in log.tunings(*time).items() if touches(t, sight.freq)}
    own = {t: grids for t, grids in seen.items() if t.unit == next(iter(seen)).unit}
    settings = settings_over(sight.freq, list(own), _MOST_COLUMNS)
    overview = log.overview(time, settings.axis.edges_hz, (height, settings.bins))

    history = History(_MOST_LEVELS)
    if statistic == "max":
        edges = np.linspace(*time, height + 1)
        history.add(_rows(settings.axis, overview.waterfall, edges[:-1], edges[1:]))
    else:
        most = max(min(4 * height, _MOST_LEVELS // sum([1, *(t.bins for t in own)])), 1)
        for tuning, grids in own.items():
            if len((rows := log.spectra(*time, most, grids)).time):
                ends = rows.time + rows.duration
                history.add(_rows(axis_of(tuning), rows.mean_db, rows.time, ends))

    max_db, mean_db = (np.maximum(db, FLOOR_DB) for db in (overview.max_db, overview.mean_db))
    unknown = np.full(settings.bins, np.nan, np.float32)
    # A window fits its range to the hold. With no decay, that is the max.
    traces = Traces(int(bool(own)), 0, max_db, unknown, mean_db, unknown, hold_db=max_db)
    numbers = [n for n, grid in log.densities(*time).items() if grid.tuning in own]
    settings, share, density_time = _density(log, time, numbers[:_MOST_DENSITIES], settings)
    faintest = float(np.min(share, initial=1e-3, where=share > 0)) / 4

    left_out = [f"tunings in {unit}" for unit in overview.other_units]
    if len(numbers) > _MOST_DENSITIES:
        left_out.append(f"the densities of all but the latest {_MOST_DENSITIES} tunings")
    return LogLook(
        time,
        history,
        Glance(settings, traces, density_bytes(share, faintest), faintest),
        list(own),
        overview.row_seconds,
        density_time,
        left_out,
        log.entries(Search("gaps", *time), MOST_ENTRIES, None, True)[0],
        log.entries(Search("events", *time, *sight.freq), MOST_ENTRIES, None, True)[0],
    )


def _rows(axis: Axis, db: Array, begins: Array, ends: Array) -> Rows:
    return Rows(axis, np.fmax(db, np.float32(NOTHING)), begins, ends, np.zeros(len(db)))


def _density(
    log: Queries, time: Span, numbers: list[int], settings: LogSettings
) -> tuple[LogSettings, Array, Span | None]:
    """Those grids' densities, on the levels of the latest, which the settings then have."""
    if not numbers:
        return settings.replace(levels=1), np.zeros((1, settings.bins), np.float32), None
    grids, times = log.densities(*time), list[float]()
    latest = grids[numbers[0]]
    top = latest.base_db + latest.range_db
    share = np.zeros((latest.levels, settings.bins), np.float32)
    for each in numbers:
        grid, found = grids[each], log.density(*time, each)
        found.density[[0, -1]] = 0  # These rows also hold all that is outside the range.
        cells = axis_of(grid.tuning).cells(*settings.axis.edges_hz)
        low, high = (cell / grid.bins_per_column for cell in cells)
        own = fit(found.density, 1, low, high, settings.bins, 0)
        low, high = (
            (db - grid.base_db) / grid.range_db * grid.levels for db in (latest.base_db, top)
        )
        np.maximum(share, fit(own, 0, low, high, latest.levels, 0), out=share)
        times += found.time, found.time + found.duration
    settings = settings.replace(levels=latest.levels, ref_level=top, range_db=latest.range_db)
    return settings, share, (min(times), max(times))
