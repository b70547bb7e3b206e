"""The FFT kernels' tables of twiddle factors, computed in float64."""

import numpy as np

from gr_afterglow.core.samples import Array

from .columns import bit_reversed


def complex_table(turns: Array) -> Array:
    """exp(-2 pi i turns)."""
    return np.asarray(np.exp(-2j * np.pi * turns).astype(np.complex64))


def folded_factors(radix: int, done: int) -> Array:
    """What TWIDDLED_DFT in kernels/dft.cl takes, as (done, radix / 2).

    Row p is for the butterfly that makes frequencies p, p + done, ... from `radix` transforms of
    `done` points.
    """
    fraction = np.arange(done) / done
    turns = [
        (fraction + k) / (2 * reach)
        for reach in (1, 2, 4, 8, 16)
        if reach < radix
        for k in range(max(1, reach // 2))
    ]
    return complex_table(np.array(turns).T)


def gpu_twiddles(size: int, points: int) -> Array:
    """A row of `size` / 2 factors for each pass after the first, in pairs: [pair][position]."""
    rows, done = [], points
    while done < size:
        factors = folded_factors(min(points, size // done), done)
        pairs = factors.reshape(done, -1, min(2, factors.shape[1])).transpose(1, 0, 2)
        rows.append(np.resize(pairs, size // 2))
        done *= points
    return np.array(rows)


def split_twiddles(size: int, split: int) -> Array:
    return complex_table(np.outer(np.arange(split), np.arange(size // split)) / size)


def cpu_twiddles(lanes: int, radices: tuple[int, ...]) -> Array:
    """For each block of each pass after the first: [real, imaginary][factor][lane]."""
    tables, blocks = [], 1
    for radix in radices:
        factors = folded_factors(radix, blocks * lanes).reshape(blocks, lanes, -1)
        by_block = factors[bit_reversed(blocks)].transpose(0, 2, 1)
        tables.append(np.stack([by_block.real, by_block.imag], axis=1).ravel())
        blocks *= radix
    return np.concatenate(tables)
