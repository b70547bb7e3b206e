"""A stream block's state machine: large batches, no lost tail, and tags in their place.

It knows GNU Radio only as `Ports`, so it can be tested without a flowgraph.
"""

import bisect
import time
from collections import deque
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.opencl.device import device_errors
from gr_afterglow.opencl.handles import Event
from gr_afterglow.opencl.ops.launch import finished

from ._worker import Made, Message, Tags, Worker

LONGEST_WAIT = 0.02
_NAP = 0.001


class Ports(Protocol):
    def tags(self, first: int, count: int) -> Tags:
        """Those of `count` input items, after the first `first` that are not consumed."""

    def consume(self, count: int) -> None: ...

    def put_tag(self, item: int, tag: Any) -> None:
        """On every output, counted from the first item of this call."""

    def publish(self, message: Message) -> None: ...


class Pump:
    def __init__(
        self,
        worker: Worker,
        buffer_items: int,
        now: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._worker, self._buffer_items = worker, buffer_items
        self._now, self._sleep = now, sleep
        self._position = 0
        """Input items taken so far. GNU Radio's own count restarts at each unlock."""
        self._backlog: deque[Made] = deque()
        self._tags: deque[tuple[int, Any]] = deque()
        """Those not yet placed, by position."""
        self._last_take = -np.inf
        self.start()

    def start(self) -> None:
        self._largest_call = 0
        self._lent = 0
        """Items taken but not consumed, so that their upload overlaps the next call."""
        self._upload: Event | None = None

    def work(self, offered: Array, outputs: list[Array], ports: Ports) -> int:
        """One call of the scheduler. Returns how many items it wrote to each output."""
        items = offered[self._lent :]
        if self._upload and finished(self._upload):
            self._consume_lent(ports)
        # The scheduler ends a block whose input is done and empty, with results still in flight.
        # So the last item stays unread until nothing else comes, and then all is delivered.
        is_last = len(items) == 1
        idle = self._now() - self._last_take
        waits = self._is_too_little(len(items)) and idle < LONGEST_WAIT

        self._collect(ports, wait=is_last and not waits)
        done = self._deliver(outputs, 0, ports)
        room = len(outputs[0]) - done if outputs else None
        if done and (waits or is_last or not room):
            return done
        if waits or (is_last and self._worker.holds_last_item(idle)):
            self._sleep(_NAP / 8 if self._lent else _NAP)
            return 0

        count = self._count_to_take(len(items), room)
        tags = ports.tags(self._lent, count)
        if outputs:
            self._tags.extend((self._position + index, tag) for index, tag in tags)
        self._worker.take(items[:count], tags, self._position)
        self._position += count
        if is_last:
            self._worker.ran_dry(idle)
        self._collect(ports, wait=is_last)
        self._consume_lent(ports)
        self._lent, self._upload = count, self._worker.still_reading()
        if is_last or self._upload is None:
            self._consume_lent(ports)
        self._last_take = self._now()
        return self._deliver(outputs, done, ports)

    def _is_too_little(self, available: int) -> bool:
        """Judged by the largest call so far: a block may have been given a small buffer."""
        self._largest_call = max(self._largest_call, available)
        return available < max(2, min(self._largest_call // 2, self._buffer_items // 4))

    def _count_to_take(self, available: int, room: int | None) -> int:
        # Half the buffer at most, so that upstream can fill the other half meanwhile.
        share = self._worker.share(available, self._buffer_items)
        count = min(max(available - 1, 1), self._buffer_items // 2, share)
        return count if room is None else max(1, min(count, self._worker.items_for(room)))

    def _collect(self, ports: Ports, wait: bool) -> None:
        for result in self._worker.collect(wait):
            if isinstance(result, Message):
                ports.publish(result)
                continue
            self._backlog.append(result)
            for tag in result.tags:
                bisect.insort(self._tags, tag, key=lambda pair: pair[0])

    def _consume_lent(self, ports: Ports) -> None:
        count, upload, self._lent, self._upload = self._lent, self._upload, 0, None
        if upload:
            with device_errors("an upload failed"):
                upload.wait()
        if count:
            ports.consume(count)

    def _deliver(self, outputs: list[Array], done: int, ports: Ports) -> int:
        """Adds to the `done` items already written in this call, and returns the new count."""
        while self._backlog and done < len(outputs[0]):
            made = self._backlog[0]
            count = min(len(made.ends), len(outputs[0]) - done)
            for target, values in zip(outputs, made.ports, strict=True):
                share = target[done : done + count]
                share[...] = values[:count].reshape(share.shape)
            while self._tags and count and self._tags[0][0] < made.ends[count - 1]:
                position, tag = self._tags.popleft()
                ports.put_tag(done + int(np.searchsorted(made.ends, position, side="right")), tag)
            done += count
            if count == len(made.ends):
                self._backlog.popleft()
            else:
                self._backlog[0] = Made([each[count:] for each in made.ports], made.ends[count:])
        return done
