"""The strongest signals in a snapshot. The mirror of a real signal is not one."""

import math

import numpy as np

from gr_afterglow.core.settings.analysis import LARGEST_USUAL_SIZE, Settings
from gr_afterglow.core.tapers import MainLobe
from gr_afterglow.engine.stages.peaks import Peaks
from gr_afterglow.opencl.device import DeviceSpec
from gr_afterglow.results import measurements
from gr_afterglow.results.snapshot import Snapshot

# Who has asked for a zoom or a huge FFT wants neighbours told apart, even this few bins away.
_CLOSE_SPACING = 16


class _PeaksOfAnalyzer(Peaks):
    """Places tones by an analyzer's own weights, of which a vector's length says nothing."""

    def __init__(self, like: Settings, vlen: int, device: DeviceSpec, **settings: float) -> None:
        super().__init__(vlen, device=device, **settings)
        self._lobe = MainLobe(like.taps, like.points)


def highest_bin(snapshot: Snapshot) -> int:
    own, at = snapshot.settings.unmirrored, int(snapshot.max_db.argmax())
    highest = own.start + int(snapshot.max_db[own].argmax())
    # Half the rate has no mirror, and is only in the first bin.
    is_half_the_rate = at == 0 and not snapshot.settings.has_own_axis
    return at if is_half_the_rate and snapshot.max_db[0] > snapshot.max_db[highest] else highest


def strongest_signals(snapshot: Snapshot, device: DeviceSpec, most: int) -> list[dict[str, float]]:
    """Peaks of the max trace that stand clear of its noise."""
    settings = snapshot.settings
    # The bin at 0 Hz gains less than its neighbours, which would make one of them the peak of DC.
    own, dent = settings.unmirrored, 10 * math.log10(2) * settings.one_sided * settings.is_at_center
    db = (snapshot.max_db + dent.astype(np.float32))[own]
    noise = measurements.noise_floor(snapshot.max_db, 10**6)
    # The max of n spectra of noise is less rough the larger n is.
    margin = 6 + 6 / math.sqrt(max(snapshot.spectra, 1))
    spacing = settings.fft_size // 64
    if settings.zoom or settings.fft_size > LARGEST_USUAL_SIZE:
        spacing = min(spacing, _CLOSE_SPACING)
    found = _PeaksOfAnalyzer(
        settings,
        len(db),
        device,
        max_peaks=most,
        # Converters and amplifiers are tested with real input, for harmonics this far down.
        within_db=85 if settings.input_type == "f32" else 80,
        floor_db=noise + margin,
        spacing=max(spacing, 4 * settings.fft_size // settings.window_size),
    )(db)[0]
    places = found.bin + len(db) // 2 + own.start
    nearest = np.rint(places).astype(int).clip(0, settings.bins - 1)
    columns = {
        "bin": places - settings.zero_bin,
        "freq_hz": settings.axis.hz_at(places),
        "db": found.db - dent[nearest],
    }
    if snapshot.kurtosis is not None:
        columns["kurtosis"] = snapshot.kurtosis[nearest]
    return [{name: float(values[i]) for name, values in columns.items()} for i in range(len(found))]
