"""The base of blocks with a stream input. It joins a `Pump` to GNU Radio."""

from typing import Any

import numpy as np
import pmt

from gr_afterglow.core import checks
from gr_afterglow.core.samples import Array

from ._base import Block
from ._messages import to_message
from ._pump import Pump
from ._worker import Message, Tags, Worker

_OUTPUT_BYTES = 2**23
_LARGEST_BUFFER = 2**31


def items_in(size: int, item: Any) -> int:
    """How many items a buffer of about `size` bytes holds."""
    return max(4, size // np.dtype(item).itemsize)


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
        self._block.message_port_pub(pmt.intern(message.port), to_message(message.fields))


class StreamBlock(Block):
    def __init__(
        self, name: str, worker: Worker, item: Any, outputs: list[Any], buffer_items: int
    ) -> None:
        items = checks.whole("buffer_items", buffer_items, 0, items_in(_LARGEST_BUFFER, item))
        super().__init__(name, [item], outputs)
        self._worker, self._buffer_items = worker, max(4, items)
        self._pump = Pump(worker, self._buffer_items)
        self._ask_for_buffer()
        for port, output in enumerate(outputs):
            self.set_min_output_buffer(port, items_in(_OUTPUT_BYTES, output))

    def _ask_for_buffer(self) -> None:
        # The buffer upstream of a decimator holds 2 * (decimation + 1) items. Posing as one while
        # buffers are allocated gets a large one, and costs no tail as an output multiple would.
        self.set_relative_rate(1, self._buffer_items // 2 - 1)

    def start(self) -> bool:
        self.set_relative_rate(1, 1)
        self._pump.start()
        return super().start()

    def stop(self) -> bool:
        self._ask_for_buffer()
        self._guarded(self._stop_worker)
        return super().stop()

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        return [1] * ninputs

    def _work(self, input_items: list[Array], output_items: list[Array]) -> int:
        return self._pump.work(input_items[0], output_items, _Ports(self, len(output_items)))

    def _stop_worker(self) -> None:
        self._worker.let_go()
        if self.error is None:
            for message in self._worker.finish():
                _Ports(self, 0).publish(message)

    def _fail(self, error: Exception) -> None:
        super()._fail(error)
        self._worker.failed(str(self.error))
