"""What every block shares: it outlives its flowgraph, and no exception reaches GNU Radio.

An exception in `work`, a handler or `start` would hang the flowgraph; one in `stop` would abort.
"""

from collections.abc import Callable
from typing import Any

from gnuradio import gr

from gr_afterglow.core import versions
from gr_afterglow.core.errors import AfterglowError, describe
from gr_afterglow.core.samples import Array, SampleType

from ._buffers import items_for, items_in, note_allocation, restore_limit, users_limit
from ._pace import Paced, pace_at
from ._wiring import Port, Streams, Wired, members

# Not gr.version(), which is a commit's name in a build from git.
versions.require("GNU Radio", f"{gr.major_version()}.{gr.api_version()}")

WORK_DONE = -1
_OUTPUT_BYTES = 2**23

# GNU Radio holds no reference to a Python block, and crashes if a connected one is collected.
_running: set["Block"] = set()
_without_owner: set["Block"] = set()


def logger_of(name: str) -> Any:
    return gr.logger(f"afterglow.{name}")


def signature_of(kind: SampleType) -> Any:
    return (kind.dtype, kind.shape) if kind.shape else kind.dtype


def raise_if_failed(*flowgraphs: Any) -> None:
    """Raises the error that ended an afterglow block, if one did. Call it after `run` or `wait`.

    It takes top blocks, hierarchical blocks and single blocks.
    """
    for block in (block for each in flowgraphs for block in members(each)):
        if isinstance(block, Block) and block.error is not None:
            raise block.error


class Block(gr.basic_block, Wired, Paced):
    error: Exception | None = None
    """What ended the block, if something did."""

    def __init__(
        self, name: str, inputs: list[Any], outputs: list[Any], most_outputs: int = 0
    ) -> None:
        """`most_outputs` is the size of output buffer that is fastest, if not the usual one."""
        super().__init__(name=f"afterglow_{name}", in_sig=inputs, out_sig=outputs)
        self._log = logger_of(name)
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self._has_owner = False
        self._output_items, self._most_outputs = outputs, most_outputs
        self._output_limits: list[int | None] = [None] * len(outputs)
        self._least_outputs = [-1] * len(outputs)

    def to_basic_block(self) -> Any:
        if not self._has_owner:
            _without_owner.add(self)
        return super().to_basic_block()

    def on_adopted(self) -> None:
        self._has_owner = True
        _without_owner.discard(self)

    def before_start(self, streams: Streams, resumes: bool) -> None:
        self._flowgraphs_pace = pace = pace_at(self, streams)
        for port, item in enumerate(self._output_items):
            limit = self._output_limits[port] = users_limit(Port(self, port))
            restore_limit(Port(self, port), limit)
            if self.min_output_buffer(port) == self._least_outputs[port]:  # Or the user's stands.
                most = self._most_outputs or items_in(_OUTPUT_BYTES, item)
                self._least_outputs[port] = items_for(pace, most, item, self.pace()[1])
                self.set_min_output_buffer(port, self._least_outputs[port])

    def after_start(self) -> None:
        for port, limit in enumerate(self._output_limits):
            note_allocation(Port(self, port), limit)

    @property
    def _is_running(self) -> bool:
        return self in _running

    def start(self) -> bool:
        _running.add(self)
        return True

    def stop(self) -> bool:
        _running.discard(self)
        return True

    def general_work(self, input_items: list[Array], output_items: list[Array]) -> int:
        if self.error is None:
            try:
                return self._work(input_items, output_items)
            except Exception as error:
                self._fail(error)
        return WORK_DONE

    def _guarded(self, action: Callable[[], object]) -> None:
        try:
            action()
        except Exception as error:
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        if self.error is None:
            self.error = error
            self._log.error(f"stopped: {describe(error)}")

    def _attempt(self, change: Callable[[], object]) -> bool:
        """Runs a setter. It logs and does not raise: in a Qt slot that would end the program."""
        try:
            change()
        except AfterglowError as error:
            self._log.error(f"refused: {error}")
            return False
        return True

    def _work(self, input_items: list[Array], output_items: list[Array]) -> int:
        raise NotImplementedError
