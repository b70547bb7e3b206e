"""Draws into an array of pixels, which is many times quicker than Qt's smooth lines."""

from functools import lru_cache

import numpy as np

from gr_afterglow.core.samples import Array

_RED_AND_BLUE, _GREEN, _OPAQUE = np.uint32(0xFF00FF), np.uint32(0xFF00), np.uint32(0xFF000000)


def packed(rgb: Array) -> list[int]:
    """Rows of red, green and blue, as 0xffRRGGBB."""
    return _packed(rgb.astype(np.uint8).tobytes())


@lru_cache(8)
def _packed(rgb: bytes) -> list[int]:
    return [0xFF000000 | int.from_bytes(rgb[at : at + 3], "big") for at in range(0, len(rgb), 3)]


def blended(under: Array, colour: int, weight: Array | int) -> Array:
    """`weight` goes from 0 to 256."""
    weight, over = np.asarray(weight, np.uint32), np.uint32(colour)
    rest = np.uint32(256) - weight
    red_and_blue = (under & _RED_AND_BLUE) * rest + (over & _RED_AND_BLUE) * weight
    green = (under & _GREEN) * rest + (over & _GREEN) * weight
    return np.asarray(red_and_blue >> 8 & _RED_AND_BLUE | green >> 8 & _GREEN | _OPAQUE, np.uint32)


def draw_trace(pixels: Array, rows: Array, colour: int, thickness: float) -> None:
    """A smooth line through a fractional row in each column. NaN leaves a column out."""
    height, width = pixels.shape
    # Each column draws the line from halfway to one neighbour to halfway to the other.
    halfway = np.concatenate([rows[:1], (rows[:-1] + rows[1:]) / 2, rows[-1:]])
    top = np.fmin(np.fmin(halfway[:-1], halfway[1:]), rows) - thickness / 2
    bottom = np.fmax(np.fmax(halfway[:-1], halfway[1:]), rows) + thickness / 2
    # In 256ths of a pixel. A column of NaN gets no length.
    top, bottom = ((256 * np.fmin(np.fmax(e, 0), height)).astype(np.int32) for e in (top, bottom))
    counts = ((bottom + 255) >> 8) - (top >> 8)
    column = np.arange(width).repeat(counts)
    row = np.arange(len(column)) + ((top >> 8) - counts.cumsum() + counts)[column]
    covered = np.minimum(bottom[column], (row + 1) << 8) - np.maximum(top[column], row << 8)
    flat, at = pixels.reshape(-1), row * width + column
    flat[at] = blended(flat[at], colour, covered)
