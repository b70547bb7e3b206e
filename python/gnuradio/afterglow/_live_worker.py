"""The worker of a block whose results go to a hub, for viewers."""

import time
from collections.abc import Iterable
from typing import Any

from gr_afterglow.core.mask import Mask
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import names_with
from gr_afterglow.core.settings.effects import Effect
from gr_afterglow.core.settings.trigger import TriggerSettings
from gr_afterglow.live.engine_hub import EngineHub
from gr_afterglow.results.events import Event

from ._background import Background
from ._trigger import TriggerWorker
from ._worker import Message, Tags

# While it may drop, the block looks at its input again at least this often.
_LONGEST_CALL = 0.005
_LEAST_BUDGET = 2**16
# These must fit each other, so one may have to wait for another.
_OF_THE_KERNELS = names_with(Settings, Effect.KERNELS)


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
        self._background = Background(self.hub, self.log)

    def configure(self, changes: dict[str, Any]) -> None:
        # What was asked for earlier must not undo this later.
        if _OF_THE_KERNELS & set(changes) or (
            changes.get("box") is not None and self._background.has_mask
        ):
            self._background.finish()
        super().configure(changes)

    def _settings_after(self, changes: dict[str, Any]) -> Settings:
        return self._background.settings_after(changes)

    def _set_settings(self, changes: dict[str, Any]) -> None:
        if not _OF_THE_KERNELS & set(changes):
            self.configure(changes)
        elif not self._background.takes_changes(changes):
            super().configure(changes)

    def _set_mask(self, mask: Mask | None) -> None:
        if not self._background.takes_mask(mask):
            super()._set_mask(mask)

    def learn(self, seconds: float) -> None:
        if self._background.has_mask:
            self._background.finish()
        super().learn(seconds)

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
