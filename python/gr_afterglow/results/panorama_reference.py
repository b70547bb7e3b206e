"""What kernels/panorama.cl must give, in float64, and dwells to test it with."""

import numpy as np

from gr_afterglow.core.samples import Array

BINS, LEVELS, SPECTRA, PITCH = 75, 9, 300, 80
BOTTOM_DB, ROWS_PER_DB = -100.0, 0.1
STARTS, FIRSTS, WIDTHS = np.array([3, 72]), np.array([5, 0]), np.array([68, 3])


def dwells() -> Array:
    """Clear of the rows' edges, beyond both ends of the histogram, and with a bad spectrum."""
    random = np.random.default_rng(7)
    db = 10.0 * random.integers(-12, 2, (SPECTRA, PITCH)) + random.uniform(1, 9, (SPECTRA, PITCH))
    db[17] = np.nan
    return np.asarray(db, np.float32)


def added(db: Array, persistence: Array, keep: float, gain: float) -> tuple[Array, Array, Array]:
    """The counts, the persistence and the planes. The first two are (bins, levels)."""
    columns, bins = (
        np.concatenate([first + np.arange(n) for first, n in zip(firsts, WIDTHS, strict=True)])
        for firsts in (STARTS, FIRSTS)
    )
    good = db[~np.isnan(db[:, 0])][:, columns].astype(np.float64)
    rows = np.clip((good - BOTTOM_DB) * ROWS_PER_DB, 0, LEVELS - 1).astype(int)
    counts, after = np.zeros((BINS, LEVELS), np.int64), persistence.astype(np.float64)
    np.add.at(counts, (bins, rows), 1)
    after[bins] = 1 - (1 - keep * after[bins]) * (1 - gain) ** counts[bins]
    power = (10 ** (good / 10)).sum(axis=0)
    return counts, after, np.stack([good.max(0), good.min(0), power, 0 * power + len(good)])
