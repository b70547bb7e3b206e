"""Draws into an array of pixels, which is many times quicker than Qt's smooth lines."""

import numpy as np

from gr_afterglow.core.samples import Array

_RED_AND_BLUE, _GREEN, _OPAQUE = np.uint32(0xFF00FF), np.uint32(0xFF00), np.uint32(0xFF000000)


def packed(rgb: Array) -> Array:
    """Rows of red, green and blue, as 0xffRRGGBB."""
    red, green, blue = np.asarray(rgb, np.uint32).T
    return np.asarray(_OPAQUE | red << 16 | green << 8 | blue, np.uint32)


def blended(under: Array, colour: int, weight: Array | int) -> Array:
    """`weight` goes from 0 to 256."""
    weight = np.asarray(weight, np.uint32)
    red_and_blue, green = (
        ((under & part) * (256 - weight) + (np.uint32(colour) & part) * weight) >> 8 & part
        for part in (_RED_AND_BLUE, _GREEN)
    )
    return np.asarray(_OPAQUE | red_and_blue | green, np.uint32)


def draw_trace(pixels: Array, rows: Array, colour: int, thickness: float) -> None:
    """A smooth line through a fractional row in each column. NaN leaves a column out."""
    height, width = pixels.shape
    columns = np.flatnonzero(np.isfinite(rows))
    beside = np.concatenate([rows[:1], rows, rows[-1:]])
    own = rows[columns]
    # Each column draws the line from halfway to one neighbour to halfway to the other.
    before, after = (beside[columns] + own) / 2, (beside[columns + 2] + own) / 2
    top = np.clip(np.fmin(np.fmin(before, after), own) - thickness / 2, 0, height)
    bottom = np.clip(np.fmax(np.fmax(before, after), own) + thickness / 2, 0, height)
    first = top.astype(np.intp)
    counts = np.ceil(bottom).astype(np.intp) - first
    row = np.arange(counts.sum()) + (first - counts.cumsum() + counts).repeat(counts)
    covered = np.minimum(bottom.repeat(counts), row + 1) - np.maximum(top.repeat(counts), row)
    flat, at = pixels.reshape(-1), row * width + columns.repeat(counts)
    flat[at] = blended(flat[at], colour, covered * 256)
