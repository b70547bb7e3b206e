"""The picture of a recording: persistence with traces, above a waterfall."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain, cycle
from typing import Any

import matplotlib
import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, LogNorm, Normalize
from matplotlib.figure import Figure

from gr_afterglow.core import versions
from gr_afterglow.core.files import PathLike, whole_file
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.units import engineering, prefix_for, printable
from gr_afterglow.results import style
from gr_afterglow.results.passes import stitched
from gr_afterglow.results.pixels import envelope, fit, fit_rows
from gr_afterglow.results.snapshot import Snapshot

versions.require("matplotlib", matplotlib.__version__)

_DPI = 100
_MOST_POINTS = 2**16
_COARSE_ROWS_PER_DB = 0.6
_WIDTH, _LEFT, _PLOT_WIDTH = 1720, 96, 1500
_STYLE = {
    "figure.facecolor": style.BACKGROUND,
    "axes.facecolor": style.PLOT,
    "axes.edgecolor": style.GRID,
    "axes.labelcolor": style.FAINT,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-9, 12),
    "xtick.color": style.FAINT,
    "ytick.color": style.FAINT,
    "text.color": style.TEXT,
    "font.size": 12,
    "text.usetex": False,
    "agg.path.chunksize": 10000,
}


@dataclass(frozen=True)
class Rows:
    """A waterfall, ready to colour. `begins` and `ends` are in samples."""

    shades: Array
    begins: Array
    ends: Array
    low_db: float
    high_db: float
    lut: Array
    """Maps each shade to its place on the colour map."""


@dataclass(frozen=True)
class Picture:
    title: str
    snapshot: Snapshot
    level_range: tuple[float, float]
    rate_known: bool = True
    center_known: bool = True
    rows: Rows | None = None
    peaks: Sequence[tuple[float, float]] = field(default_factory=tuple)
    mask_db: Array | None = None
    percentiles: Sequence[float] = ()
    subtitle: Sequence[str] = ()
    """Its parts, if they are not those of one tuning."""


def _axes(figure: Figure, left: int, top: int, width: int, height: int) -> Any:
    """Placed in whole pixels, so that images are drawn without resampling."""
    across, down = figure.get_size_inches() * _DPI
    return figure.add_axes(
        (left / across, 1 - (top + height) / down, width / across, height / down)
    )


def _figure(height: int, title: str, subtitle: str) -> Figure:
    figure = Figure((_WIDTH / _DPI, height / _DPI), _DPI)
    title = printable(title)
    title = title if len(title) <= 70 else f"{title[:34]}\u2026{title[-34:]}"
    left = _LEFT / _WIDTH
    figure.text(left, 1 - 42 / height, title, size=19, weight="bold", parse_math=False)
    figure.text(left, 1 - 72 / height, subtitle, color=style.FAINT, parse_math=False)
    figure.text(
        (_LEFT + _PLOT_WIDTH) / _WIDTH,
        1 - 42 / height,
        "gr-afterglow",
        color=style.FAINT,
        ha="right",
    )
    return figure


def _save(figure: Figure, path: PathLike) -> None:
    with whole_file(path) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(Glyph|Matplotlib currently does not support)")
        figure.savefig(file, format="png", dpi=_DPI, facecolor=style.BACKGROUND)


def _colour_bar(figure: Figure, top: int, height: int, table: Array, norm: Any, label: str) -> None:
    bar = _axes(figure, _LEFT + _PLOT_WIDTH + 16, top, 16, height)
    figure.colorbar(ScalarMappable(norm, ListedColormap(table / 255)), cax=bar, label=label)
    bar.minorticks_off()


def _of_one_tuning(picture: Picture) -> list[str]:
    snapshot, settings = picture.snapshot, picture.snapshot.settings
    parts = []
    if picture.center_known:
        parts.append(f"centre {engineering(settings.center_freq, 'Hz', 10)}")
    if picture.rate_known:
        parts.append(engineering(settings.samp_rate, "S/s", 6))
        parts.append(f"RBW {engineering(settings.rbw_hz, 'Hz', 3)}")
    else:
        parts.append("sample rate unknown")
    window = settings.window if isinstance(settings.window, str) else "own window"
    if window == "kaiser":
        window += f" {settings.kaiser_beta:g}"
    if settings.pfb_taps > 1:
        window = f"{settings.pfb_taps}-tap filter bank, {window}"
    parts.append(f"FFT {settings.fft_size}, {window}, {settings.overlap:.0%} overlap")
    if settings.one_sided:
        parts.append("one-sided")
    parts.append(f"{snapshot.spectra:,} spectra")
    if snapshot.bad_spectra:
        parts.append(f"{snapshot.bad_spectra:,} bad")
    return parts


def save_picture(picture: Picture, path: PathLike) -> None:
    low, high = picture.snapshot.settings.shown_hz
    origin, scale, label = 0.0, 1.0, "Frequency (cycles per sample)"
    if picture.rate_known:
        origin, scale, label = style.frequency_scale(low, high)
        is_real = picture.snapshot.settings.input_type == "f32"
        is_absolute = picture.center_known or origin or is_real
        label = f"Frequency{'' if is_absolute else ' from centre'}{label}"

    def place(hz: Any) -> Any:
        return (hz - origin) / scale

    span = (place(low), place(high))
    with matplotlib.rc_context(_STYLE):
        subtitle = "   \u00b7   ".join(picture.subtitle or _of_one_tuning(picture))
        figure = _figure(1140 if picture.rows else 720, picture.title, subtitle)
        axes = _draw_persistence(figure, picture, span, place)
        if picture.rows:
            axes.tick_params(labelbottom=False)
            axes = _draw_waterfall(figure, picture, picture.rows, span)
        axes.set_xlabel(label, labelpad=8)
        _save(figure, path)


def _draw_persistence(
    figure: Figure, picture: Picture, span: tuple[float, float], place: Callable[[Any], Any]
) -> Any:
    snapshot, settings = picture.snapshot, picture.snapshot.settings
    top, height, (bottom_db, top_db) = 96, 548, picture.level_range
    axes = _axes(figure, _LEFT, top, _PLOT_WIDTH, height)
    rows_per_db = settings.levels / settings.range_db
    density = _widened(snapshot.density.astype(np.float32), round(0.5 * rows_per_db))
    rarest = 10.0 ** -max(1, math.ceil(math.log10(max(snapshot.spectra, 1) + 0.5)))
    shades = style.density_bytes(_across(density, settings), rarest)
    first, last = ((db - settings.bottom_level) * rows_per_db for db in picture.level_range)
    table = style.density_table("magma")
    shades = fit(shades, 0, first, last, height, 0)
    if rows_per_db < _COARSE_ROWS_PER_DB:  # Such a row would stand out far over the max trace.
        highest = _across(snapshot.max_db[None], settings)
        shades[np.linspace(bottom_db, top_db, height)[:, None] > highest] = 0
    axes.imshow(
        table[shades],
        extent=(*span, bottom_db, top_db),
        origin="lower",
        aspect="auto",
        interpolation="nearest",
    )
    _colour_bar(figure, top, height, table[1:], LogNorm(rarest, 1), "Share of spectra")

    freq = place(settings.freq_hz)
    traces = (
        ("max", snapshot.max_db, "hold"),
        ("mean", snapshot.mean_db, "mean"),
        ("min", snapshot.min_db, "min"),
    )
    for name, trace, colour in traces:
        alpha = 0.45 if name == "min" else 0.95
        axes.plot(
            *envelope(freq, trace, _MOST_POINTS),
            color=style.TRACES[colour],
            lw=0.9,
            alpha=alpha,
            label=name,
        )
    for percent, colour in zip(picture.percentiles, cycle(style.PERCENTILES)):
        line = envelope(freq, snapshot.percentile(percent), _MOST_POINTS)
        axes.plot(*line, color=colour, lw=0.9, label=f"{percent:g}%")
    if picture.mask_db is not None:
        axes.plot(
            *envelope(freq, picture.mask_db, _MOST_POINTS),
            color=style.ALARM,
            lw=1.3,
            ls="--",
            label="mask",
        )
    _mark_peaks(axes, picture, span, place)
    axes.set(xlim=span, ylim=picture.level_range, ylabel=f"Level ({settings.unit})")
    axes.grid(color="white", alpha=0.09, lw=0.7)
    # On the title's line if there are many traces, since the subtitle may be long.
    corner = (0.91, 1.055) if picture.percentiles else (1.005, 1)
    legend = axes.legend(
        loc="lower right", bbox_to_anchor=corner, ncol=12, frameon=False, borderaxespad=0.2
    )
    for line in legend.get_lines():
        line.set(linewidth=2.5, alpha=1)
    return axes


def _across(image: Array, settings: Settings) -> Array:
    return fit(image, 1, settings.unmirrored.start, settings.unmirrored.stop, _PLOT_WIDTH, 0)


def _widened(density: Array, rows: int) -> Array:
    """The share of spectra within a few rows: very fine ones would show only speckle."""
    summed = density.copy()
    for shift in range(1, rows // 2 + 1):
        summed[shift:] += density[:-shift]
        summed[:-shift] += density[shift:]
    return summed


def _mark_peaks(
    axes: Any, picture: Picture, span: tuple[float, float], place: Callable[[Any], Any]
) -> None:
    width, labelled = span[1] - span[0], [math.inf]
    decimals = max(0, math.ceil(-math.log10(width / picture.snapshot.settings.bins)))
    unit = picture.snapshot.settings.unit
    for freq_hz, db in picture.peaks[:5]:
        at = place(freq_hz)
        visible = picture.level_range[0] < db < picture.level_range[1]
        if visible and min(abs(at - other) for other in labelled) > width / 7:
            labelled.append(at)
            on_left = at > span[1] - width / 7
            axes.plot(at, db, "o", ms=7, mfc="none", mec=style.TEXT, mew=1.2)
            axes.annotate(
                f"{round(db, 1) + 0.0} {unit} at {at:.{decimals}f}".replace("-", "\u2212"),
                (at, db),
                (-8 if on_left else 8, 5),
                textcoords="offset points",
                ha="right" if on_left else "left",
                size=10.5,
            )


def _draw_waterfall(figure: Figure, picture: Picture, rows: Rows, span: tuple[float, float]) -> Any:
    settings, top, height = picture.snapshot.settings, 658, 406
    axes = _axes(figure, _LEFT, top, _PLOT_WIDTH, height)
    first, last = float(rows.begins[0]), float(rows.ends[-1])
    shades = _across(rows.shades, settings)
    table = style.colour_table("magma")[rows.lut]
    image = table[fit_rows(shades, rows.begins, rows.ends, first, last, height, 0)]
    scale, prefix = prefix_for(last / settings.samp_rate)
    if picture.rate_known:
        scale, unit = (1.0, "s") if scale >= 1 else (scale, f"{prefix}s")
    else:
        unit = f"{prefix}samples"
    times = [sample / settings.samp_rate / scale for sample in (last, first)]
    axes.imshow(image, extent=(*span, *times), aspect="auto", interpolation="nearest")
    axes.set_ylabel(f"Time ({unit})")
    _colour_bar(
        figure, top, height, table, Normalize(rows.low_db, rows.high_db), f"Level ({settings.unit})"
    )
    return axes


def save_panorama(
    title: str, snapshots: Sequence[Snapshot], path: PathLike, are_placed: bool
) -> None:
    """The max and mean of many tunings along one axis. Wide gaps between them are closed up.

    Those that `are_placed` are stitched, and others drawn over each other.
    """
    bands: list[list[Any]] = []
    for snapshot in sorted(snapshots, key=lambda each: each.freq_hz[0]):
        low, high = snapshot.freq_hz[snapshot.settings.unmirrored][[0, -1]]
        if bands and low - bands[-1][1] < 2 * (high - low):
            bands[-1][1] = max(bands[-1][1], high)
            bands[-1][2].append(snapshot)
        else:
            bands.append([low, high, [snapshot]])
    while len(bands) > 8:
        at = min(range(1, len(bands)), key=lambda i: bands[i][0] - bands[i - 1][1])
        _, bands[at - 1][1], members = bands.pop(at)
        bands[at - 1][2] += members
    floor = min(float(np.percentile(each.mean_db, 5)) for each in snapshots)
    limits = style.fitted_range(floor + 12, max(float(each.max_db.max()) for each in snapshots))
    step = (_PLOT_WIDTH + 14) // len(bands)
    with matplotlib.rc_context(_STYLE):
        figure = _figure(620, title, f"{len(snapshots)} tunings: max in gold, mean in white")
        for place, (low, high, members) in enumerate(bands):
            axes = _axes(figure, _LEFT + place * step, 96, step - 14, 448)
            origin, scale, label = style.frequency_scale(low, high)
            groups = [members] if are_placed else [[each] for each in members]
            for hz, most, mean in chain.from_iterable(map(stitched, groups)):
                freq, gold = (hz - origin) / scale, style.TRACES["hold"]
                _, top = envelope(freq, most, _MOST_POINTS)
                freq, mean = envelope(freq, mean, _MOST_POINTS)
                axes.fill_between(freq, mean, top, color=gold, alpha=0.16, lw=0)
                axes.plot(freq, top, color=gold, lw=0.8)
                axes.plot(freq, mean, color=style.TRACES["mean"], lw=0.8)
            span = (low - origin) / scale, (high - origin) / scale
            axes.set(xlim=span, ylim=limits, xlabel=label.strip())
            axes.locator_params("x", nbins=max(2, 10 // len(bands)))
            axes.grid(color="white", alpha=0.09, lw=0.7)
            axes.tick_params(labelleft=not place)
            axes.set_ylabel("" if place else f"Level ({snapshots[0].settings.unit})")
        _save(figure, path)
