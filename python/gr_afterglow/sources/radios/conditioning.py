"""What is done to a radio's samples, and noticed in them, as they pass."""

import time

import numpy as np

from gr_afterglow.core.samples import Array

_DC_SECONDS = 0.1
_MOST_LOOKED_AT = 2**15
# An 8-bit converter's last step, as a float.
_FULL_SCALE = 126.5 / 128
_CLIPPED_SHARE = 1e-4
_SHOWN_FOR = 1.0
_TIMED_FOR = 3.0
_PACE_TOLERANCE = 0.08


class DcRemover:
    """Takes out the mean of the last tenth of a second."""

    def __init__(self, samp_rate: float) -> None:
        self._memory, self._seen, self._mean = _DC_SECONDS * samp_rate, 0, 0j

    def __call__(self, samples: Array) -> Array:
        if np.isfinite(mean := complex(samples.mean())):
            self._seen += len(samples)
            weight = len(samples) / max(min(self._seen, self._memory), len(samples))
            self._mean += weight * (mean - self._mean)
        return np.asarray(samples - np.complex64(self._mean))


class Clipping:
    def __init__(self) -> None:
        self._share, self._when = 0.0, 0.0

    def add(self, samples: Array) -> None:
        values = samples[:_MOST_LOOKED_AT].reshape(-1)
        if values.dtype == np.uint8:
            share = float(np.mean((values == 0) | (values == 255)))
        else:
            share = float(np.mean(abs(values.view(np.float32)) >= _FULL_SCALE))
        if share > max(_CLIPPED_SHARE, self.share / 2):
            self._share, self._when = share, time.monotonic()

    @property
    def share(self) -> float:
        """Of the values at full scale, in the last second. 0 if there were hardly any."""
        return self._share if time.monotonic() - self._when < _SHOWN_FOR else 0.0


class PaceCheck:
    """Nothing else shows a rate that the radio has not taken, or a link that is too slow."""

    def __init__(self, samp_rate: float) -> None:
        self._rate, self._count, self._doubts = samp_rate, 0, 0
        self._since: float | None = None

    def wrong_rate(self, count: int) -> float | None:
        """The rate of arrival, once, if it has been far from the radio's twice running."""
        now = time.monotonic()
        if self._since is None:
            self._since = now
            return None
        self._count += count
        # Long enough that one buffer more or less does not count.
        if now - self._since < max(_TIMED_FOR, 2**22 / self._rate):
            return None
        rate, self._since, self._count = self._count / (now - self._since), now, 0
        is_wrong = abs(rate / self._rate - 1) > _PACE_TOLERANCE
        self._doubts = self._doubts + 1 if is_wrong else 0
        return rate if self._doubts == 2 else None
