"""The spectrum_log block."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.files import PathLike
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import pop_group, pop_keywords
from gr_afterglow.core.settings.detector import Detecting
from gr_afterglow.core.settings.following import Following
from gr_afterglow.core.settings.logs import Logging
from gr_afterglow.core.settings.placement import Buffering, Placement
from gr_afterglow.core.settings.signatures import takes
from gr_afterglow.core.settings.trigger import TRIGGER_GROUPS, TriggerSettings
from gr_afterglow.engine.window_engine import WindowEngine
from gr_afterglow.monitor.stream import OUTPUTS, StreamLogger
from gr_afterglow.results.events import Event

from ._base import logger_of
from ._setters import with_setters, with_window_named
from ._trigger import TriggerBlock, TriggerWorker
from ._wiring import Streams
from ._worker import Message, Tags

_NAME = "spectrum_log"


def _pop_detectors(keywords: dict[str, Any]) -> dict[str, Any]:
    """`max_duration` is the trigger's too."""
    own = pop_keywords(Detecting, keywords)
    keywords.update({name: own[name] for name in own.keys() & {"max_duration"}})
    return own


class LogWorker(TriggerWorker):
    engine: WindowEngine
    will_resume = False

    def __init__(self, keywords: dict[str, Any]) -> None:
        if "capture_dir" in keywords:
            raise SettingsError("a log takes no capture_dir: its captures are in its own folder")
        logging, rules = pop_group(Logging, keywords), Detecting(**_pop_detectors(keywords))
        wanted, following = TriggerSettings.pop_from(keywords), pop_group(Following, keywords)
        placement = pop_group(Placement, keywords)
        settings = Settings.from_keywords(**with_window_named(keywords))
        self.logger = StreamLogger(logging, settings.bins, "", logger_of(_NAME).warn, False)
        watcher = self.logger.trigger(wanted, may_get_mask=True)
        super().__init__(
            _NAME, WindowEngine(settings, placement, OUTPUTS, watcher), watcher, following
        )
        self.logger.attach(self.engine, rules)

    def configure(self, changes: dict[str, Any]) -> None:
        others = dict(changes)
        take_rules = self.logger.checked_rules(_pop_detectors(others))
        super().configure(others)
        take_rules()

    def start(self, resumes: bool) -> None:
        super().start(resumes)
        if not self.logger.is_open:
            self.logger.open()

    def take(self, items: Array, tags: Tags, position: int) -> Tags:
        self.logger.dater.waiting = self.arrived - position - len(items)
        return super().take(items, tags, position)

    def _events(self, wait: bool) -> list[Event]:
        events = super()._events(wait)
        self.logger.add(self.engine.frames(wait), events)
        return events

    def let_go(self) -> None:
        try:
            self.logger.finish_transfers()
        finally:
            super().let_go()

    def failed(self, error: Exception) -> None:
        super().failed(error)
        self.logger.close()

    def finish(self) -> Iterable[Message]:
        self.engine.end_frame()
        messages = super().finish()
        if not self.will_resume:  # An unlock must not wait for the disk.
            self.logger.finish()
            self.logger.close()
        return messages


@with_setters
class spectrum_log(TriggerBlock):
    """Keeps days of spectra, signals, events and gaps in a folder, within a disk budget.

    Input:
        IQ of `input_type`. Tags and the port `freq` are followed, as by `analyzer`.

    Output:
        A mask's events go to the port `event` too, as from `trigger`.

    `gr_afterglow.open_log(path)` reads it, also while the flowgraph runs.
    """

    _worker: LogWorker

    @takes(
        Settings,
        *TRIGGER_GROUPS,
        Detecting,
        Logging,
        Following,
        Placement,
        Buffering,
        without=("capture_dir",),
    )
    def __init__(self, samp_rate: float, path: PathLike, **settings: Any) -> None:
        buffering = pop_group(Buffering, settings)
        super().__init__(LogWorker({"samp_rate": samp_rate, "path": path, **settings}), buffering)

    def before_start(self, streams: Streams, resumes: bool) -> None:
        super().before_start(streams, resumes)
        self._worker.will_resume = resumes

    def after_start(self) -> None:
        super().after_start()
        self._worker.will_resume = False

    @property
    def path(self) -> Path:
        return self._worker.logger.writer.folder

    @property
    def losses(self) -> dict[str, int]:
        """What this block could not write, and what it has deleted for the budget."""
        return dict(+self._worker.logger.writer.losses.copy())

    @property
    def captures(self) -> list[Path]:
        """Of signals and events: those that the log has now."""
        return self._worker.logger.captures.saved

    @property
    def captures_lost(self) -> int:
        return self._worker.logger.captures.lost
