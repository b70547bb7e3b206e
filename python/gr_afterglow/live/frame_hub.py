"""A window's feed of frames that an analyzer made somewhere else."""

from collections.abc import Callable
from concurrent.futures import Future

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import FLOOR_DB, Settings
from gr_afterglow.engine.trigger.trigger import Trigger
from gr_afterglow.results.frames import TRACE_OUTPUTS, Traces
from gr_afterglow.results.glance import Glance, faintest_shown
from gr_afterglow.results.style import density_bytes

from .hub import Feed


class FrameFeed(Feed):
    source = "frames from another analyzer"

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self._unseen: tuple[Settings, Array, Array] | None = None

    def add(self, frames: Array) -> None:
        """Each is the rows max, min, mean, live and hold, and then those of persistence."""
        settings, count = self.settings, len(TRACE_OUTPUTS)
        frames = np.nan_to_num(frames.reshape(len(frames), -1, settings.bins), nan=FLOOR_DB)
        edges = np.arange(len(frames) + 1) * settings.frame_spectra / settings.spectrum_rate
        persistence = frames[:, count:].max(axis=0)
        with self._lock:
            self._add(settings, frames[:, 0].copy(), self._clock, edges[:-1], edges[1:])
            if self._unseen and self._unseen[0] is settings:
                persistence = np.maximum(persistence, self._unseen[2])
            self._unseen = settings, frames[-1, :count].copy(), persistence
        self.processed += len(frames) * settings.frame_spectra * settings.hop

    def glance(self) -> Glance | None:
        with self._lock:
            unseen, self._unseen = self._unseen, None
        if unseen is None:
            return None
        settings, traces, persistence = unseen
        faintest = faintest_shown(settings)
        shown = Traces(settings.frame_spectra, 0, *traces)
        return Glance(settings, shown, density_bytes(persistence, faintest), faintest)

    def change(self, action: Callable[[Trigger], object]) -> Future[None]:
        self.notice = "the settings belong to the analyzer that sends these frames"
        done: Future[None] = Future()
        done.set_result(None)
        return done
