"""A watcher follows an engine's stream: its samples, its sightings and its breaks."""

from collections.abc import Callable, Collection
from typing import Any

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.declaring import Group
from gr_afterglow.core.settings.effects import Effect
from gr_afterglow.opencl.ops.watch import Sightings


class Watcher:
    """This one does nothing. The engine holds its lock during every `on_` call."""

    rules: Any = Group()
    """A group of settings of its own. The engine's `configure` changes them with the others."""
    fixed: Collection[str] = ()
    """The names of its other settings, which cannot change."""

    @property
    def is_idle(self) -> bool:
        """Whether it has no use for spectra at present."""
        return True

    def check(self, rules: Any, settings: Any) -> None:
        """Raises `SettingsError` if it could not work with these."""

    def on_start(self, engine: Any) -> None:
        """`engine` is a weak proxy: the engine owns its watcher, and is freed as soon as unused."""

    def on_samples(self, samples: Array, feed: Callable[[Array], None]) -> None:
        """Must hand all the samples to `feed`, in order, and may do so in parts."""
        feed(samples)

    def on_sightings(self, sightings: Sightings) -> None:
        """The spectra of one batch that touched the mask which the watcher has set."""

    def on_break(self, reason: Effect) -> None:
        """All that came before the break has been launched, and nothing has changed yet."""

    def on_resume(self, reason: Effect) -> None:
        """The break is over: the settings, the rules and the position are the new ones."""
