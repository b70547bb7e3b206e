"""Runs blocks of spectra through floors, strokes and tracks, and measures the signals."""

import copy
import itertools
import math
from collections import deque
from dataclasses import dataclass, field
from functools import partial

from gr_afterglow.core.samples import Array
from gr_afterglow.core.scales import SLAB, scales_of
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.detector import Detecting
from gr_afterglow.core.timeline import Timeline
from gr_afterglow.opencl.ops.detection import Block, Ring
from gr_afterglow.results.signals import Signal

from .describing import Measured, window_reach
from .floors import FloorTracker, Levels
from .joining import LONGEST_PATIENCE, Joiner
from .strokes import strokes_of
from .track import Track

_BRIDGED_WINDOWS = 3


@dataclass(frozen=True)
class _Waiting:
    block: Block
    levels: Levels
    first: int


@dataclass
class Reports:
    """What the finders of all tunings share."""

    timeline: Timeline
    numbers: "itertools.count[int]" = field(default_factory=lambda: itertools.count(1))


Told = list[tuple[Signal, bool]]
"""Signals, each with whether this is the first word of it."""


class Finder:
    """For one tuning. A block is tested once the next has come, or the run ends."""

    def __init__(self, settings: Settings, rules: Detecting, reports: Reports) -> None:
        self._settings, self._reports, self._scales = settings, reports, scales_of(settings)
        self._first_center = settings.center_freq
        self._floors = FloorTracker(settings, self._scales)
        self._waiting: deque[_Waiting] = deque()
        self._tested: _Waiting | None = None
        self._spectra, self._is_in_run = 0, False
        self._told: Told = []
        self.floor: Array | None = None
        self.adopt(rules)

    def adopt(self, rules: Detecting) -> None:
        """No signal may be open."""
        settings, self._rules = self._settings, rules
        window = settings.fft_length / settings.pfb_taps / settings.fft_hop
        self._bridged = round(_BRIDGED_WINDOWS * window)
        self._most_gap = max(math.ceil(rules.merge_time * settings.spectrum_rate), self._bridged)
        self._joiner = Joiner(self._most_gap, rules.merge_hz / settings.axis.bin_hz)
        # The tests stay well under a high `snr_db`, so that a signal's edges are still found.
        self._least_ratio = 1 + 10 ** (min(rules.snr_db, max(-3, min(rules.snr_db - 12, 0))) / 10)

    def follows(self, settings: Settings) -> bool:
        """It goes along with retunes for as long as they add up to less than a bin."""
        is_near = abs(settings.center_freq - self._first_center) < settings.axis.bin_hz
        self._settings = settings if is_near else self._settings
        return is_near

    def copy(self) -> "Finder":
        shared = self._settings, self._reports, self._scales, self._rules
        return copy.deepcopy(self, {id(each): each for each in shared})

    @property
    def undecided_from(self) -> int:
        """No signal that is yet to be reported for the first time begins before this sample."""
        hop = self._settings.hop
        firsts = [
            t.origins[0] + (t.first - SLAB) * hop for t in self._joiner.tracks if not t.report
        ]
        firsts += [self._joiner.origin + each.first * hop for each in self._waiting]
        return min(firsts, default=2**62)

    def add(self, ring: Ring, block: Block, start: int) -> tuple[Told, int]:
        """Takes the block that begins at the sample `start`. Also returns its bad spectra."""
        if not self._is_in_run:
            self._is_in_run = True
            self._joiner.origin = start - self._spectra * self._settings.hop
            self._joiner.run_start, self._joiner.cut_at = self._spectra, -1
        quiet, good = ring.summed(block, self._scales)
        levels = self._floors.add(quiet, good, block.spectra - good)
        self._waiting.append(_Waiting(block, levels, self._spectra))
        self._spectra, self.floor = self._spectra + block.spectra, levels.floor
        if len(self._waiting) > 1:
            self._test(ring)
        return self._take_told(), block.spectra - good

    def _take_told(self) -> Told:
        told, self._told = self._told, []
        return told

    def _test(self, ring: Ring) -> None:
        before, own = self._tested, self._waiting.popleft()
        after, self._tested = next(iter(self._waiting), None), own
        around = [each.levels for each in (before, own, after) if each]
        read_slabs = partial(ring.slabs_of, own.block)
        floors = self._floors.to_test(
            own.levels, around, self._least_ratio, own.block.slabs, read_slabs
        )
        beside = before.block.slabs if before else 0, after.block.slabs if after else 0
        found = ring.strokes(
            own.block, beside, floors, self._settings.unmirrored, self._most_gap, self._scales
        )
        strokes = strokes_of(found, own.first)
        for track in self._joiner.add(strokes, own.first + own.block.spectra):
            self._report(track, ongoing=False)
        longest = self._rules.max_duration * self._settings.spectrum_rate
        long = [
            t for t in self._joiner.tracks if not t.report and t.hidden_until - t.first >= longest
        ]
        for track in self._joiner.gathered(long):
            if own.first + own.block.spectra - track.hidden_until <= self._joiner.patience(track):
                self._report(track, ongoing=True)
        for track in self._joiner.tracks:
            track.tidy(window_reach(self._settings))

    def end_run(self, ring: Ring, may_return: bool) -> Told:
        """Reports all. If the radio `may_return`, signals that were on throughout wait for it."""
        if not self._is_in_run:
            return self._take_told()
        self._test(ring)
        joiner = self._joiner
        joiner.cut_at, self._spectra = self._spectra, -(-self._spectra // SLAB) * SLAB
        parked = []
        for track in sorted(joiner.gathered(list(joiner.tracks)), key=lambda track: track.first):
            measured = Measured(track, self._settings)
            ongoing = self._is_on_at_cut(track, measured)
            was_on = bool(track.report) or track.first <= joiner.run_start + joiner.patience(track)
            stays = ongoing and may_return and was_on
            if not (stays and track.report):
                self._report(track, ongoing, measured)
            if stays and track.report:
                track.hidden_until = self._spectra
                parked.append(track)
        joiner.tracks, self._tested, self._is_in_run = parked, None, False
        return self._take_told()

    def _is_on_at_cut(self, track: Track, measured: Measured) -> bool:
        """For all that is known. A faint signal, or a keyed one, may be in one of its gaps."""
        is_hidden = track.hidden_until > track.end
        seen_until = track.hidden_until if is_hidden else measured.extent.end
        unseen = self._joiner.patience(track) - self._bridged
        return self._joiner.cut_at - seen_until <= max(unseen, 1 if track.slabs < 4 else 3)

    def ongoing(self) -> list[Signal]:
        """Those that have been reported and have not ended, as they stand now."""
        known = [(track, track.report) for track in self._joiner.tracks if track.report]
        return [Measured(t, self._settings).signal(report, None, True) for t, report in known]

    def give_up(self) -> Told:
        """The last word of the signals that were waiting for the radio to return."""
        for track in self._joiner.tracks:
            self._report(track, ongoing=True)
        self._joiner.tracks = []
        return self._take_told()

    def _report(self, track: Track, ongoing: bool, measured: Measured | None = None) -> None:
        if not (track.report or track.is_sure):
            return
        measured, joiner = measured or Measured(track, self._settings), self._joiner
        is_first = not track.report
        if not track.report:
            if measured.snr_db < self._rules.snr_db or measured.lies_in(self._rules.ignore):
                return
            late = measured.extent.first - joiner.run_start
            was_on = 0 <= late < (LONGEST_PATIENCE if track.is_dc else 1)
            track.was_always_on = was_on and ongoing and track.is_steady
            offset = measured.offset(joiner.run_start if was_on else None)
            track.report = (
                next(self._reports.numbers),
                offset,
                self._reports.timeline.time_at(offset),
            )
        unseen = joiner.cut_at - (joiner.cut_at if track.is_steady else measured.extent.end)
        cut_at = joiner.cut_at if ongoing and joiner.cut_at >= 0 and unseen < 1 else None
        self._told.append((measured.signal(track.report, cut_at, ongoing), is_first))
