"""Fills the driver's cache of kernels from another process.

While a driver compiles, it can hold up every queue in its process, and Python with them, for
seconds. Loading from its cache takes a moment.
"""

import contextlib
import pickle
import subprocess
import sys

from gr_afterglow.core.child import run_module
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.engine.trigger.trigger import Trigger
from gr_afterglow.opencl.ops.spectrum import built_in

_TIME_LIMIT = 120
_done: set[str] = set()


def prebuild(engine: Trigger, settings: Settings) -> None:
    """If this fails, the engine builds for itself and reports what is wrong."""
    choices = {"device": engine.device.index, "qs": engine._qs, "shape": engine._shape}
    key = repr((built_in(settings), choices))
    if built_in(settings) != built_in(engine.settings) and key not in _done:
        _done.add(key)
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            run_module(__name__, {**settings.as_keywords(), **choices}, _TIME_LIMIT)


if __name__ == "__main__":
    Trigger(**pickle.load(sys.stdin.buffer))._glance()
