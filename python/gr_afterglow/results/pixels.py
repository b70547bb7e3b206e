"""Fitting data to pixels so that nothing vanishes: where several values share one, the max wins."""

import numpy as np

from gr_afterglow.core.samples import Array


def fit(values: Array, axis: int, low: float, high: float, pixels: int, fill: float) -> Array:
    """Resamples cells [low, high), which may be fractional and out of range, onto `pixels`."""
    count = values.shape[axis]
    edges = np.linspace(low, high, pixels + 1)
    centres = (edges[:-1] + edges[1:]) / 2
    if high - low <= pixels:
        fitted = np.take(values, centres.astype(np.intp), axis, mode="clip")
        outside = (centres < 0) | (centres >= count)
    else:
        # Each cell goes to the pixel that its middle is in.
        firsts = np.clip(np.ceil(edges - 0.5), 0, count).astype(np.intp)
        fitted, outside = run_maxima(values, axis, firsts[:-1], firsts[1:])
    np.moveaxis(fitted, axis, 0)[outside] = fill
    return np.asarray(fitted)


def run_maxima(values: Array, axis: int, firsts: Array, ends: Array) -> tuple[Array, Array]:
    """The max of each run of cells, and which runs are empty."""
    count, longest = values.shape[axis], int((ends - firsts).max())
    last = np.clip(ends - 1, 0, count - 1)
    fitted = np.take(values, np.minimum(firsts, last), axis)
    # Whole-array steps: for short runs many times faster than ufunc.reduceat.
    for step in range(1, longest):
        np.maximum(fitted, np.take(values, np.minimum(firsts + step, last), axis), out=fitted)
    return fitted, ends <= firsts


def fit_rows(
    rows: Array, begins: Array, ends: Array, low: float, high: float, pixels: int, fill: float
) -> Array:
    """Rows that each cover [begin, end) of an axis, ascending, onto pixels from low to high.

    A row is drawn in every pixel whose middle it covers, or else in the one that its middle is in.
    """
    if not len(rows):
        return np.full((pixels, *rows.shape[1:]), fill, rows.dtype)
    scale = pixels / (high - low)
    top, bottom = (begins - low) * scale, (ends - low) * scale
    first, end = np.ceil(top - 0.5), np.ceil(bottom - 0.5)
    middle = np.floor((top + bottom) / 2)
    first, end = np.where(end > first, first, middle), np.where(end > first, end, middle + 1)
    first, end = np.minimum.accumulate(first[::-1])[::-1], np.maximum.accumulate(end)
    pixel = np.arange(pixels)
    fitted, empty = run_maxima(
        rows, 0, np.searchsorted(end, pixel, "right"), np.searchsorted(first, pixel, "right")
    )
    fitted[empty] = fill
    return fitted


def connect_tops(shades: Array, least_step: int) -> None:
    """Joins each column's highest hit to its neighbours', or one spectrum would be scattered dots.

    The tops of the noise, which are within `least_step` rows, stay as they are. Row 0 is lowest.
    """
    columns = np.arange(shades.shape[1])
    tops = ((shades > 0) * np.arange(len(shades), dtype=np.uint16)[:, None]).max(axis=0).astype(int)
    # A column with no hit is outside the band or under the range, and is joined to nothing.
    around = np.pad(np.where(tops > 0, tops, len(shades)), 1, "edge")
    steps = tops - np.minimum(around[:-2], around[2:])
    stands_out = tops > np.partition(tops, len(tops) // 4)[len(tops) // 4] + least_step
    steps[steps <= np.where(stands_out, 1, least_step)] = 0
    column = columns.repeat(steps)
    row = tops[column] - (np.arange(len(column)) - (steps.cumsum() - steps)[column])
    shades[row, column] = np.maximum(shades[row, column], shades[tops[column], column])


def envelope(x: Array, y: Array, most: int) -> tuple[Array, Array]:
    """A line with no more than about `most` points, which still reaches each high and low."""
    if len(y) <= most:
        return x, y
    firsts = np.arange(0, len(y), 2 * len(y) // most)
    extremes = np.minimum.reduceat(y, firsts), np.maximum.reduceat(y, firsts)
    return (np.add.reduceat(x, firsts) / np.diff([*firsts, len(x)])).repeat(2), np.ravel(
        extremes, "F"
    )
