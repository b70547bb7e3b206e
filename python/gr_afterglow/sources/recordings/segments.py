"""Turns a recorder's list of segments into captures: only a retune or a gap begins a new one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from gr_afterglow.core.stamps import Stamps

from .recording import Capture


@dataclass(frozen=True)
class Segment:
    start: int
    center_freq: float | None
    time: float | None
    global_index: int | None
    """Its place among all the radio's samples, the lost ones too."""
    follows_gap: bool
    samp_rate: float | None


def captures_of(segments: list[Segment]) -> list[Capture]:
    """`segments` are in order. Of those with one start, the last counts."""
    segments = list({segment.start: segment for segment in segments}.values())
    first, lost = segments[0], dict[int, int]()
    for at_one_rate in _runs_at_one_rate(segments):
        lost |= _gaps(at_one_rate, at_one_rate[0].samp_rate)
    rate = first.samp_rate
    time = first.time - first.start / rate if first.time and rate else None
    captures = [Capture(0, first.center_freq, time, samp_rate=rate)]
    for segment in segments[1:]:
        last, missing, time = captures[-1], lost.get(segment.start), segment.time
        retuned = (segment.center_freq, segment.samp_rate) != (last.center_freq, last.samp_rate)
        # After a gap of unknown length, the time is unknown too.
        if missing != 0 and time is None and last.time is not None and last.samp_rate:
            time = last.time + (segment.start - last.start + (missing or 0)) / last.samp_rate
        if retuned or missing is not None:
            captures.append(
                Capture(
                    segment.start, segment.center_freq, time, missing, retuned, segment.samp_rate
                )
            )
    return captures


def _runs_at_one_rate(segments: list[Segment]) -> Iterator[list[Segment]]:
    """Each begins with a time, if the run before it has one, so that a later gap shows."""
    timed = None
    for _, group in groupby(segments, lambda segment: segment.samp_rate):
        run = list(group)
        if run[0].time is None and timed and timed.time is not None and timed.samp_rate:
            passed = (run[0].start - timed.start) / timed.samp_rate
            run[0] = replace(run[0], time=timed.time + passed)
        timed = next((each for each in reversed(run) if each.time is not None), None)
        yield run


def _gaps(segments: list[Segment], samp_rate: float | None) -> dict[int, int]:
    """The samples lost before each start that follows a gap; 0 where that is unknown."""
    lost = {segment.start: 0 for segment in segments if segment.follows_gap}
    counted = [
        (each.start, each.global_index) for each in segments if each.global_index is not None
    ]
    if counted and segments[0].global_index is None:  # SigMF's default.
        counted.insert(0, (segments[0].start, segments[0].start))
    # Some recorders write one value everywhere, which says nothing.
    if len({index for _, index in counted}) > 1:
        for (before, first), (start, index) in pairwise(counted):
            if missing := (index - first) - (start - before):
                lost[start] = max(missing, 0)
    if samp_rate:
        lost = _jumps_in_time(segments, samp_rate, lost) | lost
    return lost


def _jumps_in_time(
    segments: list[Segment], samp_rate: float, known: dict[int, int]
) -> dict[int, int]:
    """Those that the `known` losses do not explain."""
    timed, missing = [], 0
    for segment in segments:
        missing += known.get(segment.start, 0)
        if segment.time is not None:
            timed.append((segment.start, segment.start + missing, segment.time))
    steps = {
        start: (before, time, (index - first) / samp_rate)
        for (_, first, before), (start, index, time) in pairwise(timed)
    }
    stamps, jumps = Stamps(), {}
    for step in steps.values():
        stamps.study(*step)
    for start, step in steps.items():
        if jump := stamps.jump(*step, samp_rate):
            jumps[start] = jump.lost_samples
    return jumps
