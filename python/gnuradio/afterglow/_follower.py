"""Applies a stream's tags to an engine: its tuning, its gaps and its time."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from gr_afterglow.core.axis import Axis
from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import declarations
from gr_afterglow.core.settings.derived import ZoomKeeper, moved_zoom
from gr_afterglow.core.settings.following import Following
from gr_afterglow.engine.stream_engine import StreamEngine

from . import _origin
from ._messages import TUNING_TAGS, is_vouched, key_of, number_in, time_in, tuning_tag
from ._origin import Marker, Path
from ._own_tuning import OwnTuning
from ._route import Route
from ._tuning_tags import LARGEST_PACKET, ForeignTuning, Tuning
from ._worker import Tags

# A clock that reads less than this, which is in 2001, counts from when the radio was switched on.
_LONGEST_UPTIME = 1e9
_SLIGHT = 0.01
_KEY_OF = {name: key for key, name in TUNING_TAGS.items()}


@dataclass
class Place:
    """What the tags of one sample say."""

    index: int
    tuning: Tuning = field(default_factory=dict)
    time: float | None = None
    markers: list[Marker] = field(default_factory=list)
    is_routine: bool = False
    """Its tuning tags are one of an evenly spaced series."""
    is_vouched: bool = False
    """They come from `downconvert`, which has taken such a series out."""


class Follower:
    def __init__(
        self,
        engine: StreamEngine[Settings, Any],
        following: Following,
        log: Any,
        remark: Callable[[str], None],
    ) -> None:
        self._engine, self._log, self._remark = engine, log, remark
        self._tagged_axis: Axis | None = None
        self._zoom = ZoomKeeper()
        self._foreign = ForeignTuning(following, remark)
        self._own = OwnTuning(log.info, remark) if following.follow_tags == "auto" else None
        self._paths: dict[int, Path] = {}
        self._run: int | None = None
        """That of the last marker that was followed."""
        self._tagged_at: list[int] = []
        self._boot_time: float | None = None
        """Of a radio whose clock is its uptime, by the host's clock."""
        self._complained: set[str] = set()

    def set_route(self, route: Route) -> None:
        if self._own:
            self._own.route = route

    def restart(self) -> None:
        self._paths.clear()
        self._run = self._tagged_axis = None

    def read(self, items: Array, tags: Tags, position: int) -> tuple[list[Place], Tags]:
        """Learns from all the tags before any is followed. Also gives those to pass on as is."""
        places: dict[int, Place] = {}
        others = []
        for index, tag in tags:
            key = key_of(tag)
            is_known = key in TUNING_TAGS or key in ("rx_time", _origin.KEY)
            is_used = is_known and self._note(
                places.setdefault(index, Place(index)), key, tag.value
            )
            if is_used and is_vouched(tag):
                places[index].is_vouched = True
            if not is_used or key == "rx_time":
                others.append((index, tag))
        found, settings = list(places.values()), self._engine.settings
        for place in found:
            for marker in place.markers:
                samples = settings.sample_type.to_complex(items[place.index :][: _origin.SAMPLES])
                path = self._paths.setdefault(marker.run, Path())
                path.study(marker, position + place.index, samples)
        self._find_routine(found, position)
        self._study_clock(found)
        return found, others

    def _note(self, place: Place, key: str, value: Any) -> bool:
        if key == _origin.KEY:
            place.markers += filter(None, [Marker.from_pmt(value)])
            return True
        number = time_in(value) if key == "rx_time" else number_in(value)
        try:
            if number is None:
                raise SettingsError(f"{value!s:.80} is not a usable number")
            if key == "rx_time":
                place.time = number
            else:
                name = TUNING_TAGS[key]
                place.tuning[name] = declarations(Settings)[name].checked(name, number)
        except SettingsError as error:
            self._complain(key, error)
            return False
        return True

    def _complain(self, key: str, error: SettingsError) -> None:
        if key not in self._complained:
            self._complained.add(key)
            self._log.warn(f"ignoring malformed {key} tags: {error}")

    def _find_routine(self, places: list[Place], position: int) -> None:
        tuned = [place for place in places if len(place.tuning) == len(TUNING_TAGS)]
        earlier = [at for at in self._tagged_at if at < position]
        at = earlier + [position + place.index for place in tuned]
        for n, place in enumerate(tuned, len(earlier)):
            steps = [at[k] - at[k - 1] if 0 < k < len(at) else -2 for k in (n - 1, n, n + 1)]
            is_even = min(abs(steps[1] - steps[0]), abs(steps[1] - steps[2])) <= 1
            own_rate = self._engine.settings.samp_rate
            scale = 1 if self._foreign.follows else own_rate / place.tuning["samp_rate"]
            is_close = 0 < steps[1] <= LARGEST_PACKET * scale + 1
            place.is_routine = is_even and is_close and not place.is_vouched
        self._tagged_at = at[-2:]

    def _study_clock(self, places: list[Place]) -> None:
        """From the runs of stamps between retunes and overflows, each at its own rate."""
        timeline, rate = self._engine.timeline, self._engine.settings.samp_rate
        stamps: list[tuple[int, float]] = []
        for place in (place for place in places if not place.markers):
            new_rate = place.tuning.get("samp_rate", rate) if self._foreign.follows else rate
            if new_rate != rate or (len(place.tuning) == len(TUNING_TAGS) and not place.is_routine):
                timeline.foresee(stamps, rate)
                stamps, rate = [], new_rate
            if place.time is not None:
                stamps.append((place.index, place.time))
        timeline.foresee(stamps, rate)

    def follow(self, place: Place, waiting: int) -> Tags:
        """`waiting` samples have arrived after it. Returns the tuning tags that are true here."""
        changes = self._follow_own(place) if place.markers else self._follow_foreign(place, waiting)
        settings = self._engine.settings
        return [
            (place.index, tuning_tag(key, getattr(settings, name)))
            for name, key in _KEY_OF.items()
            if (name in place.tuning or name in changes) and not settings.has_own_axis
        ]

    def axis_tags(self, index: int) -> Tags:
        """Zoomed or one-sided vectors are tagged with their own centre and span."""
        settings, before = self._engine.settings, self._tagged_axis
        self._tagged_axis = settings.axis if settings.has_own_axis else None
        if self._tagged_axis == before:
            return []
        values = {"rx_rate": settings.axis.span_hz, "rx_freq": settings.axis.center_freq}
        return [(index, tuning_tag(key, value)) for key, value in values.items()]

    def with_zoom_in_band(self, changes: dict[str, Any]) -> dict[str, Any]:
        """The radio has retuned whether or not the zoom still fits, so the zoom must give way."""
        fitted = self._zoom.retuned(self._engine.settings, changes)
        if self._zoom.has_moved and fitted is not changes and "zoom" not in self._complained:
            self._complained.add("zoom")
            self._remark(moved_zoom(self._engine.check(fitted)[0]))
        return fitted

    def _follow_foreign(self, place: Place, waiting: int) -> Tuning:
        engine = self._engine
        # gr-uhd and gr-soapy tag the tuning again after an overflow.
        hints_at_gap = self._foreign.repeats(place.tuning) and not place.is_routine
        changes = self._foreign.changes(place.tuning, engine.settings)
        if place.time is not None:
            rate = changes.get("samp_rate", engine.settings.samp_rate)
            self._set_time(place.time, min(waiting / rate, 1.0), hints_at_gap)
        elif hints_at_gap:
            engine.mark_gap(ends_frame=True)
        return self._retune(changes)

    def _set_time(self, stamp: float, age: float, suspect: bool) -> None:
        engine, is_uptime = self._engine, stamp < _LONGEST_UPTIME
        if engine.timeline.absolute and is_uptime == (self._boot_time is not None):
            jump = engine.set_time(stamp + (self._boot_time or 0), suspect)
            if not (is_uptime and jump and jump.seconds < 0):
                return
        elif engine.timeline.absolute:
            engine.mark_gap(ends_frame=True)  # The radio's clock has been set.
        # In whole milliseconds, so that rounded stamps are still seen to be.
        self._boot_time = round(time.time() - age - stamp, 3) if is_uptime else None
        engine.set_clock(stamp + (self._boot_time or 0))

    def _follow_own(self, place: Place) -> Tuning:
        engine = self._engine
        for marker in place.markers:
            if marker.lost_before is not None:
                share = engine.settings.samp_rate / (marker.samp_rate or engine.settings.samp_rate)
                engine.mark_gap(round(marker.lost_before * share), ends_frame=True)
        marker = next((each for each in place.markers if each.run == self._run), place.markers[-1])
        # Another run means that a selector has switched, or that the first tags were skipped.
        is_new = marker.begins or marker.run != self._run
        if self._run not in (None, marker.run):
            engine.mark_gap(ends_frame=True)
        self._run = marker.run
        if self._own:
            changes = self._own.changes(marker, is_new, self._paths[marker.run], engine.settings)
            # Tags that differ from the marker have been corrected on their way, and are true.
            changes |= {name: v for name, v in place.tuning.items() if v != getattr(marker, name)}
            changed = self._retune(changes, may_correct=not is_new)
            self._own.note_in_force(engine.settings)
        else:
            changed = self._retune(self._foreign.changes(place.tuning, engine.settings))
        if place.time is not None:
            self._boot_time = None
            engine.set_clock(place.time)
        elif is_new and marker.time is not None:
            self._boot_time = None
            engine.set_clock(marker.time, marker.is_dated)
        return changed

    def _retune(self, wanted: Tuning, may_correct: bool = False) -> Tuning:
        settings = self._engine.settings
        changes = {
            name: value for name, value in wanted.items() if value != getattr(settings, name)
        }
        is_slight = abs(changes.get("samp_rate", 0) / settings.samp_rate - 1) < _SLIGHT
        try:
            if may_correct and is_slight and len(changes) == 1 and settings.zoom_span is None:
                self._engine.correct_rate(changes["samp_rate"])
            elif changes:
                self._engine.configure(**self.with_zoom_in_band(changes))
        except SettingsError as error:  # A capture at this rate would be too large.
            self._complain("rx_rate", error)
            changes.pop("samp_rate", None)
            self._engine.configure(**self.with_zoom_in_band(changes))
        return changes
