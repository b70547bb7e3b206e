"""A real-time spectrum analyser on OpenCL.

The names in `__all__` are the public interface. Modules and everything else in them are private.
"""

import importlib
import pkgutil
from typing import Any

__version__ = "0.2.0"
# Lets a source tree find its extension in the build folder.
__path__ = pkgutil.extend_path(__path__, __name__)

# Each name loads on first use, so that reading a file or printing help needs no OpenCL.
_HOMES = {
    "Analyzer": "engine.analyzer",
    "analyze": "offline.shortcut",
    "devices": "opencl.device",
    "AfterglowError": "core.errors",
    "AfterglowWarning": "core.errors",
    "DeviceError": "core.errors",
    "InputError": "core.errors",
    "SettingsError": "core.errors",
    "Frames": "results.frames",
    "Snapshot": "results.snapshot",
    "Settings": "core.settings.analysis",
    "adjacent_channel_ratio": "results.measurements",
    "channel_power": "results.measurements",
    "noise_floor": "results.measurements",
    "occupied_bandwidth": "results.measurements",
    "Detector": "engine.detector.detector",
    "Signal": "results.signals",
    "Burst": "results.signals",
    "Event": "results.events",
    "load_mask": "core.mask_file",
    "save_mask": "core.mask",
    "Trigger": "engine.trigger.trigger",
    "Sweep": "engine.sweep.sweep",
    "open_log": "log.reader",
    "open_recording": "sources.recordings.opening",
    "Pad": "engine.stages.convert",
    "Quantize": "engine.stages.convert",
    "Unpack": "engine.stages.convert",
    "Downconvert": "engine.stages.downconvert",
    "Equalize": "engine.stages.equalize",
    "Histogram": "engine.stages.histogram",
    "MinMax": "engine.stages.minmax",
    "Peaks": "engine.stages.peaks",
    "PowerSpectrum": "engine.stages.power_spectrum",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
