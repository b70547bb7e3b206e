"""What every object that works on a device shares: a lock, and no results after a failure."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numpy.typing import ArrayLike

from gr_afterglow.core import checks
from gr_afterglow.core.errors import DeviceError, SettingsError
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.timeline import Timeline
from gr_afterglow.opencl.device import Device, device_errors, refuse_if_forked
from gr_afterglow.opencl.ops.inlet import make_inlet
from gr_afterglow.opencl.ops.stream import SampleStream


class Engine:
    device: Device
    """The OpenCL device in use."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._failure: str | None = None

    @contextmanager
    def _working(self) -> Iterator[None]:
        refuse_if_forked()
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


class SampleEngine(Engine):
    """An engine that cuts a stream of samples into spectra."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self.timeline = Timeline(settings.samp_rate)

    def _start_on(self, device: Device) -> None:
        self.device = device
        self._inlet = make_inlet(device)
        self._stream = SampleStream(self._settings, self._inlet)

    @property
    def settings(self) -> Settings:
        return self._settings

    @property
    def samples(self) -> int:
        """How many samples have been fed since construction."""
        with self._lock:
            return self._stream.position + self._stream.held

    def feed(self, samples: ArrayLike) -> None:
        """Takes any number of samples. Integer types come as an (n, 2) array.

        The array is not changed, and may be reused as soon as this returns.
        """
        accepted = self._settings.sample_type.accept(samples)
        with self._working():
            if not self._stream.gather(accepted):
                self._process(accepted)

    def mark_gap(self) -> None:
        """Says that what comes next does not continue the signal: no spectrum spans the two."""
        with self._working():
            self._process()
            self._stream.forget()

    def skip(self, count: int) -> None:
        """Says that this many samples are missing here. They count in offsets and times."""
        count = checks.whole("count", count, 0, 2**62)
        with self._working():
            self._clock_jumped()
            self._stream.position += count

    def set_time(self, seconds: float) -> None:
        """Gives the time of the next sample, since the epoch. If the clock jumps, that is a gap."""
        seconds = checks.number("time", seconds, -1e11, 1e11)
        with self._working():
            if self.timeline.is_jump(self.samples, seconds):
                self._clock_jumped()
            self.timeline.set_time(self.samples, seconds)

    def _clock_jumped(self) -> None:
        self.mark_gap()

    def _adopt(self, settings: Settings) -> None:
        self._settings = settings
        self.timeline.set_rate(self.samples, settings.samp_rate)

    def input_buffer(self, count: int) -> Array:
        """Room for `count` samples, in the memory that this device is fastest to feed from.

        It lives as long as this object, so ask once and refill it.
        """
        kind = self._settings.sample_type
        with self._working():
            return kind.view(self._inlet.host_bytes(max(count, 1) * kind.size))[:count]

    def configure(self, **changes: Any) -> None:
        """Changes settings in mid-stream. If one is refused, all stay as they were."""
        raise NotImplementedError

    def _changed(self, changes: dict[str, Any]) -> Settings:
        settings = self._settings.replace(**changes)
        if settings.input_type != self._settings.input_type:
            raise SettingsError("input_type cannot change after construction")
        return settings

    def _process(self, samples: Array | None = None) -> None:
        """Launches the spectra that the held samples and these complete."""
        raise NotImplementedError


def pin_input(engine: SampleEngine, memory: Array | None) -> bool:
    """Offers memory that samples will be fed from; None withdraws it, before it is freed."""
    with engine._lock, device_errors(f"{engine.device.name} failed"):
        engine._inlet.unpin()
        return memory is not None and engine._inlet.pin(memory)


def pinned_upload(engine: SampleEngine) -> Any:
    """The event of the last upload from offered memory, which `feed` does not wait for, or None."""
    with engine._lock:
        event, engine._inlet.offered_upload = engine._inlet.offered_upload, None
        return event
