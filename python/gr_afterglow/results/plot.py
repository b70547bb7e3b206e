"""A snapshot on matplotlib axes, for notebooks and scripts."""

from typing import Any

import numpy as np
from matplotlib import pyplot

from gr_afterglow.core.settings.analysis import Settings

from . import style
from .frames import Totals
from .pixels import envelope, fit

_COLUMNS = 2048


def plot(totals: Totals, settings: Settings, axes: Any) -> Any:
    if axes is None:
        axes = pyplot.subplots(figsize=(10, 4.5), constrained_layout=True)[1]
    shown, (low, high) = settings.unmirrored, settings.shown_hz
    origin, scale, label = style.frequency_scale(low, high)
    span = (low - origin) / scale, (high - origin) / scale
    density = totals.density[:, shown].astype(np.float32)
    density = fit(density, 1, 0, density.shape[1], min(density.shape[1], _COLUMNS), 0)
    density[[0, -1]] = 0  # These rows also hold all that is out of range.
    shades = style.density_bytes(density, 1 / (totals.spectra + 2))
    axes.imshow(
        style.density_table("magma")[shades],
        extent=(*span, settings.bottom_level, settings.ref_level),
        origin="lower",
        aspect="auto",
        interpolation="nearest",
    )
    freq = (settings.freq_hz[shown] - origin) / scale
    for name, db, colour in (("max", totals.max_db, "hold"), ("mean", totals.mean_db, "mean")):
        line = envelope(freq, db[shown], 8 * _COLUMNS)
        axes.plot(*line, color=style.TRACES[colour], lw=0.8, label=name)
    axes.set(
        facecolor=style.PLOT,
        xlim=span,
        ylim=style.range_for(totals.mean_db, float(totals.max_db.max())),
        xlabel=f"Frequency{label}",
        ylabel=f"Level ({settings.unit})",
    )
    axes.ticklabel_format(useOffset=False)
    axes.grid(color="white", alpha=0.12, lw=0.7)
    axes.legend(loc="upper right", facecolor=style.BACKGROUND, labelcolor=style.TEXT)
    return axes
