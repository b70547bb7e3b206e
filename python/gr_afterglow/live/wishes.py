"""What a program wants of its window. Any thread may write here; the window reads as it draws."""

import threading
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

from gr_afterglow.core.band_plan import Band, load_band_plan
from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.settings.declaring import declarations
from gr_afterglow.core.settings.effects import FIXED
from gr_afterglow.core.settings.viewing import Looks


class Wishes:
    def __init__(self, looks: Looks) -> None:
        self.looks, self.bands = looks, _bands_of(looks)
        self.actions: deque[str] = deque(maxlen=1000)
        """The names of actions to carry out, as if their keys were pressed."""
        self._lock = threading.Lock()

    def checked(self, changes: Mapping[str, Any]) -> Callable[[], None]:
        """Raises if they are refused. Else returns what makes them."""
        for name in changes:
            if declarations(Looks)[name].change is FIXED:
                raise SettingsError(f"{name} cannot change once the window is open")
        looks = self.looks.replace(**changes)
        bands = _bands_of(looks) if "band_plan" in changes else None

        def make() -> None:
            with self._lock:
                self.bands = self.bands if bands is None else bands
                self.looks = self.looks.replace(**changes)

        return make

    def change(self, **changes: Any) -> None:
        self.checked(changes)()


def _bands_of(looks: Looks) -> list[Band]:
    return load_band_plan(looks.band_plan) if looks.band_plan else []
