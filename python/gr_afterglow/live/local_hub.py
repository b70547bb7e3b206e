"""What the hubs of engines in this process share: threads for commands and for glances."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from gr_afterglow.core.errors import SettingsError, reported
from gr_afterglow.results.glance import Glance

from .commands import Command, Refit, Tune
from .hub import Hub
from .subscription import Subscription

# A glance holds up the stream, and may take this share of its time.
_GLANCE_SHARE = 0.2
_LONGEST_BETWEEN_GLANCES = 0.5


class LocalHub(Hub):
    def __init__(self, source: str) -> None:
        super().__init__(source)
        self._has_news = True
        # Two threads, so that the picture goes on while kernels for a new size are built.
        self._commander = ThreadPoolExecutor(1, "afterglow-commands")
        self._glancer = ThreadPoolExecutor(1, "afterglow-glance")
        self._glancing, self._next_glance = False, 0.0

    @property
    def settled(self) -> bool:
        """Whether the viewers have taken all that there is."""
        is_due = self._has_news and not self.error
        return not (is_due or self._glancing) and all(s.is_empty for s in self._subscriptions)

    def subscribe(self) -> Subscription:
        subscription = super().subscribe()
        self._has_news = True
        return subscription

    def touch(self) -> None:
        self._has_news = True

    def ask_for_glance(self) -> None:
        is_due = self._has_news and time.monotonic() >= self._next_glance
        if is_due and not (self._glancing or self.error):
            self._glancing, self._has_news = True, False
            self._glancer.submit(self._take_glance, self._glance_taker())

    def _take_glance(self, take: Callable[[], tuple[Glance, float]]) -> None:
        try:
            glance, began = take()
            pause = min((time.monotonic() - began) / _GLANCE_SHARE, _LONGEST_BETWEEN_GLANCES)
            self._next_glance = began + pause
            self._publish_glance(glance)
        except Exception as error:
            cause = reported(error)
            self.error = self.error or cause
        finally:
            self._glancing = False

    def send(self, command: Command) -> Future[str]:
        errand = (
            partial(self._tune, command) if isinstance(command, Tune) else self._errand(command)
        )
        return self._commander.submit(self._attempt, command, errand)

    def _attempt(self, command: Command, errand: Callable[[], None]) -> str:
        refusal = ""
        try:
            errand()
        except Exception as error:
            refusal = reported(error)
        if not isinstance(command, Refit) or (refusal and self._sweep_status() is None):
            self.notice = refusal
        self.is_building, self._has_news = False, True
        return refusal

    def _tune(self, command: Tune) -> None:
        if self.tuner is None:
            raise SettingsError("there is no radio to tune")
        self.remark = "; ".join(self.tuner.tune(dict(command.changes)))

    def _release(self) -> None:
        for threads in (self._commander, self._glancer):
            threads.shutdown(wait=False)

    # What these return holds the engine itself, since the hub may let go of it meanwhile.

    def _glance_taker(self) -> Callable[[], tuple[Glance, float]]:
        """Its result has when the glance's own work began."""
        raise NotImplementedError

    def _errand(self, command: Command) -> Callable[[], None]:
        raise NotImplementedError
