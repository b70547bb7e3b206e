"""Loads pyopencl. Other modules take it from here, so that what must come first does."""

import importlib
from typing import Any

from gr_afterglow.core import versions
from gr_afterglow.core.errors import DeviceError

from . import cache


class _InvokersInMemory(dict[Any, Any]):
    store_if_not_present = dict.setdefault


def _load() -> Any:
    cache.ensure_writable_home()
    try:
        import pyopencl
    except ImportError as missing:
        raise DeviceError(
            f"pyopencl cannot be loaded ({missing}): install python3-pyopencl with apt, "
            "or pyopencl with conda or pip"
        ) from missing
    versions.require("pyopencl", pyopencl.VERSION_TEXT)
    # pyopencl keeps the few lines of Python that call each kernel on disk. Before 2024 it guards
    # them with lock files, and one that a killed process leaves blocks every later run.
    if hasattr(importlib.import_module("pytools.persistent_dict"), "LockManager"):
        vars(importlib.import_module("pyopencl.invoker"))["invoker_cache"] = _InvokersInMemory()
    return pyopencl


cl = _load()
