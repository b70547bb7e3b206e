"""The rate and centre of what reaches a block that has no centre of its own to be told."""

from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.following import Following

from ._origin import Marker, Path
from ._own_tuning import OwnTuning
from ._route import Route
from ._tuning_tags import ForeignTuning, Tuning


class InputTuning:
    def __init__(self, following: Following, log: Any) -> None:
        self.center_freq: float | None = None
        self._log, self._foreign = log, ForeignTuning(following, log.warn)
        self._own = OwnTuning(log.info, log.warn) if following.follow_tags == "auto" else None
        self._paths: dict[int, Path] = {}
        self._run: int | None = None
        self._has_warned = False

    def set_route(self, route: Route) -> None:
        self._paths.clear()
        if self._own:
            self._own.route = route

    def study(self, marker: Marker, position: int, samples: Array) -> None:
        self._paths.setdefault(marker.run, Path()).study(marker, position, samples)

    def follow(self, tagged: Tuning, vouched: bool, marker: Marker | None, rate: float) -> float:
        """Takes in the tags of one sample, and returns the rate from there on."""
        now = SimpleNamespace(samp_rate=rate, center_freq=self.center_freq or 0.0)
        if marker and self._own:
            self._follow_own(self._own, tagged, marker, now)
        else:
            changes = self._foreign.changes(tagged, now, vouched)
            now.samp_rate = changes.get("samp_rate", rate)
            self.center_freq = changes.get("center_freq", self.center_freq)
        return float(now.samp_rate)

    def _follow_own(self, own: OwnTuning, tagged: Tuning, marker: Marker, now: Any) -> None:
        path, is_new = self._paths[marker.run], marker.begins or marker.run != self._run
        self._run = marker.run
        # Tags that differ from the marker have been corrected on their way, and are true.
        corrected = {name: v for name, v in tagged.items() if v != getattr(marker, name)}
        is_hidden = own.route.shift is None and not path.is_plain
        if is_hidden and marker.center_freq is not None:
            marker = replace(marker, center_freq=None)
            if not (self._has_warned or "center_freq" in corrected):
                self._has_warned = True
                self._log.warn(
                    "a block on the way changes the signal, and may translate it: so no rx_freq is "
                    "sent, and the blocks behind this one need their true center_freq"
                )
        vars(now).update(own.changes(marker, is_new, path, now) | corrected)
        own.note_in_force(now)
        if marker.center_freq is not None or "center_freq" in corrected:
            self.center_freq = now.center_freq
        elif is_new:
            self.center_freq = None
