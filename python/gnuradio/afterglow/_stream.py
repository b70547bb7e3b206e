"""The base of blocks with a stream input: large batches, no lost tail, and tags in their place."""

import time
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gr_afterglow.core import checks
from gr_afterglow.core.samples import Array
from gr_afterglow.opencl.device import device_errors
from gr_afterglow.opencl.ops.launch import finished

from ._base import Block

_LONGEST_WAIT = 0.02
_NAP = 0.001
_OUTPUT_BYTES = 2**23
_LARGEST_BUFFER = 2**31

Tags = list[tuple[int, Any]]


def items_in(size: int, item: Any) -> int:
    """How many items a buffer of about `size` bytes holds."""
    return max(4, size // np.dtype(item).itemsize)


@dataclass
class Made:
    """Items for every output port, and for each the count of input items that it ends at."""

    ports: list[Array]
    ends: Array


class StreamBlock(Block):
    """Subclasses take input in `_take`, and hand results back, then or later, in `_collect`."""

    def __init__(
        self, name: str, item: Any, outputs: list[Any], buffer_items: int, default_items: int
    ) -> None:
        most = items_in(_LARGEST_BUFFER, item)
        items = checks.whole("buffer_items", buffer_items, 0, most) or default_items
        super().__init__(name, [item], outputs)
        self._buffer_items = max(4, items)
        self._ask_for_buffer()
        for port, output in enumerate(outputs):
            self.set_min_output_buffer(port, items_in(_OUTPUT_BYTES, output))
        self._position = 0
        """Input items taken so far. GNU Radio's own count restarts at each unlock."""
        self._backlog: deque[Made] = deque()
        self._tags: deque[tuple[int, Any]] = deque()
        self._largest_call = 0
        self._last_take = 0.0
        self._lent: tuple[int, Any] = (0, None)
        """Items taken but not consumed, so that their upload overlaps the next call."""

    def _ask_for_buffer(self) -> None:
        # The buffer upstream of a decimator holds 2 * (decimation + 1) items. Posing as one while
        # buffers are allocated gets a large one, and costs no tail as an output multiple would.
        self.set_relative_rate(1, self._buffer_items // 2 - 1)

    def start(self) -> bool:
        self.set_relative_rate(1, 1)
        self._largest_call, self._lent = 0, (0, None)
        return super().start()

    def stop(self) -> bool:
        self._ask_for_buffer()
        return super().stop()

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        return [1] * ninputs

    def _work(self, input_items: list[Array], output_items: list[Array]) -> int:
        items = input_items[0][self._lent[0] :]
        if self._lent[0] and finished(self._lent[1]):
            self._consume_lent()
        room = len(output_items[0]) if output_items else 0
        # The scheduler ends a block whose input is done and empty, with results still in flight.
        # So the last item stays unread until nothing else comes, and then all is delivered.
        last = len(items) == 1
        self._largest_call = max(self._largest_call, len(items))
        enough = max(2, min(self._largest_call // 2, self._buffer_items // 4))
        idle = time.monotonic() - self._last_take
        waiting = len(items) < enough and idle < _LONGEST_WAIT

        self._backlog.extend(self._collect(wait=last and not waiting))
        done = self._deliver(output_items, 0)
        if done and (waiting or last or done == room):
            return done
        if waiting or (last and self._holds_last_item(idle)):
            time.sleep(_NAP / 8 if self._lent[0] else _NAP)
            return 0

        # Half the buffer at most, so that upstream can fill the other half meanwhile.
        count = min(max(len(items) - 1, 1), self._buffer_items // 2, self._share(len(items)))
        if output_items:
            count = max(1, min(count, self._items_for(room - done)))
        first = self.nitems_read(0) + self._lent[0]
        found = self.get_tags_in_range(0, first, first + count)
        tags = sorted(((tag.offset - first, tag) for tag in found), key=lambda pair: pair[0])
        if output_items:
            self._tags.extend((self._position + index, tag) for index, tag in tags)
        self._take(items[:count], tags)
        self._position += count
        if last:
            self._ran_dry(idle)
        self._backlog.extend(self._collect(wait=last))
        self._consume_lent()
        self._lent = count, self._still_reading()
        if last or self._lent[1] is None:
            self._consume_lent()
        self._last_take = time.monotonic()
        return self._deliver(output_items, done)

    def _consume_lent(self) -> None:
        (count, reading), self._lent = self._lent, (0, None)
        if reading is not None:
            with device_errors("an upload failed"):
                reading.wait()
        if count:
            self.consume(0, count)

    def _deliver(self, output_items: list[Array], done: int) -> int:
        """Adds to the `done` items already written in this call, and returns the new count."""
        while self._backlog and done < len(output_items[0]):
            made = self._backlog[0]
            count = min(len(made.ends), len(output_items[0]) - done)
            for target, values in zip(output_items, made.ports, strict=True):
                share = target[done : done + count]
                share[...] = values[:count].reshape(share.shape)
            self._place_tags(made.ends[:count], done, len(output_items))
            done += count
            if count == len(made.ends):
                self._backlog.popleft()
            else:
                self._backlog[0] = Made([p[count:] for p in made.ports], made.ends[count:])
        return done

    def _place_tags(self, ends: Array, first_item: int, ports: int) -> None:
        while self._tags and len(ends) and self._tags[0][0] < ends[-1]:
            position, tag = self._tags.popleft()
            item = first_item + int(np.searchsorted(ends, position, side="right"))
            for port in range(ports):
                at = self.nitems_written(port) + item
                self.add_item_tag(port, at, tag.key, tag.value, tag.srcid)

    def _still_reading(self) -> Any:
        """An event that ends when the device has read the items just taken, if it has not yet."""
        return None

    def _holds_last_item(self, idle: float) -> bool:
        """Whether to wait longer, after `idle` seconds with no input but one item."""
        return False

    def _ran_dry(self, idle: float) -> None:
        """The last item has been taken. The stream may have ended; there is no way to ask."""

    def _share(self, available: int) -> int:
        """The most to take in this call."""
        return available

    def _items_for(self, room: int) -> int:
        """The most input items that make no more than `room` output items."""
        return room

    def _take(self, items: Array, tags: Tags) -> None:
        """`items` is valid only during the call. Tags come with their index in it."""
        raise NotImplementedError

    def _collect(self, wait: bool) -> Iterable[Made]:
        """Results that are ready; with `wait`, all that the input so far gives."""
        return ()
