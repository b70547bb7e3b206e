"""Notices samples that clip, floats that were never scaled, and a type that looks wrong."""

import numpy as np

from gr_afterglow.core.samples import Array

from .recording import Recording, warn

# After this many values, only the start of each block is looked at: the device is far faster.
_THOROUGH = 2**23
_START_OF_BLOCK = 2**15
_CLIPPED_SHARE = 1e-4
_UNSCALED = 8.0
_GLIMPSE, _LEAST_GLIMPSE = 2**14, 256
_OTHER_SIGN = {"u1": ("signed", "sc8"), "i1": ("unsigned", "cu8"), "i2": ("unsigned", "cu16")}


def misreading(samples: Array) -> str:
    """Why these do not look like their type, or nothing."""
    if len(samples) < _LEAST_GLIMPSE:
        return ""
    if samples.ndim == 2 and _hugs_the_ends(samples):
        sign, other = _OTHER_SIGN[samples.dtype.str[1:]]
        return f"its values look {sign}: they crowd both ends of the range; try --format {other}"
    if samples.ndim == 2 or samples.dtype.kind == "c":
        i, q = samples.T if samples.ndim == 2 else (samples.real, samples.imag)
        if np.array_equal(i, q) and len(np.unique(i)) > 8:
            return "I and Q are equal, so it looks like sound in two channels, and shows mirrored"
    return ""


def _hugs_the_ends(samples: Array) -> bool:
    """Read with the wrong sign, a signal's zero is at the ends of the range, and the middle empty.

    One that clips also reaches the ends, but passes through the middle on its way.
    """
    limits = np.iinfo(samples.dtype)
    half = (limits.max - limits.min) / 2
    values = (samples - (limits.min + half)) / half
    sizes = abs(values)
    inside = sizes[sizes < 1]
    if len(inside) < 0.02 * sizes.size:
        return False
    is_hollow = np.mean(inside < 1 / 8) < 0.02
    is_at_both_ends = min(np.mean(values > 0.98), np.mean(values < -0.98)) > 0.002
    return bool(is_hollow and is_at_both_ends and sizes.mean() > 0.55)


def look_at_start(recording: Recording) -> None:
    """For a file. A pipe's samples can be seen only as they pass."""
    if recording.samples:
        recording.misreading = misreading(recording.read(0, min(_GLIMPSE, recording.block_size())))
    if recording.misreading:
        warn(recording.name, recording.misreading)


class Health:
    def __init__(self) -> None:
        self._seen = self._clipped = 0
        self._largest = 0.0
        self._misreading: str | None = None

    def add(self, samples: Array) -> None:
        if self._misreading is None and len(samples) >= _LEAST_GLIMPSE:
            self._misreading = misreading(samples[-_GLIMPSE:])
        values = samples.reshape(-1)[: max(_THOROUGH - self._seen, _START_OF_BLOCK)]
        if values.dtype.kind in "iu":
            limits = np.iinfo(values.dtype)
            self._clipped += int(np.count_nonzero((values == limits.min) | (values == limits.max)))
        else:
            values = abs(values.view(np.float32))
            largest = float(values.max(initial=0, where=np.isfinite(values)))
            self._largest = max(self._largest, largest)
            self._clipped += int(np.count_nonzero(values >= 32767 / 32768))
        self._seen += len(values)

    def report(self, recording: Recording) -> None:
        name, share = recording.name, self._clipped / max(self._seen, 1)
        if recording.misreading:  # Said already, and it explains the rest.
            return
        if self._misreading:
            warn(name, self._misreading)
        elif self._largest > _UNSCALED:
            warn(
                name,
                f"samples reach {self._largest:.4g}, so they look unscaled, or the type is wrong; "
                "levels take 1.0 as full scale",
            )
        # Floats past 1 have plainly not been limited to it.
        elif share > _CLIPPED_SHARE and self._largest <= 1:
            warn(name, f"about {share:.2%} of the values are at full scale: the samples may clip")
