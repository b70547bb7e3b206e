"""gr-afterglow's GNU Radio blocks. The names in `__all__` are the public interface."""

import importlib
from typing import Any

from ._wiring import watch_flowgraphs

# At import, since connections that are made before any of our blocks exists matter too.
watch_flowgraphs()

_HOMES = {
    "analyzer": "_analyzer",
    "detector": "_detector",
    "downconvert": "_downconvert",
    "equalize": "_items",
    "frame_sink": "_frame_sink",
    "histogram": "_histogram",
    "minmax": "_items",
    "pad": "_items",
    "peaks": "_peaks",
    "power_spectrum": "_power_spectrum",
    "qt_sink": "_qt_sink",
    "quantize": "_items",
    "raise_if_failed": "_base",
    "recording_source": "_recording_source",
    "spectrum_log": "_spectrum_log",
    "sweep": "_sweep",
    "trigger": "_trigger",
    "unpack": "_items",
    "web_sink": "_web_sink",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    # Each block loads on first use, so that the data blocks need no Qt.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return list(__all__)
