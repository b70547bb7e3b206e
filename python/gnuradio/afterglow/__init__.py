"""gr-afterglow's GNU Radio blocks. The names in `__all__` are the public interface."""

import importlib
from typing import Any

__all__ = ["analyzer"]


def __getattr__(name: str) -> Any:
    # Each block loads on first use, so that the data blocks need no Qt.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"._{name}", __name__), name)


def __dir__() -> list[str]:
    return list(__all__)
