"""What every object that works on a device shares: a lock, and no results after a failure."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from .device import Device, device_errors
from .errors import DeviceError


class Engine:
    device: Device
    """The OpenCL device in use."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._failure: str | None = None

    @contextmanager
    def _working(self) -> Iterator[None]:
        with self._lock:
            if self._failure:
                raise DeviceError(self._failure)
            try:
                with device_errors(f"{self.device.name} failed"):
                    yield
            except DeviceError as error:
                self._failure = str(error)
                raise
            except (KeyboardInterrupt, MemoryError) as error:
                self._failure = f"work was cut short by {type(error).__name__}; start anew"
                raise
