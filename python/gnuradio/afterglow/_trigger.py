"""The trigger block."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pmt
from numpy.typing import ArrayLike

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.files import PathLike
from gr_afterglow.core.mask import Mask
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import pop_group
from gr_afterglow.core.settings.following import Following
from gr_afterglow.core.settings.placement import Buffering, Placement
from gr_afterglow.core.settings.signatures import takes
from gr_afterglow.core.settings.trigger import TRIGGER_GROUPS, TriggerSettings
from gr_afterglow.engine.analyzer import analyzer_engine
from gr_afterglow.engine.analyzer_engine import AnalyzerEngine
from gr_afterglow.engine.trigger.watcher import TriggerWatcher
from gr_afterglow.results.events import Event
from gr_afterglow.results.snapshot import Snapshot

from ._base import logger_of
from ._iq import IqBlock, IqWorker
from ._setters import with_setters, with_window_named
from ._worker import SILENCE, Message


def watcher_for(name: str, wanted: TriggerSettings) -> TriggerWatcher:
    log = logger_of(name)
    return TriggerWatcher(wanted, on_loss=log.error, on_notice=log.warn)


def pop_following(keywords: dict[str, Any]) -> Following:
    keywords.pop("outputs", None)  # These blocks have no stream outputs, and ignore it.
    return pop_group(Following, keywords)


class TriggerWorker(IqWorker[AnalyzerEngine[Settings]]):
    def __init__(
        self,
        name: str,
        engine: AnalyzerEngine[Settings],
        watcher: TriggerWatcher,
        following: Following,
    ) -> None:
        self.watcher = watcher
        super().__init__(name, engine, following)

    def configure_for_setters(self, changes: dict[str, Any]) -> None:
        """A mask for each bin must fit the size as taps must, so it may come with the others."""
        others = {name: value for name, value in changes.items() if name != "mask_db"}
        mask = changes.get("mask_db")
        if mask is not None:
            mask = Mask.of(mask, self._settings_after(others).bins)
        if others:
            self._set_settings(others)
        if "mask_db" in changes:
            self._set_mask(mask)

    def _settings_after(self, changes: dict[str, Any]) -> Settings:
        return self.engine.check(changes)[0]

    def _set_settings(self, changes: dict[str, Any]) -> None:
        self.configure(changes)

    def _set_mask(self, mask: Mask | None) -> None:
        self.watcher.set_mask(mask)

    def learn(self, seconds: float) -> None:
        self.watcher.learn(seconds)

    def holds_last_item(self, idle: float) -> bool:
        return idle < SILENCE and self.watcher.may_be_in_event()

    def ran_dry(self, idle: float) -> None:
        if idle >= SILENCE:
            self.watcher.report_open_event()

    def collect(self, wait: bool) -> Iterable[Message]:
        return [Message("event", vars(event)) for event in self._events(wait)]

    def finish(self) -> Iterable[Message]:
        super().finish()
        self.watcher.finish()
        return self.collect(wait=True)

    def _events(self, wait: bool) -> list[Event]:
        return self.watcher.events(wait)


class TriggerBlock(IqBlock):
    """What the trigger block, the Qt sink and the log share."""

    _engine: AnalyzerEngine[Settings]
    _worker: TriggerWorker

    def __init__(self, worker: TriggerWorker, buffering: Buffering) -> None:
        super().__init__(worker, [], buffering)
        self._watcher = worker.watcher
        self.message_port_register_out(pmt.intern("event"))

    @property
    def shortest_event(self) -> float:
        """Seconds that an event must last to be certain to read at its full level."""
        return self.settings.shortest_event

    @property
    def mask_db(self) -> Array | None:
        return self._watcher.mask_db

    @property
    def armed(self) -> bool:
        return self._watcher.armed

    @property
    def captures(self) -> list[Path]:
        return self._watcher.captures

    @property
    def captures_lost(self) -> int:
        return self._watcher.captures_lost

    def snapshot(self) -> Snapshot:
        return self._engine.snapshot()

    def set_mask(self, mask_db: ArrayLike | PathLike | None) -> bool:
        return self._changes.set("mask_db", mask_db)

    def learn(self, seconds: float) -> bool:
        return self._attempt(lambda: self._worker.learn(seconds))

    def arm(self, armed: bool = True) -> bool:
        return self._attempt(lambda: self._watcher.arm(armed))


@with_setters
class trigger(TriggerBlock):
    """Tests every spectrum against a mask or a density box, and saves the samples of each event.

    Input:
        IQ of `input_type`. Tags and the port `freq` are followed, as by `analyzer`.

    Output:
        On the port `event`, a dictionary: offset (samples), time and duration (seconds),
        freq_low, freq_high and peak_freq (Hz), peak_db, ongoing and unit.

    Give one of `mask_db`, `learn` and `box`.
    """

    @takes(Settings, *TRIGGER_GROUPS, Following, Placement, Buffering)
    def __init__(self, samp_rate: float, **settings: Any) -> None:
        buffering, wanted = pop_group(Buffering, settings), TriggerSettings.pop_from(settings)
        if not wanted.criteria:
            raise SettingsError("a trigger needs one of mask_db, learn and box")
        following, watcher = pop_following(settings), watcher_for("trigger", wanted)
        engine = analyzer_engine(
            with_window_named({"samp_rate": samp_rate, **settings}), (), watcher
        )
        super().__init__(TriggerWorker("trigger", engine, watcher, following), buffering)
