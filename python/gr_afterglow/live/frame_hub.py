"""The hub of frames that an analyzer made somewhere else."""

import threading
from concurrent.futures import Future

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.display import FLOOR_DB
from gr_afterglow.results.frames import Traces
from gr_afterglow.results.glance import Glance, faintest_shown
from gr_afterglow.results.style import density_bytes

from .commands import Command
from .hub import Hub

SENT_TRACES = ("max", "min", "mean", "live", "hold")
"""A frame comes as these rows, and then those of persistence. Senders rely on it."""


class FrameHub(Hub):
    def __init__(self, settings: Settings) -> None:
        super().__init__("frames from another analyzer")
        self._settings, self._lock = settings, threading.Lock()
        self._unseen: tuple[Settings, Array, Array] | None = None

    @property
    def settings(self) -> Settings:
        return self._settings

    def retune(self, **changes: float) -> None:
        self._settings = self._settings.replace(**changes)

    def add(self, frames: Array) -> None:
        settings, count = self._settings, len(SENT_TRACES)
        frames = np.nan_to_num(frames.reshape(len(frames), -1, settings.bins), nan=FLOOR_DB)
        edges = np.arange(len(frames) + 1) * settings.frame_spectra / settings.spectrum_rate
        self._publish_rows(settings, frames[:, 0].copy(), self._clock, edges[:-1], edges[1:])
        persistence = frames[:, count:].max(axis=0)
        with self._lock:
            if self._unseen and self._unseen[0] is settings:
                persistence = np.maximum(persistence, self._unseen[2])
            self._unseen = settings, frames[-1, :count].copy(), persistence
        self.processed += len(frames) * settings.frame_spectra * settings.hop

    def ask_for_glance(self) -> None:
        with self._lock:
            unseen, self._unseen = self._unseen, None
        if unseen:
            settings, rows, persistence = unseen
            named = {f"{name}_db": row for name, row in zip(SENT_TRACES, rows, strict=True)}
            traces = Traces(spectra=settings.frame_spectra, bad_spectra=0, **named)
            faintest = faintest_shown(settings)
            shades = density_bytes(persistence, faintest)
            self._publish_glance(Glance(settings, traces, shades, faintest))

    def send(self, command: Command) -> Future[str]:
        self.notice = "the settings belong to the analyzer that sends these frames"
        refused: Future[str] = Future()
        refused.set_result(self.notice)
        return refused
