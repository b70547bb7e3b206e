"""The latest samples of a stream, for those who cut pieces out of it afterwards."""

from collections import deque

from gr_afterglow.core.samples import Array


class RecentSamples:
    """Positions count samples from the first one fed."""

    def __init__(self) -> None:
        self._chunks: deque[tuple[int, Array]] = deque()
        self._lent = False
        self.end = 0

    @property
    def begin(self) -> int:
        return self._chunks[0][0] if self._chunks else self.end

    def restart(self, position: int) -> None:
        self._chunks.clear()
        self._lent, self.end = False, position

    def lend(self, samples: Array) -> None:
        """Takes the caller's array, until `keep_from`."""
        self._chunks.append((self.end, samples))
        self.end += len(samples)
        self._lent = True

    def keep_from(self, position: int) -> None:
        """Copies what may still be needed, and forgets the rest."""
        if self._lent:
            at, samples = self._chunks.pop()
            skip = min(max(position - at, 0), len(samples))
            self._chunks.append((at + skip, samples[skip:].copy()))
            self._lent = False
        while self._chunks and self._chunks[0][0] + len(self._chunks[0][1]) <= position:
            self._chunks.popleft()

    def parts(self, begin: int, end: int) -> list[Array]:
        """Views, which are good until the next `keep_from`."""
        return [
            samples[max(begin - at, 0) : end - at]
            for at, samples in self._chunks
            if begin < at + len(samples) and at < end
        ]
