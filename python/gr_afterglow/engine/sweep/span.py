"""What is done with sweeps, whether they are made here or were measured elsewhere."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Generic, TypeVar

import numpy as np

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.mask import Mask
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.comparing import warn_if_uncalibrated
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.sweep import IN_MID_SWEEP, PanoramaSettings, SweepWatching
from gr_afterglow.engine.guard import Guard
from gr_afterglow.opencl.device import Device, on_best_device
from gr_afterglow.results.events import Event
from gr_afterglow.results.glance import Glance
from gr_afterglow.results.losses import Losses
from gr_afterglow.results.passes import Pass
from gr_afterglow.results.signals import Signal
from gr_afterglow.results.snapshot import Snapshot

from .masking import MaskWatch
from .panorama import Panorama
from .tracking import Tracker

Listener = Callable[[Pass | None, list[Event], list[Signal]], None]
"""Is called under the engine's lock: for each sweep, and with None at the end."""

_S = TypeVar("_S", bound=PanoramaSettings)


class SpanEngine(Generic[_S]):
    """Every method may be called from any thread."""

    panorama: Panorama

    def __init__(self, settings: _S, placement: Placement, watching: SweepWatching) -> None:
        self.settings, self.placement, self.guard = settings, placement, Guard()
        self.mask = MaskWatch(watching, settings.bins)
        self._tracker = Tracker(watching.detecting) if watching.detect else None
        self.listeners: list[Listener] = []
        self.check: Callable[[_S], None] = lambda settings: None
        """Raises if a listener could not follow a change to these."""
        self.sweeps = self.position = self._sweeps_at_reset = 0
        self.losses = self._losses_at_reset = Losses()
        on_best_device(placement.device, self._start_on)
        warn_if_uncalibrated(settings)

    def _start_on(self, device: Device) -> None:
        raise NotImplementedError

    @property
    def device(self) -> Device:
        return self.panorama.device

    @property
    def revisit_time(self) -> float:
        raise NotImplementedError

    @property
    def sweeps_since_reset(self) -> int:
        return self.sweeps - self._sweeps_at_reset

    @property
    def open_signals(self) -> list[Signal]:
        return self._tracker.open if self._tracker else []

    def working(self) -> AbstractContextManager[None]:
        return self.guard.working(self.device)

    def flush(self) -> None:
        """Brings the statistics up to date."""

    def _hand_on(self, whole: Pass) -> None:
        if not np.isnan(whole.max_db).all():
            signals = self._tracker.add(whole) if self._tracker else []
            self._tell(whole, self.mask.events(whole), signals)

    def _tell(self, whole: Pass | None, events: list[Event], signals: list[Signal]) -> None:
        for listener in self.listeners:
            listener(whole, events, signals)

    def finish(self) -> None:
        """Reports the signals that are still on."""
        with self.working():
            self._tell(None, [], self._tracker.finish() if self._tracker else [])

    def set_mask(self, mask_db: Any) -> None:
        with self.working():
            self.mask.set_mask(None if mask_db is None else Mask.of(mask_db, self.settings.bins))

    def reset(self) -> None:
        with self.working():
            self.flush()
            self.panorama.reset()
            self._losses_at_reset, self._sweeps_at_reset = self.losses, self.sweeps

    def snapshot(self) -> Snapshot:
        with self.working():
            self.flush()
            return self.panorama.snapshot(self.losses - self._losses_at_reset)

    def glance(self) -> Glance:
        with self.working():
            self.flush()
            drawn = self.panorama.glancer()
        return drawn()  # Without the lock, since a wide span takes a while.

    def configure(self, **changes: Any) -> None:
        raise NotImplementedError


class TableEngine(SpanEngine[PanoramaSettings]):
    """Of sweeps that were measured elsewhere. Each level is a mean of `averages` spectra."""

    def __init__(
        self,
        settings: PanoramaSettings,
        placement: Placement,
        watching: SweepWatching,
        averages: float,
    ) -> None:
        super().__init__(settings, placement, watching)
        self.averages, self._revisit = averages, 1.0

    def _start_on(self, device: Device) -> None:
        self.panorama = Panorama(device, self.settings)

    @property
    def revisit_time(self) -> float:
        return self._revisit

    def add(self, db: Array, begin: float, end: float) -> None:
        """An event's or a signal's `offset` is then the number of its sweep."""
        with self.working():
            one_part = np.zeros(1, int), np.array([begin]), np.array([self.sweeps])
            whole = Pass(self.settings, db, db, begin, end, *one_part, end - begin, self.averages)
            self.panorama.add_pass(whole)
            self.sweeps += 1
            self._revisit += (end - begin - self._revisit) / self.sweeps
            self._hand_on(whole)

    def configure(self, **changes: Any) -> None:
        settings = self.settings.replace(**changes)
        if fixed := sorted(settings.differences(self.settings) - IN_MID_SWEEP):
            raise SettingsError(f"{fixed[0]} cannot change: these sweeps were measured elsewhere")
        with self.working():
            self.settings = settings
            self.panorama.adopt(settings)
