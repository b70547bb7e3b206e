"""Colours, and the scales that lead to them."""

import math
from functools import cache

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.units import engineering, prefix_for

BACKGROUND = "#0c0e14"
PLOT = "#05060a"
GRID = "#2a2f3d"
TEXT = "#e3e6ee"
FAINT = "#8f97ab"
ACCENT = "#ffc861"
ALARM = "#ff5f6d"
TRACES = {"hold": "#ffd479", "mean": "#f4f7ff", "live": "#5ff2c6", "min": "#6f9bff"}
PERCENTILES = ("#5ff2c6", "#7fd4ff", "#b6f26b")
# Even the rarest hit starts this far up the colour map, clear of the background.
_FIRST_HIT = 0.17


@cache
def colour_table(name: str) -> Array:
    """256 x RGB."""
    from matplotlib import colormaps

    return np.asarray(colormaps[name](np.arange(256), bytes=True)[:, :3])


@cache
def density_table(name: str) -> Array:
    """Entry 0 is for no hit at all."""
    # Curved, so that the wide skirt of noise stays dark behind what is steady.
    steps = _FIRST_HIT + (1 - _FIRST_HIT) * np.linspace(0, 1, 256) ** 2.4
    table = colour_table(name)[(255 * steps).astype(int)]
    table[0] = list(bytes.fromhex(PLOT[1:]))
    return np.asarray(table)


def density_bytes(density: Array, rarest: float) -> Array:
    """Maps a share to a byte on a log scale: `rarest` becomes 1, all 255, and anything rarer 0."""
    steps = np.float32(254 / -math.log(rarest))
    scaled = np.log(np.maximum(density, np.float32(rarest / 100))) * steps + np.float32(255.01)
    return np.asarray(np.clip(scaled, 0, 255).astype(np.uint8))


def level_bytes(db: Array, low: float, high: float) -> Array:
    scaled = (db - np.float32(low)) * np.float32(255 / max(high - low, 1e-6)) + np.float32(0.5)
    return np.asarray(np.clip(scaled, 0, 255).astype(np.uint8))


def fitted_range(floor: float, top: float) -> tuple[float, float]:
    """Round limits that show the noise's skirt below `floor`, and leave room above `top`."""
    high = 5 * math.ceil((top + 6) / 5)
    return float(min(max(5 * math.floor((floor - 22) / 5), high - 160), high - 40)), float(high)


def range_for(mean_db: Array, top: float, lowest: float | None = None) -> tuple[float, float]:
    """Fits a mean trace, whose `lowest` may be known. A filter's stop band is left out of view."""
    lowest = float(mean_db.min()) if lowest is None else lowest
    return fitted_range(max(lowest, float(np.median(mean_db)) - 30), top)


def frequency_scale(low: float, high: float) -> tuple[float, float, str]:
    """What to take from frequencies, what to divide them by, and the end of the axis's label."""
    largest, origin, words = max(abs(low), abs(high)), 0.0, ""
    if high - low < 1e-5 * largest:  # Ticks would differ only in their sixth digit.
        origin = round((low + high) / 2, -math.floor(math.log10(high - low)) + 1)
        largest, words = high - low, f" from {engineering(origin, 'Hz', 14)}"
    scale, prefix = prefix_for(largest)
    if scale == 1e9 and high - low < 1e9:
        scale, prefix = 1e6, "M"
    return origin, scale, f"{words} ({prefix}Hz)"
