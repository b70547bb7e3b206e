"""A table of sweeps, for `afterglow analyze` and `afterglow view`."""

import argparse
from dataclasses import replace

from gr_afterglow.core.errors import InputError, SettingsError
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.radio import RadioSettings
from gr_afterglow.core.settings.reading import Overrides, Span
from gr_afterglow.core.settings.sweep import SweepWatching
from gr_afterglow.core.settings.trigger import Capturing, Rules
from gr_afterglow.core.units import engineering
from gr_afterglow.engine.sweep.span import TableEngine
from gr_afterglow.offline.sweeps import peaks_of_table
from gr_afterglow.sources.recordings.sweep_table import SweepTable

from . import options as shared
from .commands import say
from .measuring import check_measurements
from .outputs import Outputs, results_kept
from .sweep_results import SweepResults, summary_for, watching_of

_OF_A_TABLE = {"window", "kaiser_beta", "unit", "offset_db", "calibration"}
_OF_A_TABLE |= {"levels", "ref_level", "range_db"}
_NEED_SAMPLES = ("rbw", "reference", "kurtosis", "distortion", "speed", "loop")


def table_engine(
    table: SweepTable, options: argparse.Namespace, watching: SweepWatching
) -> TableEngine:
    groups = Settings, Overrides, Span, RadioSettings, Capturing, Rules
    useless = [
        flag for name, flag in shared.flags_given(options, *groups) if name not in _OF_A_TABLE
    ]
    useless += [f"--{name}" for name in _NEED_SAMPLES if getattr(options, name, None)]
    if useless:
        raise SettingsError(f"{useless[0]} needs samples, and {table.name} is a table of sweeps")
    keywords = {n: v for n, v in shared.analysis_keywords(options).items() if n in _OF_A_TABLE}
    settings, writer = table.begin(keywords), table.writer
    guesses = [f"times are {'UTC' if writer.is_in_utc else 'local'}"]
    if "window" not in keywords:
        guesses.append(f"its window is {writer.window}")
    say(f"guessed that {writer.name} wrote it, and so that {' and '.join(guesses)}")
    return TableEngine(settings, shared.placement(options), watching, table.averages)


def report_left_out(table: SweepTable) -> int:
    if count := sum(table.left_out.values()):
        say(f"warning: {count:,} of its lines were left out")
    return count


def analyze_table(table: SweepTable, options: argparse.Namespace) -> int:
    # From the start, since a pipe's first sweep is given only once the second begins.
    with results_kept(table, awaits_reader=options.json) as outputs:
        _analyze(table, outputs, options)
        return outputs.status(shared.end_of_radio(table))


def _analyze(table: SweepTable, outputs: Outputs, options: argparse.Namespace) -> None:
    engine = table_engine(table, options, watching_of(options))
    check_measurements(options, [engine.settings])
    summary = summary_for(engine, outputs, options)
    for sweep in table.sweeps():
        engine.add(sweep.db, sweep.begin, sweep.end)
    if summary.axis is None:
        raise InputError(f"{table.name}: none of its levels is a number")
    snapshot = engine.snapshot()
    peaks = peaks_of_table(snapshot, table.averages, options.peaks) if options.peaks else []
    results = SweepResults(table.name, engine, summary, snapshot, peaks, outputs)
    every = f"one every {engineering(engine.revisit_time, 's', 3)}"
    bins = f"bins of {engineering(engine.settings.axis.bin_hz, 'Hz')}"
    results.save(options, [every, bins, f"as {table.writer.name} writes them"])
    facts = {
        "format": table.writer.name,
        "lines_left_out": report_left_out(table),
        "noise_floor_db": replace(
            snapshot, spectra=round(snapshot.spectra * table.averages)
        ).noise_floor(),
    }
    results.show(options, facts, [every])
