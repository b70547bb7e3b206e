"""A stream block's state machine: large batches, no lost tail, and tags in their place.

It knows GNU Radio only as `Ports`, so it can be tested without a flowgraph.
"""

import bisect
import time
from collections import deque
from collections.abc import Callable
from typing import Any, Protocol

from gr_afterglow.core.samples import Array
from gr_afterglow.opencl.device import device_errors
from gr_afterglow.opencl.handles import Event
from gr_afterglow.opencl.ops.launch import address_of, finished

from ._worker import Made, Message, Tags, Worker

_SHORTEST_NAP, _FIRST_NAP = 1e-4, 1e-3
# Before a longer nap, it is worth waiting for the device, so that results do not lie there.
_LONG_NAP = 0.005
# Seconds in which a source that only waited for room has filled it.
_REFILL = 0.006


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
        self._worker, self._now, self._sleep = worker, now, sleep
        self.position = 0
        """Input items taken so far. GNU Radio's own count restarts at each unlock."""
        self._backlog: deque[Made] = deque()
        self._tags: deque[tuple[int, Any]] = deque()
        """Those not yet placed, by position."""
        self.start(buffer_items)

    def start(self, buffer_items: int, resumes: bool = False) -> None:
        """`buffer_items` is the input buffer that was asked for."""
        self._buffer_items, self._largest_call = buffer_items, 0
        self._was_refilled = False
        self._lent = 0
        """Items taken but not consumed, so that their upload overlaps the next call."""
        self._upload: Event | None = None
        self._last_take: float | None = None
        self._item_time: float | None = None
        """Seconds for each item of the last take. None before the first."""
        if not resumes:
            self._backlog.clear()
            self._tags.clear()

    def set_buffer_items(self, items: int) -> None:
        """The input buffer that was given."""
        self._buffer_items = items

    def work(self, offered: Array, outputs: list[Array], ports: Ports) -> int:
        """One call of the scheduler. Returns how many items it wrote to each output."""
        items = offered[self._lent :]
        self._worker.arrived = self.position + len(items)
        has_made_room = bool(self._upload and finished(self._upload))
        if has_made_room:
            self._consume_lent(ports)
        # The scheduler ends a block whose input is done and empty, with results still in flight.
        # So the last item stays unread until nothing else comes, and then all is delivered.
        is_last = len(items) == 1
        if self._last_take is None:
            self._last_take = self._now()
        idle = self._now() - self._last_take
        nap = self._nap(len(items), idle)

        self._collect(ports, wait=nap > _LONG_NAP or (is_last and not nap))
        done = self._deliver(outputs, 0, ports)
        room = len(outputs[0]) - done if outputs else None
        # The neighbours are woken only once this call returns.
        if (done and (nap or is_last or not room)) or (nap and has_made_room):
            return done
        if nap or (is_last and self._worker.holds_last_item(idle)):
            self._sleep(nap or self._worker.longest_wait)
            return 0

        count = self._count_to_take(len(items), room)
        self._take(items, count, [output[done:] for output in outputs], ports)
        if is_last:
            self._worker.ran_dry(idle)
        # On a slow stream a nap comes next, and a call only to collect would cost more than this.
        self._collect(ports, wait=is_last or (idle > 4 * _LONG_NAP and count + 1 == len(items)))
        self._consume_lent(ports)
        self._lent, self._upload = count, self._worker.still_reading()
        if is_last or self._upload is None or finished(self._upload):
            self._consume_lent(ports)
        now, self._was_refilled = self._now(), idle < _REFILL
        self._item_time, self._last_take = (now - self._last_take) / count, now
        return self._deliver(outputs, done, ports)

    def _nap(self, available: int, idle: float) -> float:
        """How long to wait for a larger batch, or 0. Nothing wakes it: every call costs time."""
        self._largest_call = max(self._largest_call, available)
        self._buffer_items = max(self._buffer_items, available)
        missing, longest = max(2, self._buffer_items // 4) - available, self._worker.longest_wait
        if missing <= 0 or idle >= longest:
            return 0.0
        if self._item_time is None:  # The first tags are judged best from many items.
            return max(_FIRST_NAP, min(idle, longest - idle))
        # Input that is back at once is not paced. Some smaller buffer, before this block or in a
        # branch that rejoins it, holds back the rest, and waiting would bring no more.
        if idle < _REFILL and available >= max(2, self._largest_call // 2):
            return 0.0
        nap = missing * self._item_time
        if nap < _LONG_NAP:  # A fast source fills the buffer at times, and seems slower than it is.
            nap /= 2
        if self._lent or self._was_refilled:  # The source may be waiting for room.
            nap = 0
        elif idle < _REFILL / 2:
            nap = min(nap, _REFILL / 2)
        elif available == 1:  # Nothing has come yet: the source writes in bursts, or has ended.
            nap *= 2
        nap = max(nap, idle / 2, _SHORTEST_NAP)
        return nap if idle + nap < 0.7 * longest else max(longest - idle, _SHORTEST_NAP)

    def _count_to_take(self, available: int, room: int | None) -> int:
        # Half the buffer at most, so that upstream can fill the other half meanwhile.
        share = self._worker.share(available, self._buffer_items)
        count = min(max(available - 1, 1), self._buffer_items // 2, share)
        return count if room is None else max(1, min(count, self._worker.items_for(room)))

    def _take(self, items: Array, count: int, room: list[Array], ports: Ports) -> None:
        if self._item_time is None:
            self._worker.look_ahead(items, ports.tags(self._lent, len(items)), self.position)
        if room:
            self._worker.offer(room)
        tags = self._worker.take(items[:count], ports.tags(self._lent, count), self.position)
        if room:
            self._tags.extend((self.position + index, tag) for index, tag in tags)
        self.position += count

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
                if address_of(values) != address_of(share):
                    share[...] = values[:count].reshape(share.shape)
            while self._tags and count and self._tags[0][0] < made.ends[count - 1]:
                position, tag = self._tags.popleft()
                ports.put_tag(done + bisect.bisect_right(made.ends, position), tag)
            done += count
            if count == len(made.ends):
                self._backlog.popleft()
            else:
                self._backlog[0] = Made([each[count:] for each in made.ports], made.ends[count:])
        return done
