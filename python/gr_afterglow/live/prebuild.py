"""Fills the driver's cache of kernels from another process.

While a driver compiles, it can hold up every queue in its process, and Python with them, for
seconds. Loading from its cache takes a moment.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from gr_afterglow.core.child import ChildFailed, call_in_child
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.detector import Detecting, Extracting
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.engine.detector.engine import DetectorEngine
from gr_afterglow.engine.detector.watcher import DetectorWatcher
from gr_afterglow.engine.watcher import Watcher
from gr_afterglow.engine.window_engine import WindowEngine
from gr_afterglow.opencl.ops.spectrum import built_in

_TIME_LIMIT = 120
_done: set[str] = set()


def prebuild(settings: Settings, placement: Placement, outputs: tuple[str, ...]) -> None:
    _once(partial(_build, settings, placement, outputs), built_in(settings), placement, outputs)


def prebuild_detector(settings: Settings, placement: Placement) -> None:
    _once(partial(_build_detector, settings, placement), built_in(settings), placement)


def _once(build: Callable[[], None], *subject: object) -> None:
    """If this fails, the engine builds for itself and reports what is wrong."""
    if (key := repr(subject)) not in _done:
        _done.add(key)
        with suppress(OSError, ChildFailed):
            call_in_child(build, _TIME_LIMIT)


def _build_detector(settings: Settings, placement: Placement) -> None:
    DetectorEngine(settings, placement, DetectorWatcher(Detecting(), Extracting()))


def _build(settings: Settings, placement: Placement, outputs: tuple[str, ...]) -> None:
    engine = WindowEngine(settings, placement, outputs, Watcher())
    engine.glance()
    engine.totals()
