"""The base of blocks with a stream input. It joins a `Pump` to GNU Radio."""

import weakref
from typing import Any

import pmt

from gr_afterglow.core import checks
from gr_afterglow.core.samples import Array

from ._base import Block
from ._buffers import items_for, items_in, note_allocation, restore_limit, users_limit
from ._messages import to_message
from ._pace import Pace
from ._pump import Pump
from ._ring import ring_items
from ._route import mistyped
from ._wiring import Port, Streams
from ._worker import Message, Tags, Worker

_LARGEST_BUFFER = 2**31


class _Ports:
    def __init__(self, block: Block, outputs: int) -> None:
        self._block, self._outputs = block, outputs

    def tags(self, first: int, count: int) -> Tags:
        begin = self._block.nitems_read(0) + first
        found = self._block.get_tags_in_range(0, begin, begin + count)
        return sorted(((tag.offset - begin, tag) for tag in found), key=lambda pair: pair[0])

    def consume(self, count: int) -> None:
        self._block.consume(0, count)

    def put_tag(self, item: int, tag: Any) -> None:
        for port in range(self._outputs):
            at = self._block.nitems_written(port) + item
            self._block.add_item_tag(port, at, tag.key, tag.value, tag.srcid)

    def publish(self, message: Message) -> None:
        self._block.message_port_pub(
            pmt.intern(message.port), to_message(message.fields, message.samples)
        )


class StreamBlock(Block):
    """`most_items` is the input buffer that is fastest. `buffer_items` is the user's, or 0."""

    _takes: str | None = None
    """The type of its samples, if it takes IQ."""

    def __init__(
        self,
        name: str,
        worker: Worker,
        item: Any,
        outputs: list[Any],
        most_items: int,
        buffer_items: int = 0,
        most_outputs: int = 0,
    ) -> None:
        largest = items_in(_LARGEST_BUFFER, item)
        self._given_items = checks.whole("buffer_items", buffer_items, 0, largest)
        super().__init__(name, [item], outputs, most_outputs)
        self._worker, self._item, self._most_items = worker, item, most_items
        self._writer: tuple[weakref.ref[Any], Any] | None = None
        """The block and the port before this one. A radio must not stay open for our sake."""
        self._writers_limit: int | None = None
        self._resumes, self._first_position = False, 0
        self._choose_buffer(Pace(worker.pace()[0], is_free=False), [])
        self._pump = Pump(worker, self._buffer_items)

    def pace(self) -> tuple[float | None, float]:
        return self._worker.pace()

    def before_start(self, streams: Streams, resumes: bool) -> None:
        super().before_start(streams, resumes)
        if self._takes and (text := mistyped(self, streams, self._takes)):
            self._warn(text)
        path = streams.paths.get(Port(self, 0), [])
        limits = [users_limit(output) for output in path]
        is_plain = path and hasattr(path[-1].block, "detail")
        self._writer = (weakref.ref(path[-1].block), path[-1].number) if is_plain else None
        self._writers_limit, self._resumes = limits[-1] if path else None, resumes
        if output := self._output_before():
            restore_limit(output, self._writers_limit)
        self._choose_buffer(self._flowgraphs_pace, [limit for limit in limits if limit])

    def _warn(self, text: str) -> None:
        self._log.warn(text)

    def after_start(self) -> None:
        super().after_start()
        if output := self._output_before():
            note_allocation(output, self._writers_limit)

    def _output_before(self) -> Port | None:
        """None where it is not known, or is hidden in a hierarchical block of C++."""
        block = self._writer and self._writer[0]()
        return Port(block, self._writer[1]) if self._writer and block is not None else None

    def _choose_buffer(self, pace: Pace, limits: list[int]) -> None:
        items = min([items_for(pace, self._most_items, self._item), *limits])
        self._buffer_items = max(4, self._given_items or items)
        if not self._is_running:
            self._ask_for_buffer()

    def _ask_for_buffer(self) -> None:
        # The buffer upstream of a decimator holds 2 * (decimation + 1) items. Posing as one while
        # buffers are allocated gets a large one, and costs no tail as an output multiple would.
        self.set_relative_rate(1, self._buffer_items // 2 - 1)

    def _arrived(self) -> int:
        """How many items have been written to the input buffer since construction."""
        output = self._output_before()
        if not (output and self._is_running):
            return self._worker.arrived
        return self._first_position + int(output.block.nitems_written(output.number))

    def start(self) -> bool:
        self.set_relative_rate(1, 1)
        self._first_position = self._worker.arrived = self._pump.position
        self._pump.start(self._buffer_items, self._resumes)
        self._has_measured = False
        if self.error is None:
            self._guarded(lambda: self._worker.start(self._resumes))
        self._resumes = False
        return super().start()

    def stop(self) -> bool:
        self._guarded(self._stop_worker)
        super().stop()
        self._ask_for_buffer()
        return True

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        return [1] * ninputs

    def _work(self, input_items: list[Array], output_items: list[Array]) -> int:
        if not self._has_measured:
            self._has_measured = True
            if items := ring_items(input_items[0]):
                self._pump.set_buffer_items(items)
        return self._pump.work(input_items[0], output_items, _Ports(self, len(output_items)))

    def _stop_worker(self) -> None:
        self._worker.let_go()
        if self.error is None:
            for message in self._worker.finish():
                _Ports(self, 0).publish(message)

    def _fail(self, error: Exception) -> None:
        super()._fail(error)
        self._worker.failed(self.error or error)
