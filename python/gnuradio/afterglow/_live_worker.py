"""The worker of a block whose results go to a hub, for viewers."""

import time
from collections.abc import Iterable
from concurrent.futures import Future, wait
from functools import partial
from typing import Any

from gr_afterglow.core.mask import Mask
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import declarations
from gr_afterglow.core.settings.effects import IN_PLACE, Effect
from gr_afterglow.core.settings.trigger import TriggerSettings
from gr_afterglow.live.commands import Command, Configure, SetMask
from gr_afterglow.live.engine_hub import EngineHub
from gr_afterglow.results.events import Event

from ._trigger import TriggerWorker
from ._worker import Message, Tags

# While it may drop, the block looks at its input again at least this often.
_LONGEST_CALL = 0.005
_LEAST_BUDGET = 2**16
# These must fit each other, so they change in the order in which they were asked to.
_OF_THE_KERNELS = {
    name
    for name, declared in declarations(Settings).items()
    if Effect.KERNELS in (declared.change or IN_PLACE)
}


class LiveWorker(TriggerWorker):
    def __init__(
        self,
        name: str,
        wanted: TriggerSettings,
        keywords: dict[str, Any],
        statistic: str,
        drop: bool,
    ) -> None:
        super().__init__(name, wanted, keywords, (statistic,))
        self.hub = EngineHub(self.engine, self.watcher)
        self._may_drop, self._shedding, self._budget = drop, False, _LEAST_BUDGET
        self._sent: list[tuple[Future[str], dict[str, Any]]] = []
        """Setters' changes that wait in the hub's queue for their kernels."""

    def configure(self, changes: dict[str, Any]) -> None:
        if _OF_THE_KERNELS & set(changes):
            wait([outcome for outcome, _ in self._sent])
        super().configure(changes)

    def configure_for_setters(self, changes: dict[str, Any]) -> None:
        """A new size is checked now and built in the background, as are changes that follow it."""
        awaited = self._awaited()
        follows = awaited is not None and _OF_THE_KERNELS & set(changes)
        if follows or {"fft_size", "levels"} & set(changes):
            self.engine.check({**(awaited or {}), **changes})
            self._send(Configure(changes), changes)
        else:
            super().configure(changes)

    def set_mask(self, mask_db: Any) -> None:
        awaited = self._awaited()
        if awaited is None:
            super().set_mask(mask_db)
            return
        bins = self.engine.check(awaited)[0].bins
        self._send(SetMask(None if mask_db is None else Mask.of(mask_db, bins)), {})

    def _awaited(self) -> dict[str, Any] | None:
        """All the changes that are still in the queue, or None if it is empty."""
        self._sent = sent = [each for each in self._sent if not each[0].done()]
        return (
            {name: value for _, changes in sent for name, value in changes.items()}
            if sent
            else None
        )

    def _send(self, command: Command, changes: dict[str, Any]) -> None:
        outcome = self.hub.send(command)
        outcome.add_done_callback(partial(_log_refusal, self.log))
        self._sent.append((outcome, changes))

    def share(self, available: int, buffer_items: int) -> int:
        if not self._may_drop:
            return available
        # It sheds every other call at most, so that however great the overload, something shows.
        self._shedding = not self._shedding and available > buffer_items // 4
        return available if self._shedding else max(self._budget, 4 * self.engine.settings.length)

    def take(self, items: Array, tags: Tags, position: int) -> None:
        began = time.monotonic()
        super().take(items, tags, position)
        if self._may_drop and not self._shedding and len(items) >= self._budget:
            was_quick = time.monotonic() - began < _LONGEST_CALL
            self._budget = max(_LEAST_BUDGET, round(self._budget * (1.25 if was_quick else 0.8)))

    def failed(self, cause: str) -> None:
        self.hub.error = cause

    def finish(self) -> Iterable[Message]:
        self.engine.end_frame()
        return super().finish()

    def _feed(self, samples: Array) -> None:
        if not self._shedding:
            super()._feed(samples)
            self.hub.processed += len(samples)
        elif len(samples):
            self.engine.skip(len(samples))
            self.hub.dropped += len(samples)

    def _events(self, wait: bool) -> list[Event]:
        return self.hub.gather(wait)


def _log_refusal(log: Any, outcome: Future[str]) -> None:
    if outcome.result():
        log.error(f"refused: {outcome.result()}")
