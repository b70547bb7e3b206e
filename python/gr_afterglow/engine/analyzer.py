"""`Analyzer`, and what the public classes that take samples share.

These classes only pass calls on to an engine, whose other methods so stay out of the public
interface.
"""

from collections.abc import Iterable
from typing import Any, Generic, TypeVar

from numpy.typing import ArrayLike

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import pop_group
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.signatures import takes
from gr_afterglow.core.timeline import Timeline
from gr_afterglow.opencl.device import Device
from gr_afterglow.results.frames import Frames
from gr_afterglow.results.snapshot import Snapshot

from .analyzer_engine import AnalyzerEngine
from .stream_engine import StreamEngine
from .watcher import Watcher

_E = TypeVar("_E", bound=StreamEngine[Settings, Any])


def analyzer_engine(
    keywords: dict[str, Any], outputs: Iterable[str] = (), watcher: Watcher | None = None
) -> AnalyzerEngine[Settings]:
    """From the keywords that `Analyzer` takes."""
    placement = pop_group(Placement, keywords)
    return AnalyzerEngine(Settings.from_keywords(**keywords), placement, outputs, watcher)


class TakesSamples(Generic[_E]):
    _engine: _E

    def __repr__(self) -> str:
        return f"<{type(self).__name__} on {self.device.name}: {self.settings!r}>"

    @property
    def device(self) -> Device:
        """The OpenCL device in use."""
        return self._engine.device

    @property
    def settings(self) -> Settings:
        return self._engine.settings

    @property
    def timeline(self) -> Timeline:
        return self._engine.timeline

    @property
    def samples(self) -> int:
        """How many samples have been fed since construction."""
        return self._engine.samples

    def feed(self, samples: ArrayLike) -> None:
        """Takes any number of samples. Integer types come as an (n, 2) array.

        The array is not changed, and may be reused as soon as this returns.
        """
        self._engine.feed(samples)

    def mark_gap(self) -> None:
        """Says that what comes next does not continue the signal: no spectrum spans the two."""
        self._engine.mark_gap()

    def skip(self, count: int) -> None:
        """Says that this many samples are missing here. They count in offsets and times."""
        self._engine.skip(count)

    def set_time(self, seconds: float) -> None:
        """Gives the time of the next sample, since the epoch.

        If the clock jumps, that is a gap. Jitter, rounding and drift are not.
        """
        self._engine.set_time(seconds)

    def input_buffer(self, count: int) -> Array:
        """Room for `count` samples, in the memory that this device is fastest to feed from.

        It lives as long as this object, so ask once and refill it.
        """
        return self._engine.input_buffer(count)

    def configure(self, **changes: Any) -> None:
        """Changes settings in mid-stream. If one is refused, all stay as they were.

        docs/settings.md says what each change does. Kernels for a new size are built while other
        threads go on feeding.
        """
        self._engine.configure(**changes)


class Analyzer(TakesSamples[AnalyzerEngine[Settings]]):
    """Puts every sample through an FFT into a persistence histogram, on an OpenCL device.

    `outputs` is what `frames()` returns for each frame, from max, min, mean, live, hold, density,
    persistence and kurtosis. With none, only `snapshot()` reads from the device.

    Every method may be called from any thread.
    """

    @takes(Settings, Placement)
    def __init__(self, samp_rate: float, *, outputs: Iterable[str] = (), **settings: Any) -> None:
        self._engine = analyzer_engine({"samp_rate": samp_rate, **settings}, outputs)

    @property
    def shape(self) -> str:
        """The shape of the kernels in use: "gpu" or "cpu"."""
        return "gpu" if self._engine.pipeline.plan.lanes == 1 else "cpu"

    @property
    def qs(self) -> int:
        """The histogram's work-group is qs x qs. 0 means that it has the CPU's shape."""
        tile = self._engine.pipeline.plan.tile
        return tile.qs if tile else 0

    def frames(self, wait: bool = True) -> list[Frames[Settings]]:
        """The frames completed since the last call, in batches, oldest first.

        With `wait=False`, those still on the device are left for a later call.
        """
        return self._engine.frames(wait)

    def snapshot(self) -> Snapshot:
        """Statistics of everything since the last reset, the unfinished frame included."""
        return self._engine.snapshot()

    def end_frame(self) -> None:
        """Ends the unfinished frame now, short as it is."""
        self._engine.end_frame()

    def reset(self) -> None:
        """Forgets all statistics, and the samples that are not yet in a whole frame.

        A `Trigger` keeps those samples, so that its watch goes on unbroken.
        """
        self._engine.reset()
