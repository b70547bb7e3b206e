"""Follows the signals of a span from sweep to sweep."""

import bisect
import math
from dataclasses import dataclass, replace

import numpy as np

from gr_afterglow.core.settings.detector import Detecting
from gr_afterglow.results.emissions import emissions
from gr_afterglow.results.passes import Pass, without_holes
from gr_afterglow.results.signals import Signal


@dataclass
class _Track:
    signal: Signal
    sightings: int = 1


def _mean_db(one: float, weight: float, other: float) -> float:
    return 10 * math.log10((weight * 10 ** (one / 10) + 10 ** (other / 10)) / (weight + 1))


def _bin_of(hz: float, whole: Pass) -> int:
    return min(max(round(whole.settings.axis.position_of(hz)), 0), len(whole.max_db) - 1)


def _united(one: Signal, other: Signal) -> Signal:
    """Two parts that were seen in one sweep."""
    low, high = min(one.freq_low, other.freq_low), max(one.freq_high, other.freq_high)
    return replace(
        max(one, other, key=lambda each: each.power_db),
        freq_low=low,
        freq_high=high,
        center_freq=(low + high) / 2,
        bandwidth_hz=high - low,
        power_db=_mean_db(one.power_db, 1, other.power_db) + 10 * math.log10(2),
        peak_db=max(one.peak_db, other.peak_db),
    )


class Tracker:
    """A signal is reported as ongoing when it is first seen, and again when it has gone."""

    def __init__(self, rules: Detecting) -> None:
        self._rules, self._count = rules, 0
        self._tracks: list[_Track] = []

    @property
    def open(self) -> list[Signal]:
        return [track.signal for track in self._tracks]

    def add(self, whole: Pass) -> list[Signal]:
        seen, reports, kept = self._signals_in(whole), [], []
        highs, is_new = [each.freq_high for each in seen], [True] * len(seen)
        for track in self._tracks:
            signal, place = track.signal, bisect.bisect_left(highs, track.signal.freq_low)
            places = []
            while place < len(seen) and seen[place].freq_low <= signal.freq_high:
                if is_new[place]:
                    places.append(place)
                is_new[place], place = False, place + 1
            if places:
                # Not if the sweep has ended within it, which would cut its band.
                if not (whole.is_part and np.isnan(whole.max_db[_bin_of(signal.freq_high, whole)])):
                    self._extend(track, [seen[each] for each in places])
            elif self._has_gone(signal, whole):
                reports.append(replace(signal, ongoing=False))
                continue
            kept.append(track)
        for signal in (each for each, new in zip(seen, is_new, strict=True) if new):
            self._count += 1
            kept.append(_Track(replace(signal, number=self._count)))
            reports.append(kept[-1].signal)
        self._tracks = kept
        return reports

    def finish(self) -> list[Signal]:
        """Those that are still on, with their duration so far."""
        reports = [track.signal for track in self._tracks if track.sightings > 1]
        self._tracks = []
        return reports

    def _has_gone(self, signal: Signal, whole: Pass) -> bool:
        place = _bin_of(signal.center_freq, whole)
        if np.isnan(whole.max_db[place]):  # Nobody has looked.
            return False
        absent = whole.times[whole.part_of(place)] - signal.time - signal.duration
        return bool(absent > self._rules.merge_time or not self._rules.merge_time)

    def _extend(self, track: _Track, parts: list[Signal]) -> None:
        old, new, weight = track.signal, parts[0], track.sightings
        for part in parts[1:]:
            new = _united(new, part)
        track.sightings += 1
        track.signal = replace(
            new,
            offset=old.offset,
            time=old.time,
            number=old.number,
            duration=new.time + new.duration - old.time,
            power_db=_mean_db(old.power_db, weight, new.power_db),
            snr_db=_mean_db(old.snr_db, weight, new.snr_db),
            peak_db=max(old.peak_db, new.peak_db),
        )

    def _signals_in(self, whole: Pass) -> list[Signal]:
        """In order of frequency."""
        rules, signals = self._rules, list[Signal]()
        found = emissions(without_holes(whole.as_snapshot()), whole.settings.bins)
        for each in sorted(found, key=lambda each: each.freq_hz):
            is_ignored = any(low <= each.freq_hz <= high for low, high in rules.ignore)
            if is_ignored or each.snr_db < rules.snr_db:
                continue
            part = whole.part_of(each.bin)
            signal = Signal(
                offset=int(whole.offsets[part]),
                time=float(whole.times[part]),
                duration=whole.dwell,
                freq_low=each.freq_low,
                freq_high=each.freq_high,
                center_freq=(each.freq_low + each.freq_high) / 2,
                bandwidth_hz=each.bandwidth_hz,
                power_db=each.power_db,
                peak_db=each.db,
                snr_db=each.snr_db,
                ongoing=True,
                dc=False,
                number=0,
                unit=whole.settings.power_unit,
            )
            if (
                signals
                and rules.merge_hz
                and signal.freq_low - signals[-1].freq_high <= rules.merge_hz
            ):
                signal = _united(signals.pop(), signal)
            signals.append(signal)
        return signals
