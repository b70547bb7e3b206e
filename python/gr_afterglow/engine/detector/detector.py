"""`Detector`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from gr_afterglow.core.errors import warn
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import pop_group
from gr_afterglow.core.settings.detector import Detecting, Extracting
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.signatures import takes
from gr_afterglow.core.settings.without_histogram import OF_THE_HISTOGRAM
from gr_afterglow.engine.analyzer import TakesSamples
from gr_afterglow.results.signals import Burst, Signal

from .engine import DetectorEngine, detector_engine
from .watcher import DetectorWatcher


class Detector(TakesSamples[DetectorEngine]):
    """Finds every signal in time and frequency, with no mask. docs/detector.md says how.

    `on_loss` is told, once for each cause, that captures are being lost. By default it warns.
    `configure` also takes `snr_db`, `merge_time`, `merge_hz`, `ignore` and `max_duration`.
    """

    @takes(Settings, Detecting, Extracting, Placement, without=OF_THE_HISTOGRAM)
    def __init__(
        self, samp_rate: float, *, on_loss: Callable[[str], None] = warn, **settings: Any
    ) -> None:
        rules, extracting = pop_group(Detecting, settings), pop_group(Extracting, settings)
        self._watcher = DetectorWatcher(rules, extracting, on_loss)
        self._engine = detector_engine({"samp_rate": samp_rate, **settings}, self._watcher)

    @property
    def floor_db(self) -> Array | None:
        """The mean level of noise in each bin of the present tuning, once that is known."""
        return self._watcher.floor_db

    @property
    def bad_spectra(self) -> int:
        """Those with NaN or Inf, or over +200 dBFS. They count as silence."""
        return self._watcher.bad_spectra

    @property
    def captures(self) -> list[Path]:
        """The metadata file of each burst saved so far."""
        return self._watcher.captures

    @property
    def captures_lost(self) -> int:
        """Bursts not saved, because the disk was slow or full, or the budget spent."""
        return self._watcher.captures_lost

    def signals(self) -> list[Signal]:
        """Those reported since the last call. A long one comes as ongoing, and again at its end."""
        return self._watcher.signals()

    def bursts(self) -> list[Burst]:
        """With `extract`, those cut out since the last call."""
        return self._watcher.bursts()

    def finish(self) -> None:
        """Call at the end of the stream: tests its last spectra, and reports what is still on."""
        self._watcher.finish()
