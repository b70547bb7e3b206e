"""A real-time spectrum analyser on OpenCL.

The names in `__all__` are the public interface. Modules and everything else in them are private.
"""

import importlib
import pkgutil
from typing import Any

__version__ = "0.1.0"
# Lets a source tree find its extension in the build folder.
__path__ = pkgutil.extend_path(__path__, __name__)

# Each name loads on first use, so that reading a file or printing help needs no OpenCL.
_HOMES = {
    "Analyzer": "analyzer",
    "devices": "device",
    "AfterglowError": "errors",
    "AfterglowWarning": "errors",
    "DeviceError": "errors",
    "InputError": "errors",
    "SettingsError": "errors",
    "Frames": "results",
    "Snapshot": "snapshot",
    "Settings": "settings",
    "adjacent_channel_ratio": "measurements",
    "channel_power": "measurements",
    "noise_floor": "measurements",
    "occupied_bandwidth": "measurements",
    "Event": "triggers.events",
    "load_mask": "triggers.mask",
    "save_mask": "triggers.mask",
    "Trigger": "triggers.trigger",
    "open_recording": "recordings.opening",
    "Pad": "stages.convert",
    "Quantize": "stages.convert",
    "Unpack": "stages.convert",
    "Equalize": "stages.equalize",
    "Histogram": "stages.histogram",
    "MinMax": "stages.minmax",
    "Peaks": "stages.peaks",
    "PowerSpectrum": "stages.power_spectrum",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
