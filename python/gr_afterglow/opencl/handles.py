"""pyopencl's objects as types, with the members that this package uses."""

from typing import Any, Protocol

import numpy as np

from gr_afterglow.core.samples import Array


class Queue(Protocol):
    device: Any

    def flush(self) -> None: ...
    def finish(self) -> None: ...


class Buffer(Protocol):
    size: int

    def get_sub_region(self, origin: int, size: int) -> "Buffer": ...


class Event(Protocol):
    """Ends when a command on a queue does."""

    command_execution_status: int
    profile: Any

    def wait(self) -> None: ...


class Program(Protocol):
    binaries: list[bytes]


Argument = Buffer | Array | np.generic
"""Of a kernel. A vector that is passed by value is a small array."""
Arguments = dict[str, Argument]
Defines = dict[str, object]
"""The constants that a program is built with."""
