"""`Trigger`: an analyzer with a `TriggerWatcher`."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from gr_afterglow.core.errors import warn
from gr_afterglow.core.files import PathLike
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.signatures import takes
from gr_afterglow.core.settings.trigger import TRIGGER_GROUPS, TriggerSettings
from gr_afterglow.engine.analyzer import Analyzer, analyzer_engine
from gr_afterglow.results.events import Event

from .watcher import TriggerWatcher


class Trigger(Analyzer):
    """An `Analyzer` that tests every spectrum against a mask, or a density box.

    Give at most one of `mask_db`, `learn` and `box`. With none, nothing fires until one is set.
    `on_loss` is told, once for each cause, that captures are being lost. By default it warns.
    `configure` also takes the rules of firing, and `box`.
    """

    @takes(Settings, *TRIGGER_GROUPS, Placement)
    def __init__(
        self,
        samp_rate: float,
        *,
        outputs: Iterable[str] = (),
        on_loss: Callable[[str], None] = warn,
        **settings: Any,
    ) -> None:
        self._watcher = TriggerWatcher(TriggerSettings.pop_from(settings), on_loss)
        self._engine = analyzer_engine({"samp_rate": samp_rate, **settings}, outputs, self._watcher)

    @property
    def mask_db(self) -> Array | None:
        """The mask's level at each bin."""
        return self._watcher.mask_db

    @property
    def mask_points(self) -> Array | None:
        """The mask as (frequency, level) points, which `save_mask` takes."""
        return self._watcher.mask_points

    @property
    def armed(self) -> bool:
        return self._watcher.armed

    @property
    def learning(self) -> bool:
        return self._watcher.learning

    @property
    def shortest_event(self) -> float:
        """Seconds that an event must last to be certain to read at its full level."""
        return self.settings.shortest_event

    @property
    def captures(self) -> list[Path]:
        """The metadata file of each capture saved so far."""
        return self._watcher.captures

    @property
    def captures_lost(self) -> int:
        """Captures given up because the disk was slow or full, or the budget spent."""
        return self._watcher.captures_lost

    def set_mask(self, mask_db: ArrayLike | PathLike | None) -> None:
        """Replaces the mask or the box. None removes it."""
        self._watcher.set_mask(mask_db)

    def learn(self, seconds: float) -> None:
        """Restarts the statistics. The max of the next `seconds`, plus the margin, is the mask."""
        self._watcher.learn(seconds)

    def arm(self, armed: bool = True) -> None:
        """With `repeat=False`, each event disarms the trigger until this is called."""
        self._watcher.arm(armed)

    def events(self, wait: bool = True) -> list[Event]:
        """The events since the last call. One is known when it ends, or at `max_duration`."""
        return self._watcher.events(wait)

    def finish(self) -> None:
        """Call at the end of the stream: reports an open event, and saves every capture."""
        self._watcher.finish()
