"""The waterfall's pixels. As time goes on, only the new ones are worked out."""

import math

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.results.style import level_bytes

from .focus import Sight
from .history import NOTHING, History


class Canvas:
    """Pixel rows lie on a fixed grid of time, so the picture scrolls without shimmering."""

    def __init__(self) -> None:
        self._key: object = None
        self._top = self._version = 0
        self._shades: Array = np.zeros((0, 0), np.uint8)

    def shades(self, history: History, sight: Sight, end: float, db: tuple[float, float]) -> Array:
        """The newest row first. `db` become 1 and 255, and 0 is where there is no row."""
        height, width = sight.pixels
        step = sight.seconds / height
        top, key = round(end / step), (history, sight.freq, sight.seconds, sight.pixels, db)
        first = top - height
        if key == self._key and top >= self._top:
            changed = history.changed_from(self._version) / step
            first = math.floor(max(min(self._top, changed), first))
        shades, fresh = np.empty(sight.pixels, np.uint8), top - first
        if fresh < height:
            kept = self._top - first
            shades[fresh:] = self._shades[kept : kept + height - fresh]
        if fresh:
            levels = history.render(sight.freq, (first * step, top * step), (fresh, width))[::-1]
            np.maximum(level_bytes(levels, *db), levels > NOTHING, out=shades[:fresh])
        self._key, self._top, self._version, self._shades = key, top, history.version, shades
        return shades
