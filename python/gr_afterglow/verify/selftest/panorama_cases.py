"""The case for a sweep's histogram."""

from collections.abc import Iterator

import numpy as np

from gr_afterglow.opencl.ops.launch import ceil_div, floats, round_up, uints
from gr_afterglow.opencl.ops.panorama import BINS_EACH
from gr_afterglow.results import panorama_reference as known

from .case import Buffer, Case, output

_GROUP, _KEEP, _GAIN, _GAIN_DB = 8, 0.75, 2**-7, 20


def panorama_cases() -> Iterator[Case]:
    db, widths = known.dwells(), known.WIDTHS
    before = np.random.default_rng(1).random((known.BINS, known.LEVELS), np.float32)
    counts, after, planes = known.added(db, before, _KEEP, _GAIN)
    cuts = np.column_stack([known.STARTS, known.FIRSTS, widths, widths.cumsum() - widths])
    yield Case(
        "adding a sweep's dwells",
        "panorama.cl",
        "add_dwells",
        items=(round_up(ceil_div(int(widths.max()), BINS_EACH), _GROUP), len(cuts)),
        group=(_GROUP, 1),
        arguments={
            "db": Buffer(db),
            "cuts": Buffer(cuts.astype(np.uint32)),
            "gains_db": Buffer(np.full(known.BINS, _GAIN_DB, np.float32)),
            "shape": uints(known.SPECTRA, known.PITCH, known.LEVELS, planes.shape[1]),
            "scale": floats(known.BOTTOM_DB + _GAIN_DB, known.ROWS_PER_DB, _KEEP, _GAIN),
            "counts": Buffer(np.ones(counts.shape, np.uint32), (counts + 1).astype(np.uint32)),
            "persistence": Buffer(before, after.astype(np.float32), 1e-5),
            "planes": output(planes.astype(np.float32), 1e-4 * abs(planes)),
        },
    )
