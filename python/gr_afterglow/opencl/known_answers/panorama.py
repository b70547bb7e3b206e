"""The known answer for a panorama's histogram."""

from dataclasses import dataclass

import numpy as np

from gr_afterglow.core.settings.sweep import PanoramaSettings
from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.ops.launch import upload
from gr_afterglow.opencl.ops.panorama import PanoramaHistogram, scale_of
from gr_afterglow.results import panorama_reference as known


@dataclass(frozen=True, kw_only=True)
class _Tested(PanoramaSettings):
    @property
    def dwell_spectra(self) -> int:
        return known.SPECTRA


def fault_in_panorama(device: Device) -> str:
    range_db = known.LEVELS / known.ROWS_PER_DB
    scale = {"levels": known.LEVELS, "ref_level": known.BOTTOM_DB + range_db, "range_db": range_db}
    settings = _Tested(samp_rate=1024, freq_low=0, freq_high=known.BINS - 1, **scale)  # type: ignore[arg-type]
    histogram, db = PanoramaHistogram(device, device.queue(), settings), known.dwells()
    persistence = np.zeros((known.BINS, known.LEVELS))
    for _ in range(2):
        cuts = known.STARTS, known.FIRSTS, known.WIDTHS
        found = histogram.add(upload(device, db), known.PITCH, *cuts)
        counts, persistence, planes = known.added(db, persistence, *scale_of(settings)[2:].tolist())
    if not np.array_equal(histogram.counts(), 2 * counts.T):
        return "a panorama's counts are wrong"
    if not np.allclose(histogram.persistence(), persistence.T, rtol=1e-4, atol=0):
        return "a panorama's persistence is wrong"
    is_right = np.allclose(list(vars(found).values()), planes, rtol=1e-4, atol=0)
    return "" if is_right else "a panorama's traces are wrong"
