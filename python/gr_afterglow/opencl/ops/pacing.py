"""Keeps each batch short in time.

A desktop's GPU draws the screen between kernels, and its driver resets it if one takes seconds. How
much work that allows is measured, since GPUs differ a thousandfold.
"""

from collections import deque

from gr_afterglow.opencl.handles import Event

from .launch import finished

BATCH_SECONDS = 0.02
_FIRST_WORK = 2**22
_LEAST_WORK = 2**20
# Closing this many cells takes about as long as one point of an FFT.
_CELLS_PER_POINT = 8


class Pacer:
    """Work is counted in points: spectra x bins, with a share for each frame that closes."""

    def __init__(self, levels: int, bins: int) -> None:
        self._levels, self._bins = levels, bins
        # Every batch goes over all the cells once, so smaller ones would hardly be shorter.
        self._least = max(_LEAST_WORK, levels * bins)
        self._most = float(max(_FIRST_WORK, self._least))
        self._queued: deque[tuple[float, Event, Event]] = deque(maxlen=8)

    def most_spectra(self, frame_length: int) -> int:
        while self._queued and finished(self._queued[0][2]):
            work, first, last = self._queued.popleft()
            self._learn(work, (last.profile.end - first.profile.start) * 1e-9)
        return max(1, int(self._most / self._work_per_spectrum(frame_length)))

    def note(self, spectra: int, frame_length: int, first: Event, last: Event) -> None:
        """`first` and `last` are the events of a batch's first and last kernels."""
        if len(self._queued) == self._queued.maxlen:
            # Waiting here keeps a long call from being queued whole before any batch is timed.
            self._queued[0][2].wait()
            self.most_spectra(frame_length)
        self._queued.append((spectra * self._work_per_spectrum(frame_length), first, last))

    def _work_per_spectrum(self, frame_length: int) -> float:
        return self._bins * (1 + self._levels / (_CELLS_PER_POINT * frame_length))

    def _learn(self, work: float, seconds: float) -> None:
        if seconds <= 0:  # The driver's clock is too coarse to tell.
            return
        fitting = work * BATCH_SECONDS / seconds
        # A small batch is slow for its size, so one that was in time can only raise the limit.
        self._most = max(fitting, self._least if seconds > BATCH_SECONDS else self._most)
