"""A front end turns what is fed into spectra, and reduces them to pieces."""

from typing import Any, Protocol

from gr_afterglow.opencl.handles import Arguments, Event

from .batch import Cut, DeviceSamples, Pieces
from .columns import ColumnOrder


class FrontEnd(Protocol):
    order: ColumnOrder
    """In which it leaves the bins."""
    extremes_in_db: bool
    """Whether the max and min of its pieces are levels. Otherwise they are powers."""
    max_spectra: int
    """In one batch."""

    def adopt(self, settings: Any) -> None:
        """Takes settings of its own kind, which differ in nothing that is built in."""

    def pieces_per_segment(self, cut: Cut) -> int: ...

    def reduce(self, source: DeviceSamples, cut: Cut, pieces: Pieces, watching: Arguments) -> Event:
        """Fills `pieces`. The event ends when the samples have been read."""
