"""A worker does what is particular to one block. Its `Pump` decides when, and on how much."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from gr_afterglow.core.samples import Array
from gr_afterglow.opencl.handles import Event

SILENCE = 0.5
"""GNU Radio loses messages sent from stop(), so a stream this long silent may have ended."""

Tags = list[tuple[int, Any]]
"""In order, each with the index of its item."""


@dataclass(frozen=True)
class Made:
    """Items for every output port, and for each the count of input items that it ends at."""

    ports: list[Array]
    ends: Array | range
    tags: Sequence[tuple[int, Any]] = ()
    """New ones, each with the position of an input item."""


@dataclass(frozen=True)
class Message:
    port: str
    fields: dict[str, Any]
    samples: Array | None = None
    """With these it is a PDU, and the fields are its metadata."""


class Worker:
    longest_wait = 0.05
    """Seconds for which input may gather. A call costs much the same, however little it takes."""
    arrived = 0
    """The position after the last item that was seen waiting in the input buffer."""

    def start(self, resumes: bool) -> None:
        """Unless the flowgraph `resumes` after a lock, results of an earlier run are void."""

    def look_ahead(self, items: Array, tags: Tags, position: int) -> None:
        """All that has arrived before the first `take` of a run."""

    def offer(self, outputs: list[Array]) -> None:
        """Where the results of the next `take` will go. It may make them right there."""

    def take(self, items: Array, tags: Tags, position: int) -> Tags:
        """`items` is valid only during the call. `position` counts the items before them.

        Returns the tags for the outputs.
        """
        raise NotImplementedError

    def collect(self, wait: bool) -> Iterable[Made | Message]:
        """Results that are ready; with `wait`, all that the input so far gives."""
        return ()

    def items_for(self, room: int) -> int:
        """The most input items that make no more than `room` output items."""
        return room

    def pace(self) -> tuple[float | None, float]:
        """The input items a second that it expects, if it knows; and output items for each."""
        return None, 1.0

    def share(self, available: int, buffer_items: int) -> int:
        """The most to take in this call."""
        return available

    def still_reading(self) -> Event | None:
        """Ends when the device has read the items just taken, if it has not yet."""
        return None

    def holds_last_item(self, idle: float) -> bool:
        """Whether to wait longer, after `idle` seconds with no input but one item."""
        return False

    def ran_dry(self, idle: float) -> None:
        """The last item has been taken. The stream may have ended; there is no way to ask."""

    def failed(self, error: Exception) -> None:
        """The block has ended with an error."""

    def let_go(self) -> None:
        """The flowgraph stops, with or without an error, and its buffers may be freed."""

    def finish(self) -> Iterable[Message]:
        """The flowgraph has stopped without an error. It may be started again."""
        return ()
