"""The worker of a block whose results go to a hub, for viewers."""

import time
from collections.abc import Iterable
from concurrent.futures import Future, wait
from functools import partial
from typing import Any

from gr_afterglow.core.errors import SettingsConflict
from gr_afterglow.core.mask import Mask
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import declarations
from gr_afterglow.core.settings.effects import IN_PLACE, Effect
from gr_afterglow.core.settings.trigger import TriggerSettings
from gr_afterglow.live.commands import Command, Configure, SetMask
from gr_afterglow.live.engine_hub import EngineHub
from gr_afterglow.opencl.ops.spectrum import built_in
from gr_afterglow.results.events import Event

from ._trigger import TriggerWorker
from ._worker import Message, Tags

# While it may drop, the block looks at its input again at least this often.
_LONGEST_CALL = 0.005
_LEAST_BUDGET = 2**16
_SIZES = {"fft_size", "levels"}
# These must fit each other, so one may have to wait for another.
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
        self._sent: list[tuple[Future[str], Command]] = []
        """What setters have put in the hub's queue."""

    def configure(self, changes: dict[str, Any]) -> None:
        if _OF_THE_KERNELS & set(changes) or changes.get("box") is not None:
            self._wait_for_the_queue()
        super().configure(changes)

    def configure_for_setters(self, changes: dict[str, Any]) -> None:
        """A new size is checked now and built in the background. What depends on it follows it."""
        if not _OF_THE_KERNELS & set(changes):
            self.configure(changes)
            return
        awaited = self._awaited()
        self.engine.check(awaited | changes)
        if _SIZES & set(changes) or (awaited and not self._can_go_first(changes, awaited)):
            self._send(Configure(changes))
        else:
            super().configure(changes)

    def set_mask(self, mask_db: Any) -> None:
        bins = self._awaited().get("fft_size") or self.engine.settings.bins
        mask = None if mask_db is None else Mask.of(mask_db, int(bins))
        is_for_each_bin = mask is not None and mask.freq_hz is None and len(mask.db) > 1
        if self._awaits_mask() or (is_for_each_bin and "fft_size" in self._awaited()):
            self._send(SetMask(mask))
        else:
            super().set_mask(mask)

    def learn(self, seconds: float) -> None:
        if self._awaits_mask():
            self._wait_for_the_queue()
        super().learn(seconds)

    def _can_go_first(self, changes: dict[str, Any], awaited: dict[str, Any]) -> bool:
        try:
            settings = self.engine.check(changes)[0]
        except SettingsConflict:
            return False
        needs_build = built_in(settings) != built_in(self.engine.settings)
        return not (needs_build or set(changes) & set(awaited))

    def _in_the_queue(self) -> list[Command]:
        return [command for outcome, command in self._sent if not outcome.done()]

    def _awaited(self) -> dict[str, Any]:
        """All the changes of settings that are still in the queue."""
        changes = [each.changes for each in self._in_the_queue() if isinstance(each, Configure)]
        return {name: value for each in changes for name, value in each.items()}

    def _awaits_mask(self) -> bool:
        return any(isinstance(command, SetMask) for command in self._in_the_queue())

    def _wait_for_the_queue(self) -> None:
        wait([outcome for outcome, _ in self._sent])

    def _send(self, command: Command) -> None:
        outcome = self.hub.send(command)
        outcome.add_done_callback(partial(_log_refusal, self.log))
        self._sent = [each for each in self._sent if not each[0].done()] + [(outcome, command)]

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
