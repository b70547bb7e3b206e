"""How fast a stream really comes, which need not be the rate that it is said to have."""

import time

_WINDOW = 0.5
# Keeping samples faster than this would take a large part of a core.
_MOST_KEPT_BYTES = 2**29
_FAR_SLOWER = 20


class Arrival:
    def __init__(self) -> None:
        self._since: float | None = None
        self._count = 0
        self._rates: list[float] = []

    def note(self, samples: int) -> None:
        now = time.monotonic()
        if self._since is None:
            self._since = now
            return
        self._count += samples
        if now - self._since < _WINDOW:
            return
        self._rates = [*self._rates[-3:], self._count / (now - self._since)]
        self._since, self._count = now, 0

    @property
    def rate(self) -> float | None:
        """The median of the last few, so that one stall does not count."""
        return sorted(self._rates)[len(self._rates) // 2] if self._rates else None

    def is_far_below(self, samp_rate: float, was_so: bool) -> bool:
        """A stream near the limit keeps its earlier answer, or the picture would jump about."""
        factor = _FAR_SLOWER / 2 if was_so else _FAR_SLOWER
        return len(self._rates) > 1 and max(self._rates[-2:]) * factor < samp_rate

    def can_be_kept(self, samp_rate: float, sample_bytes: int) -> bool:
        """Not a stream that is far faster than real time: copying would only slow it."""
        rate = min(self._rates[-2:], default=0)
        return rate <= min(2 * samp_rate, _MOST_KEPT_BYTES / sample_bytes)
