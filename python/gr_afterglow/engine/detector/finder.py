"""Runs blocks of spectra through floors, strokes and tracks, and measures the signals."""

import copy
import itertools
import math
from collections import deque
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.scales import SLAB, TILE, scales_of
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.detector import Detecting
from gr_afterglow.core.timeline import Timeline
from gr_afterglow.opencl.ops.detection import Block, Ring
from gr_afterglow.results.signals import Signal

from .dc import take_out_dc
from .floors import FloorTracker, Levels
from .joining import Joiner, is_sure
from .strokes import strokes_of, worth_joining
from .track import Track, occupied

_BRIDGED_WINDOWS = 3
_DC_BINS = 1.0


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
    """All that is kept for one tuning. A block is tested once the next has come, or the run ends."""

    def __init__(self, settings: Settings, rules: Detecting, reports: Reports) -> None:
        self._settings, self._reports, self._scales = settings, reports, scales_of(settings)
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
        self._most_gap = max(
            math.ceil(rules.merge_time * settings.spectrum_rate), round(_BRIDGED_WINDOWS * window)
        )
        self._reach = math.ceil(settings.length / settings.hop / 2)
        self._joiner = Joiner(self._most_gap, rules.merge_hz / settings.axis.bin_hz)
        # The tests stay well under a high `snr_db`, so that a signal's edges are still found.
        self._least_ratio = 1 + 10 ** (min(rules.snr_db, max(-3, min(rules.snr_db - 12, 0))) / 10)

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
        levels = self._floors.add(quiet, good)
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
        spread = self._scales.bin_spread * self._scales.deviation(SLAB) ** 2
        lobes, cells = ring.lobes(own.block, beside, floors, self._settings.unmirrored, spread)
        lobes = worth_joining(lobes, own.block.slabs, self._scales)
        is_dc = take_out_dc(lobes, cells, own.levels, self._scales)
        steady = np.maximum(
            np.min([each.quiet - each.floor - each.dc for each in around], axis=0), 0
        )
        strokes = strokes_of(lobes, cells, is_dc, steady, own.first, self._most_gap, self._scales)
        for track in self._joiner.add(strokes, own.first + own.block.spectra):
            self._report(track, ongoing=False)
        longest = self._rules.max_duration * self._settings.spectrum_rate
        long = [t for t in self._joiner.tracks if not t.report and t.end - t.first >= longest]
        for track in self._joiner.gathered(long):
            if own.first + own.block.spectra - track.hidden_until <= self._joiner.patience(track):
                self._report(track, ongoing=True)
        for track in self._joiner.tracks:
            track.tidy(self._reach)

    def end_run(self, ring: Ring, may_return: bool) -> Told:
        """Reports all. If the radio `may_return`, signals that were on throughout wait for it."""
        if not self._is_in_run:
            return self._take_told()
        self._test(ring)
        joiner = self._joiner
        joiner.cut_at, self._spectra = self._spectra, -(-self._spectra // SLAB) * SLAB
        parked = []
        for track in sorted(joiner.gathered(list(joiner.tracks)), key=lambda track: track.first):
            slack = joiner.patience(track)
            ongoing = joiner.cut_at - track.hidden_until <= max(
                min(slack, TILE * SLAB) - SLAB // 2 - 1, 1
            )
            was_on = bool(track.report) or track.first <= joiner.run_start + slack
            stays = ongoing and may_return and was_on
            if not (stays and track.report):
                self._report(track, ongoing)
            if stays and track.report:
                track.hidden_until = self._spectra
                parked.append(track)
        joiner.tracks, self._tested, self._is_in_run = parked, None, False
        return self._take_told()

    def give_up(self) -> Told:
        """The last word of the signals that were waiting for the radio to return."""
        for track in self._joiner.tracks:
            self._report(track, ongoing=True)
        self._joiner.tracks = []
        return self._take_told()

    def _report(self, track: Track, ongoing: bool) -> None:
        if not (track.report or is_sure(track)):
            return
        settings, axis, joiner = self._settings, self._settings.axis, self._joiner
        extent, (low_bin, profile) = track.extent(self._reach), track.profile()
        spectra = max(extent.end - extent.first, SLAB)
        noise = track.noise_density * (0.15 * spectra + 2 * math.sqrt(spectra))
        low, high = occupied(low_bin, profile, noise)
        noise_bins = self._scales.noise_bins
        snr = extent.level / (track.noise_density * max(high - low, noise_bins))
        if not track.report and (
            snr < 10 ** (self._rules.snr_db / 10) or self._is_ignored(low_bin, profile)
        ):
            return
        # A spectrum stands for the hop around its window's middle, but a run's ends for all of it.
        rim = (settings.length - settings.hop) / 2
        was_there = extent.first < joiner.run_start + 0.5
        is_first = not track.report
        if not track.report:
            first = (
                joiner.run_start * settings.hop
                if was_there and track.origins[0] == joiner.origin
                else extent.first * settings.hop + rim
            )
            offset = track.origins[0] + round(first)
            track.report = (
                next(self._reports.numbers),
                offset,
                self._reports.timeline.time_at(offset),
            )
        number, offset, time = track.report
        is_cut = ongoing and extent.end > joiner.cut_at - 0.5 >= 0
        end = track.origins[1] + (
            joiner.cut_at * settings.hop + 2 * rim if is_cut else extent.end * settings.hop + rim
        )
        middle = low_bin + float(profile.argmax())
        power_offset = settings.level_offset + 10 * math.log10(
            settings.rbw_hz / settings.level_bandwidth_hz
        )
        signal = Signal(
            offset=offset,
            time=time,
            duration=max(end - offset, 1) / settings.samp_rate,
            freq_low=axis.hz_at(low),
            freq_high=axis.hz_at(high),
            center_freq=axis.hz_at((low + high) / 2),
            bandwidth_hz=(high - low) * axis.bin_hz,
            power_db=10 * math.log10(extent.level / noise_bins) + power_offset,
            peak_db=10 * math.log10(max(track.peak, 1e-30)) + power_offset,
            snr_db=10 * math.log10(snr),
            ongoing=ongoing,
            dc=track.is_dc
            or (
                track.is_steady
                and abs(middle - axis.position_of(settings.center_freq)) <= _DC_BINS
                and float(profile.max()) * 2 * noise_bins > float(profile.sum())
            ),
            number=number,
            unit=settings.power_unit,
        )
        self._told.append((signal, is_first))

    def _is_ignored(self, low_bin: int, profile: Array) -> bool:
        if not self._rules.ignore:
            return False
        axis = self._settings.axis
        hz, half = axis.hz_at(low_bin + np.arange(len(profile))), axis.bin_hz / 2
        inside = np.any(
            [(hz + half > low) & (hz - half < high) for low, high in self._rules.ignore], axis=0
        )
        return bool(
            2 * profile[inside].sum() > profile.sum()
            or (
                inside[profile.argmax()]
                and profile.max() * 2 * self._scales.noise_bins > profile.sum()
            )
        )
