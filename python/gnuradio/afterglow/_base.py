"""What every block shares: it outlives its flowgraph, and no exception reaches GNU Radio.

An exception in `work`, a handler or `start` would hang the flowgraph; one in `stop` would abort.
"""

import inspect
from collections.abc import Callable
from typing import Any

from gnuradio import gr

from gr_afterglow.core import versions
from gr_afterglow.core.errors import AfterglowError, describe
from gr_afterglow.core.samples import Array, SampleType

# Not gr.version(), which is a commit's name in a build from git.
versions.require("GNU Radio", f"{gr.major_version()}.{gr.api_version()}")

WORK_DONE = -1

# GNU Radio holds no reference to a Python block, and crashes if a connected one is collected.
_running: set["Block"] = set()
_without_owner: set["Block"] = set()


def _connecting_top_block() -> Any:
    """The top block whose `connect` is calling us, if it is one. GNU Radio does not say."""
    frame = inspect.currentframe()
    for _ in range(5):
        frame = frame.f_back if frame else None
        if frame and frame.f_globals.get("__name__") == "gnuradio.gr.hier_block2":
            owner = frame.f_locals.get("self")
            if isinstance(owner, gr.top_block):
                return owner
    return None


def logger_of(name: str) -> Any:
    return gr.logger(f"afterglow.{name}")


def signature_of(kind: SampleType) -> Any:
    return (kind.dtype, kind.shape) if kind.shape else kind.dtype


class Block(gr.basic_block):
    error: Exception | None = None
    """What ended the block, if something did."""

    def __init__(self, name: str, inputs: list[Any], outputs: list[Any]) -> None:
        super().__init__(name=f"afterglow_{name}", in_sig=inputs, out_sig=outputs)
        self._log = logger_of(name)
        self.set_tag_propagation_policy(gr.TPP_DONT)

    def to_basic_block(self) -> Any:
        # A top block can own us. A hierarchical block cannot: it may be collected itself.
        owner = _connecting_top_block()
        holder = vars(owner).setdefault("_afterglow_blocks", set()) if owner else _without_owner
        holder.add(self)
        return super().to_basic_block()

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
