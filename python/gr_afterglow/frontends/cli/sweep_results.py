"""The results of `afterglow sweep`, and of `afterglow analyze` for a table of sweeps."""

import argparse
import json
from typing import Any

import numpy as np

from gr_afterglow.core.settings.sweep import SweepWatching
from gr_afterglow.core.sigmf import utc
from gr_afterglow.core.units import engineering
from gr_afterglow.engine.sweep.span import SpanEngine
from gr_afterglow.offline.sweeps import SweepSummary
from gr_afterglow.results.events import Event, event_columns, save_events
from gr_afterglow.results.passes import Pass, without_holes
from gr_afterglow.results.signals import Signal
from gr_afterglow.results.snapshot import Snapshot

from . import options as shared
from .analysis_report import levels_in_words, peak_of, without_nan
from .commands import say
from .measuring import measured, percentile_traces
from .outputs import Outputs


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def watching_of(options: argparse.Namespace, **more: Any) -> SweepWatching:
    return SweepWatching(**shared.mask_keywords(options), **more)


def summary_for(
    engine: SpanEngine[Any], outputs: Outputs, options: argparse.Namespace
) -> SweepSummary:
    """A live source's events are written as they come."""

    def append(whole: Pass | None, events: list[Event], signals: list[Signal]) -> None:
        if whole:
            outputs.begin()
        for event in events:
            outputs.add_row(event, event.time)

    outputs.open_table(options.events, event_columns(engine.settings.unit))
    keeps_rows = bool(options.png or options.npz)
    keeps_events = bool(options.events) and not outputs.is_live
    summary = SweepSummary(options.waterfall or "max", keeps_rows, keeps_events, options.json)
    engine.listeners += [summary, append]
    return summary


class SweepResults:
    def __init__(
        self,
        name: str,
        engine: SpanEngine[Any],
        summary: SweepSummary,
        snapshot: Snapshot,
        peaks: list[dict[str, float]],
        outputs: Outputs,
    ) -> None:
        self._name, self._engine, self._summary = name, engine, summary
        self._snapshot, self._peaks, self._outputs = snapshot, peaks, outputs
        self._count = counted(engine.sweeps_since_reset, "sweep")

    def save(self, options: argparse.Namespace, subtitle: list[str]) -> None:
        snapshot, rows = self._snapshot, self._summary.waterfall
        if options.events and not self._outputs.is_live:
            save_events(options.events, self._summary.events)
        if rows:
            rows.settle()
        if rows and options.npz:
            seconds = rows.begins / snapshot.settings.samp_rate
            traces = percentile_traces(snapshot, options)
            with self._outputs.attempt():
                snapshot.save(options.npz, waterfall_db=rows.db, waterfall_s=seconds, **traces)
        if options.png:
            began = f"from {utc(self._summary.began)[:19].replace('T', ' ')} UTC"
            with self._outputs.attempt():
                self._draw(options, [f"{self._count} {began}", *subtitle])

    def _draw(self, options: argparse.Namespace, subtitle: list[str]) -> None:
        from gr_afterglow.offline.illustration import level_range, waterfall_rows
        from gr_afterglow.offline.picture import Picture, save_picture

        engine, rows = self._engine, self._summary.waterfall
        assert rows
        filled, mask = without_holes(self._snapshot), engine.mask.mask
        limits = level_range(filled, engine.device, options.ref_level, options.range_db)
        equalize_on = engine.device if options.equalize else None
        picture = Picture(
            title=shared.title_of(self._name),
            snapshot=self._snapshot,
            level_range=limits,
            rows=waterfall_rows(rows.db, rows.begins, rows.ends, limits, equalize_on),
            peaks=[(peak["freq_hz"], peak["db"]) for peak in self._peaks],
            mask_db=mask.levels(engine.settings.axis) if mask else None,
            percentiles=options.percentile,
            subtitle=subtitle,
        )
        save_picture(picture, options.png)

    def show(self, options: argparse.Namespace, facts: dict[str, Any], lines: list[str]) -> None:
        """`facts` go into the JSON, and `lines` into the text."""
        snapshot, settings = self._snapshot, self._snapshot.settings
        report = {
            "sweeps": self._engine.sweeps_since_reset,
            "freq_range_hz": snapshot.freq_hz[[0, -1]].tolist(),
            "bin_hz": settings.axis.bin_hz,
            "rbw_hz": snapshot.rbw_hz,
            "unseen_bins": int(np.sum(snapshot.spectra_by_bin == 0)),
            "revisit_time": self._engine.revisit_time,
            "unit": settings.unit,
            "device": self._engine.device.name,
            "noise_floor_db": snapshot.noise_floor(),
            "peak": peak_of(snapshot),
            "peaks": self._peaks,
            **measured(snapshot, options, True),
            **facts,
        }
        if self._engine.mask.learning:
            say("warning: the sweeps have ended within --learn, so the mask has judged none since")
        if self._summary.event_count or self._engine.mask.mask:
            report["events"] = self._summary.event_count
        if options.json:
            self._outputs.print(json.dumps(without_nan(report)))
            return
        low, high = (engineering(hz, "Hz", 9) for hz in report["freq_range_hz"])
        unseen = f"; {report['unseen_bins']:,} were never seen" if report["unseen_bins"] else ""
        bins = f"{settings.bins:,} bins of {engineering(settings.axis.bin_hz, 'Hz')}{unseen}"
        self._outputs.print(
            f"{self._name}: {self._count} of {low} to {high}",
            bins,
            *lines,
            *levels_in_words(report, settings.unit, settings.fft_size),
        )
        if "events" in report:
            self._outputs.print(counted(report["events"], "event"))
