"""What every object that works on a device needs: a lock, and no results after a failure."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from gr_afterglow.core.errors import DeviceError
from gr_afterglow.opencl.device import Device, cl, diagnosis_of, refuse_if_forked


class Guard:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.failure: str | None = None
        """Once work has failed half done, the state on the device cannot be trusted."""

    @contextmanager
    def working(self, device: Device) -> Iterator[None]:
        refuse_if_forked()
        with self.lock:
            if self.failure:
                raise DeviceError(self.failure)
            try:
                yield
            except cl.Error as error:
                self.failure = f"{device.name} failed: {diagnosis_of(error)}"
                raise DeviceError(self.failure) from error
            except DeviceError as error:
                self.failure = str(error)
                raise
            except (KeyboardInterrupt, MemoryError) as error:
                self.failure = f"work was cut short by {type(error).__name__}; start anew"
                raise
