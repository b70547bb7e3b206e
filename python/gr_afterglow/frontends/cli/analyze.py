"""afterglow analyze"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.files import protected
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.trigger import Capturing, Rules, TriggerSettings
from gr_afterglow.core.settings.viewing import WaterfallRows
from gr_afterglow.offline.analysis import Analysis, Tuning
from gr_afterglow.offline.signals import strongest_signals
from gr_afterglow.opencl.device import Device
from gr_afterglow.results.events import Event, event_columns, save_events
from gr_afterglow.sources.radios.address import is_radio
from gr_afterglow.sources.recordings.recording import Recording
from gr_afterglow.sources.recordings.sweep_table import SweepTable
from gr_afterglow.sources.source import settings_for

from . import options as shared
from .analysis_report import as_text, summary_of, tuning_report, without_nan
from .commands import say
from .measuring import add_measurements, check_measurements, measured, percentile_traces
from .outputs import Outputs, results_kept

_SOURCES = "a recording, a sweep's CSV, - for stdin, or a radio"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("file", nargs="?", metavar="SOURCE", help=_SOURCES)
    source.add_argument("--demo", action="store_true", help="the demo scene instead of a file")
    shared.add_source(parser)
    shared.add_settings(parser)
    add_results(parser)
    add_measurements(parser)
    trigger = parser.add_argument_group("the mask trigger")
    add_mask(trigger)
    shared.add_flags(trigger, Capturing)
    shared.add_flags(trigger, Rules)


def add_results(parser: argparse.ArgumentParser) -> None:
    results = parser.add_argument_group("results")
    add = results.add_argument
    add("--json", action="store_true", help="print one JSON object instead of text")
    add("--npz", metavar="OUT", help="save the arrays")
    add("--png", metavar="OUT", help="draw persistence, traces and waterfall")
    shared.add_flags(results, WaterfallRows)
    add("--equalize", action="store_true", help="equalise the waterfall's contrast")
    add("--peaks", type=int, default=5, metavar="N", help="most signals to list (default 5)")


def add_mask(group: Any, saves_events: bool = True) -> None:
    add = group.add_argument
    add("--mask", metavar="DB|CSV", help="one level, or a file of frequency and level")
    add(
        "--learn",
        type=shared.seconds,
        metavar="S",
        help="instead of --mask: the max of each tuning's first seconds, plus the margin",
    )
    add("--margin", dest="margin_db", type=float, metavar="DB", help="that margin (default: 6)")
    if saves_events:
        add("--events", metavar="OUT", help="save the events as CSV")


def trigger_of(options: argparse.Namespace, recording: Recording) -> TriggerSettings | None:
    keywords = shared.given(options, Capturing, Rules)
    if not (mask := shared.mask_keywords(options, *keywords)):
        return None
    if recording.samp_rate is None:
        if options.capture_dir:
            raise SettingsError("--capture-dir needs the sample rate; give --rate")
        keywords["max_duration"] = 1e6  # Time is in samples.
    return TriggerSettings.pop_from(keywords | mask)


def _check_outputs(options: argparse.Namespace, tunings: int) -> None:
    later = [
        _numbered(path, number)
        for path in filter(None, (options.npz, options.png))
        for number in range(2, tunings + 1)
    ]
    shared.check_outputs(options.npz, options.png, options.events, *later)


def run(options: argparse.Namespace) -> int:
    _check_outputs(options, 1)
    if not 0 <= options.peaks <= 1024:
        raise SettingsError(f"--peaks must be from 0 to 1024, not {options.peaks}")
    keywords = shared.analysis_keywords(options)
    with shared.open_and_describe(options) as recording, protected(shared.tables(options)):
        if isinstance(recording, SweepTable):
            from .sweep_tables import analyze_table

            _check_outputs(options, 1)  # Now that the inputs are known.
            return analyze_table(recording, options)
        settings = settings_for(recording, **keywords)
        if options.band and recording.samp_rate is None:
            raise SettingsError("--band needs the sample rate; give --rate")
        has_one_tuning = len({(c.center_freq, c.samp_rate) for c in recording.captures}) == 1
        check_measurements(options, [settings] if has_one_tuning else [])
        shared.describe_choices(settings, options)
        analysis = Analysis(
            recording,
            recording.stretches(*shared.span_of(recording, options)),
            settings,
            shared.placement(options),
            statistic=WaterfallRows(**shared.given(options, WaterfallRows)).waterfall,
            fine=bool(options.png) and None in (options.ref_level, options.range_db),
            trigger=trigger_of(options, recording),
            kurtosis=options.kurtosis,
        )
        _check_outputs(options, len(analysis.by_tuning))  # Now that the inputs are known.
        with results_kept(recording, awaits_reader=options.json) as outputs:
            outputs.open_table(options.events, event_columns(settings.unit))
            return _analyze(analysis, recording, outputs, options)


def _analyze(
    analysis: Analysis, recording: Recording, outputs: Outputs, options: argparse.Namespace
) -> int:
    reports, events = [], list[Event]()
    if recording.is_live:
        analysis.on_event = lambda each: outputs.add_row(
            each, recording.utc_of(each.offset, each.time)
        )
    if is_radio(options.file) and options.duration is None:
        say("with no --duration, it goes on until Ctrl-C, which keeps the results")
    with tqdm(total=analysis.samples, unit="S", unit_scale=True, leave=False, disable=None) as bar:
        for number, tuning in enumerate(analysis.tunings(outputs.progress(bar.update)), 1):
            device, most = analysis.device, options.peaks
            signals = strongest_signals(tuning.snapshot, most) if most else []
            asked_for = measured(tuning.snapshot, options, recording.samp_rate is not None)
            reports.append(tuning_report(tuning, recording, signals) | asked_for)
            events += tuning.events
            if options.npz:
                with outputs.attempt():
                    tuning.snapshot.save(
                        _numbered(options.npz, number),
                        waterfall_db=tuning.waterfall.db,
                        waterfall_s=_seconds(recording, tuning.waterfall.begins),
                        **percentile_traces(tuning.snapshot, options),
                    )
            if options.png:
                with outputs.attempt():
                    path = _numbered(options.png, number)
                    _draw(path, tuning, signals, recording, device, options)

    summary = summary_of(reports, recording, analysis, tuning) | shared.counts_of_radio(recording)
    status = shared.end_of_radio(recording)
    if options.mask is not None or options.learn:
        summary.update(events=analysis.event_count, captures_lost=analysis.captures_lost)
    if options.events and not recording.is_live:
        save_events(options.events, sorted(events, key=lambda event: event.offset))
    if len(reports) > 1:
        files = (
            "; files for the later ones end in -2, -3, ..." if options.npz or options.png else ""
        )
        say(f"the recording has {len(reports)} tunings{files}")
    if summary["bad_spectra"]:
        say(f"warning: {summary['bad_spectra']} bad spectra (NaN, Inf or over +200 dBFS) left out")
    outputs.print(json.dumps(without_nan(summary)) if options.json else as_text(summary, recording))
    return outputs.status(status or int(bool(analysis.captures_lost)))


def _numbered(path: str, number: int) -> Path:
    given = Path(path)
    return given if number == 1 else given.with_stem(f"{given.stem}-{number}")


def _seconds(recording: Recording, samples: Array) -> Array:
    return np.array([recording.seconds_at(sample) for sample in samples.tolist()], float)


def _draw(
    path: Path,
    tuning: Tuning,
    signals: list[dict[str, float]],
    recording: Recording,
    device: Device,
    options: argparse.Namespace,
) -> None:
    from gr_afterglow.offline.illustration import level_range, waterfall_rows
    from gr_afterglow.offline.picture import Picture, save_picture

    limits = level_range(tuning.snapshot, device, options.ref_level, options.range_db)
    rows, rate = tuning.waterfall, tuning.snapshot.settings.samp_rate
    # As if the whole recording had this tuning's rate.
    begins, ends = (_seconds(recording, edges) * rate for edges in (rows.begins, rows.ends))
    picture = Picture(
        title=shared.title_of(recording.name),
        snapshot=tuning.fine,
        level_range=limits,
        rate_known=recording.samp_rate is not None,
        center_known=tuning.center_freq is not None,
        rows=waterfall_rows(rows.db, begins, ends, limits, device if options.equalize else None),
        peaks=[(signal["freq_hz"], signal["db"]) for signal in signals],
        mask_db=tuning.mask_db,
        percentiles=options.percentile,
    )
    save_picture(picture, path)
