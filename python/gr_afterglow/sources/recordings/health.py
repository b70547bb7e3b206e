"""Notices samples that clip, and floats that were never scaled."""

import numpy as np

from gr_afterglow.core.samples import Array

from .recording import warn

# After this many values, only the start of each block is looked at: the device is far faster.
_THOROUGH = 2**23
_START_OF_BLOCK = 2**15
_CLIPPED_SHARE = 1e-4
_UNSCALED = 8.0


class Health:
    def __init__(self) -> None:
        self._seen = self._clipped = 0
        self._largest = 0.0

    def add(self, samples: Array) -> None:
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

    def report(self, name: str) -> None:
        share = self._clipped / max(self._seen, 1)
        if self._largest > _UNSCALED:
            warn(
                name,
                f"samples reach {self._largest:.4g}, so they look unscaled, or the type is wrong; "
                "levels take 1.0 as full scale",
            )
        # Floats past 1 have plainly not been limited to it.
        elif share > _CLIPPED_SHARE and self._largest <= 1:
            warn(name, f"about {share:.2%} of the values are at full scale: the samples may clip")
