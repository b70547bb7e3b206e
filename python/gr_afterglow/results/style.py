"""Colours, and the scales that lead to them."""

import math
from functools import cache, lru_cache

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
WINDOW_TRACES = {
    "live": "#ffffff",
    "hold": "#ffd479",
    "mean": "#e2a6ff",
    "min": "#6f9bff",
    "reference": "#7dffc8",
}
"""The uppermost first."""
# The map "afterglow". Densities differ in hue and hardly in brightness, so a rare signal is as
# plain as the noise. Levels grow brighter, so the waterfall's noise stays in the background.
_DENSITY_STOPS = {
    0.0: "#1a2270",
    0.2: "#2d55f0",
    0.42: "#18a6f0",
    0.56: "#1fd69a",
    0.68: "#b4dc2a",
    0.78: "#e89a26",
    0.88: "#cc3a2c",
    1.0: "#ff7ab0",
}
_LEVEL_STOPS = {
    0.0: "#04061a",
    0.16: "#0b1c4e",
    0.32: "#11588c",
    0.5: "#14a08a",
    0.68: "#5cd23c",
    0.84: "#f2e23a",
    0.94: "#ff9a3c",
    1.0: "#fff0e0",
}


def rgb(colour: str) -> list[int]:
    return list(bytes.fromhex(colour[1:]))


def _blend(stops: dict[float, str], at: Array) -> Array:
    channels = np.transpose([rgb(colour) for colour in stops.values()])
    return np.column_stack([np.interp(at, list(stops), each) for each in channels]).astype(np.uint8)


@cache
def colour_table(name: str) -> Array:
    """256 x RGB."""
    if name == "afterglow":
        return _blend(_LEVEL_STOPS, np.linspace(0, 1, 256))
    from matplotlib import colormaps

    return np.asarray(colormaps[name](np.arange(256), bytes=True)[:, :3])


@lru_cache(16)
def density_table(name: str, intensity: float = 1.0) -> Array:
    """Entry 0 is for no hit at all."""
    steps = np.linspace(0, 1, 256) ** (1 / intensity)
    if name == "afterglow":
        table = _blend(_DENSITY_STOPS, steps)
    else:  # Curved, so that the wide skirt of noise stays dark behind what is steady.
        table = colour_table(name)[(255 * (_FIRST_HIT + (1 - _FIRST_HIT) * steps**2.4)).astype(int)]
    table[0] = rgb(PLOT)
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
