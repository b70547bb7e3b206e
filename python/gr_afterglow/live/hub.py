"""Between a stream and its viewers. The stream's thread only ever leaves results here."""

import threading
from concurrent.futures import Future

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.results.events import Event
from gr_afterglow.results.glance import Glance
from gr_afterglow.results.losses import Losses

from .commands import Command
from .lens import Lens
from .rows import Rows
from .spotter import Spotter
from .status import Status, SweepStatus, TriggerStatus
from .subscription import Subscription
from .sweep_spotter import SweepSpotter
from .tuner import Tuner


class Hub:
    """Subclasses say where the frames come from. Nothing that a viewer calls waits for a device."""

    no_lens = "the samples are with the analyzer that sends these frames"
    """Why there is no closer look, if there is none."""

    def __init__(self, source: str) -> None:
        self.tuner: Tuner | None = None
        self.processed = self.dropped = self.bad_spectra = 0
        self.error = self.remark = self.notice = ""
        self.is_building = self.time_is_by_clock = False
        self._source, self._abandoned = source, False
        self._subscriptions: tuple[Subscription, ...] = ()
        self._subscribing = threading.Lock()
        self._to_true_time, self._clock = 0.0, 0.0
        self._splice: float | None = None

    # For viewers

    def subscribe(self) -> Subscription:
        subscription = Subscription()
        with self._subscribing:
            self._subscriptions += (subscription,)
        return subscription

    def unsubscribe(self, subscription: Subscription) -> None:
        with self._subscribing:
            self._subscriptions = tuple(s for s in self._subscriptions if s is not subscription)
            if self._abandoned and not self._subscriptions:
                self._release()

    @property
    def status(self) -> Status:
        return Status(
            settings=self.settings,
            source=self._source,
            trigger=self._trigger_status(),
            processed=self.processed,
            dropped=self.dropped,
            bad_spectra=self.bad_spectra,
            losses=self._losses(),
            remark=self.remark,
            error=self.error,
            notice=self.notice,
            is_building=self.is_building,
            slowness=self._slowness(),
            time_is_by_clock=self.time_is_by_clock,
            abandoned=self._abandoned,
            radio=self.tuner.status if self.tuner else None,
            sweep=self._sweep_status(),
        )

    def ask_for_glance(self) -> None:
        """If there is something new to see, every subscription gets a glance, now or soon."""
        raise NotImplementedError

    def send(self, command: Command) -> Future[str]:
        """Commands are carried out in order. The result is why it was refused, or ''."""
        raise NotImplementedError

    def open_lens(self) -> Lens | None:
        """For one viewer's closer looks. None where there are no samples to look at."""
        return None

    def open_spotter(self) -> Spotter | SweepSpotter | None:
        """For one viewer's list of signals. None where there are no samples to search."""
        return None

    # For the stream

    @property
    def settings(self) -> Settings:
        raise NotImplementedError

    def splice(self, blank: float = 0.0) -> None:
        """The next rows follow on after `blank` seconds, whatever their time: a seek is no gap."""
        self._splice = max(blank, self._splice or 0.0)

    def touch(self) -> None:
        """Something other than a command has changed what a glance would show."""

    def abandon(self) -> None:
        """The garbage collector may call this on any thread, so it takes no lock."""
        self._abandoned = True

    # For subclasses

    def _trigger_status(self) -> TriggerStatus | None:
        return None

    def _sweep_status(self) -> SweepStatus | None:
        return None

    def _losses(self) -> Losses:
        return Losses()

    def _slowness(self) -> float:
        return 1.0

    def _release(self) -> None:
        """Lets go of the device and the threads."""

    def _publish_rows(
        self, settings: Settings, db: Array, time: float, begins: Array, ends: Array
    ) -> Rows:
        """Rows whose edges are in seconds after `time`."""
        went_back = time - self._to_true_time < self._clock - 2 / settings.samp_rate - 1e-6
        if went_back or self._splice is not None:
            self._to_true_time, self._splice = time - self._clock - (self._splice or 0.0), None
        start = time - self._to_true_time
        to_true_time = np.full(len(db), self._to_true_time)
        rows = Rows(settings.axis, db, start + begins, start + ends, to_true_time)
        self._clock = float(rows.ends[-1])
        for subscription in self._subscriptions:
            subscription.add_rows(rows)
        return rows

    def _publish_events(self, events: list[Event]) -> None:
        timed = [(event, event.time - self._to_true_time) for event in events]
        for subscription in self._subscriptions:
            subscription.add_events(timed)

    def _publish_glance(self, glance: Glance) -> None:
        for subscription in self._subscriptions:
            subscription.add_glance(glance)
