"""Changes that must not hold up the caller, which for a window's block is Qt's own thread.

A new size needs new kernels, so it goes into the hub's queue. What is set next may only fit that
size, such as taps or a mask. That is checked against the size to come, and queued behind it.
"""

from concurrent.futures import Future, wait
from functools import partial
from typing import Any

from gr_afterglow.core.errors import SettingsConflict
from gr_afterglow.core.mask import Mask
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.live.commands import Command, Configure, SetMask
from gr_afterglow.live.engine_hub import EngineHub
from gr_afterglow.opencl.ops.spectrum import built_in

_SLOW = {"fft_size", "levels", "pfb_taps", "one_sided", "zoom_span", "calibration"}


class Background:
    def __init__(self, hub: EngineHub, log: Any) -> None:
        self._hub, self._log = hub, log
        self._sent: list[tuple[Future[str], Command]] = []

    def takes_changes(self, changes: dict[str, Any]) -> bool:
        """Queues them, unless they can be made at once. Raises if they would be refused."""
        queued = self._queued_changes()
        self.settings_after(changes)
        if _SLOW & set(changes) or (queued and not self._can_overtake(changes, queued)):
            self._send(Configure(changes))
            return True
        return False

    def takes_mask(self, mask: Mask | None) -> bool:
        is_for_each_bin = mask is not None and mask.freq_hz is None and len(mask.db) > 1
        if self.has_mask or (is_for_each_bin and "fft_size" in self._queued_changes()):
            self._send(SetMask(mask))
            return True
        return False

    def settings_after(self, changes: dict[str, Any]) -> Settings:
        """After those in the queue, and then these. Raises if they would be refused."""
        return self._hub.engine.check(self._queued_changes() | changes)[0]

    @property
    def has_mask(self) -> bool:
        return any(isinstance(command, SetMask) for command in self._queued())

    def finish(self) -> None:
        wait([outcome for outcome, _ in self._sent])

    def _can_overtake(self, changes: dict[str, Any], queued: dict[str, Any]) -> bool:
        engine = self._hub.engine
        try:
            needs_build = built_in(engine.check(changes)[0]) != built_in(engine.settings)
        except SettingsConflict:
            return False
        return not needs_build and not set(changes) & set(queued)

    def _queued(self) -> list[Command]:
        return [command for outcome, command in self._sent if not outcome.done()]

    def _queued_changes(self) -> dict[str, Any]:
        changes = [each.changes for each in self._queued() if isinstance(each, Configure)]
        return {name: value for each in changes for name, value in each.items()}

    def _send(self, command: Command) -> None:
        outcome = self._hub.send(command)
        outcome.add_done_callback(partial(_log_refusal, self._log))
        self._sent = [each for each in self._sent if not each[0].done()] + [(outcome, command)]


def _log_refusal(log: Any, outcome: Future[str]) -> None:
    if outcome.result():
        log.error(f"refused: {outcome.result()}")
