"""Fills the driver's cache of kernels from another process.

While a driver compiles, it can hold up every queue in its process, and Python with them, for
seconds. Loading from its cache takes a moment.
"""

from contextlib import suppress
from functools import partial

from gr_afterglow.core.child import ChildFailed, call_in_child
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.engine.watcher import Watcher
from gr_afterglow.engine.window_engine import WindowEngine
from gr_afterglow.opencl.ops.spectrum import built_in

_TIME_LIMIT = 120
_done: set[str] = set()


def prebuild(settings: Settings, placement: Placement, outputs: tuple[str, ...]) -> None:
    """If this fails, the engine builds for itself and reports what is wrong."""
    key = repr((built_in(settings), placement, outputs))
    if key not in _done:
        _done.add(key)
        with suppress(OSError, ChildFailed):
            call_in_child(partial(_build, settings, placement, outputs), _TIME_LIMIT)


def _build(settings: Settings, placement: Placement, outputs: tuple[str, ...]) -> None:
    engine = WindowEngine(settings, placement, outputs, Watcher())
    engine.glance()
    engine.totals()
