"""A detector that runs beside an analyzer, on its samples and by its clock."""

from collections.abc import Callable
from typing import Any

from gr_afterglow.core.errors import SettingsConflict
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.detector import Detecting, Extracting
from gr_afterglow.core.settings.without_histogram import OF_THE_HISTOGRAM
from gr_afterglow.engine.detector.engine import DetectorEngine
from gr_afterglow.engine.detector.watcher import DetectorWatcher
from gr_afterglow.engine.trigger.writer import CaptureWriter
from gr_afterglow.engine.window_engine import WindowEngine

# The analyzer has left out what settles.
_NOT_FOLLOWED = {*OF_THE_HISTOGRAM, "settle"}


class SideDetector:
    def __init__(
        self,
        leader: WindowEngine,
        rules: Detecting,
        captures: CaptureWriter | None,
        say: Callable[[str], None],
    ) -> None:
        self.watcher = DetectorWatcher(rules, Extracting(), say, writer=captures)
        self._say, self._followed, self._fits = say, leader.settings, True
        own = {n: v for n, v in leader.settings.as_keywords().items() if n not in _NOT_FOLLOWED}
        placement = leader.placement.replace(device=leader.device)
        try:
            self._engine = DetectorEngine(Settings(levels=1, **own), placement, self.watcher)
        except SettingsConflict as conflict:
            way_out = "turn off the log's signals (detect=False, or --no-signals)"
            raise SettingsConflict(f"{conflict}; or else {way_out}") from conflict

    def feed(
        self, samples: Array, position: int, time: float, settings: Settings, is_broken: bool
    ) -> None:
        engine = self._engine
        if settings is not self._followed:
            self._follow(settings)
        if not self._fits:
            return
        if is_broken or position != engine.samples:
            engine.seek(position, time)
        elif abs(engine.timeline.time_at(position) - time) > 1e-5:
            engine.set_clock(time)
        engine.feed(samples)

    def _follow(self, settings: Settings) -> None:
        self._followed, self._fits = settings, True
        names = settings.differences(self._engine.settings) - _NOT_FOLLOWED
        try:
            self._engine.configure(**{name: getattr(settings, name) for name in names})
        except SettingsConflict as conflict:
            self._fits = False
            self.watcher.finish()
            self._say(f"no signals are logged with these settings: {conflict}")

    def checked(self, changes: dict[str, Any]) -> Callable[[], None]:
        def make() -> None:
            self._engine.configure(**changes)

        self._engine.check(changes)
        return make

    def finish_transfers(self) -> None:
        self._engine.finish_transfers()
