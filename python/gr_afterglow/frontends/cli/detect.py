"""afterglow detect"""

import argparse
import json
from dataclasses import replace

from tqdm import tqdm

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.files import protected
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import declarations
from gr_afterglow.core.settings.detector import Detecting, Extracting
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.without_histogram import OF_THE_HISTOGRAM
from gr_afterglow.core.sigmf import utc
from gr_afterglow.core.units import engineering
from gr_afterglow.offline.annotations import Annotations
from gr_afterglow.offline.detection import Detection
from gr_afterglow.results.signals import SIGNAL_COLUMNS, Signal, save_signals
from gr_afterglow.sources.radios.address import is_radio
from gr_afterglow.sources.recordings.recording import Recording
from gr_afterglow.sources.source import settings_for

from . import options as shared
from .commands import say
from .outputs import Outputs, results_kept

_HEADS = "#", "offset", "time", "duration", "centre", "width", "power", "SNR", ""
_LINE = "{:>5} {:>11} {:>{when}} {:>10} {:>16} {:>10} {:>12} {:>8}  {}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "file", nargs="?", metavar="SOURCE", help="a recording, - for stdin, or a radio"
    )
    source.add_argument("--demo", action="store_true", help="the demo scene instead of a file")
    shared.add_source(parser)
    signals = parser.add_argument_group("what a signal is")
    shared.add_flags(signals, Detecting)
    shared.add_ignore(signals)
    results = parser.add_argument_group("results")
    add = results.add_argument
    add("--json", action="store_true", help="print one JSON object instead of text")
    add("--csv", metavar="OUT", help="save the signals as CSV")
    add("--annotate", metavar="OUT", help="save NAME.sigmf-meta, with an annotation for each")
    add("--extract", metavar="DIR", help="cut each signal out, and save it here as SigMF")
    shared.add_flags(results, Extracting)
    analysis = parser.add_argument_group("the analysis")
    for group in (Settings, Placement):
        shared.add_flags(analysis, group, *declarations(group).keys() - set(OF_THE_HISTOGRAM))
    shared.add_rbw(analysis.add_argument)
    parser.set_defaults(reference=None)


def _detection(options: argparse.Namespace, recording: Recording) -> Detection:
    cutting = shared.given(options, Extracting)
    if cutting and not options.extract:
        raise SettingsError(f"--{next(iter(cutting)).replace('_', '-')} needs --extract")
    return Detection(
        recording,
        recording.stretches(*shared.span_of(recording, options)),
        settings_for(recording, **shared.analysis_keywords(options)),
        shared.placement(options),
        Detecting(ignore=options.ignore or (), **shared.given(options, Detecting)),
        Extracting(capture_dir=options.extract, **cutting),
    )


def _line(signal: Signal | None, recording: Recording) -> str:
    """With None, the heads of the columns."""
    is_dated = recording.is_live or recording.captures[0].time is not None
    when = 27 if is_dated else 12
    if signal is None:
        return _LINE.format(*_HEADS, when=when).rstrip()
    time = f"{signal.time:.6f} s" if recording.samp_rate else f"{signal.time:.0f}"
    if recording.is_live:
        time = utc(recording.utc_of(signal.offset, signal.time))
    elif is_dated and recording.samp_rate:
        time = utc(signal.time)
    places = f"{signal.duration:.0f}", f"{signal.center_freq:+.5f}", f"{signal.bandwidth_hz:.5f}"
    if recording.samp_rate:
        digits = len(f"{abs(signal.center_freq) / signal.bandwidth_hz:.0f}") + 3
        places = (
            engineering(signal.duration, "s", 3),
            engineering(signal.center_freq, "Hz", digits),
            engineering(signal.bandwidth_hz, "Hz", 3),
        )
    notes = [word for word, holds in (("DC", signal.dc), ("ongoing", signal.ongoing)) if holds]
    levels = f"{signal.power_db:.1f} {signal.unit}", f"{signal.snr_db:.1f} dB", ", ".join(notes)
    return _LINE.format(signal.number, signal.offset, time, *places, *levels, when=when).rstrip()


def run(options: argparse.Namespace) -> int:
    with shared.open_samples(options) as recording, protected(shared.tables(options)):
        shared.check_outputs(options.csv, options.annotate)
        if options.annotate and is_radio(options.file):
            raise SettingsError("--annotate needs a recording; --extract saves a radio's signals")
        annotations = Annotations(options.annotate, recording) if options.annotate else None
        detection = _detection(options, recording)
        shared.describe_choices(detection.engine.settings, options)
        with results_kept(recording, awaits_reader=options.json) as outputs:
            outputs.open_table(options.csv, SIGNAL_COLUMNS)
            signals, count = _search(detection, recording, outputs, options)
            if not recording.is_live:
                signals = [replace(each, number=number) for number, each in enumerate(signals, 1)]
                detection.cut_out(signals)
                if options.csv:
                    save_signals(options.csv, signals)
            with outputs.attempt():
                if annotations and (done := annotations.save(signals)):
                    say(done)
            outputs.print(*_report(options, recording, detection, signals, count))
            return outputs.status(shared.end_of_radio(recording) or int(detection.captures[1] > 0))


def _search(
    detection: Detection, recording: Recording, outputs: Outputs, options: argparse.Namespace
) -> tuple[list[Signal], int]:
    """The signals in order, if they are needed later, and how many there were."""
    latest, count = dict[int, Signal](), 0
    is_listed = recording.is_live and not options.json
    keeps = not is_listed or options.annotate  # A live source may run for weeks.
    if is_listed:
        outputs.print(_line(None, recording))
    quiet = True if is_listed else None
    with tqdm(
        total=detection.samples, unit="S", unit_scale=True, leave=False, disable=quiet
    ) as bar:
        for signal in detection.signals(outputs.progress(bar.update)):
            count = max(count, signal.number)  # A long one is reported twice.
            if keeps:
                latest[signal.number] = signal
            if recording.is_live:
                outputs.add_row(signal, recording.utc_of(signal.offset, signal.time))
            if is_listed:
                outputs.print(_line(signal, recording))
    return sorted(latest.values(), key=lambda signal: (signal.offset, signal.freq_low)), count


def _report(
    options: argparse.Namespace,
    recording: Recording,
    detection: Detection,
    signals: list[Signal],
    count: int,
) -> list[str]:
    (saved, lost), losses = detection.captures, detection.engine.losses
    if detection.bad_spectra:
        say(f"warning: {detection.bad_spectra} bad spectra (NaN, Inf or over +200 dBFS) left out")
    if options.json:
        counts = {"samples": detection.samples_read, "bad_spectra": detection.bad_spectra}
        counts |= vars(losses) | {"captures": saved, "captures_lost": lost}
        counts |= shared.counts_of_radio(recording)
        listed = [vars(signal) for signal in signals]
        return [json.dumps({"signals": listed, "samp_rate": recording.samp_rate, **counts})]
    lines = []
    if signals and not recording.is_live:
        lines = [_line(each, recording) for each in (None, *signals)]
    cut = f"; {saved} saved in {options.extract}, {lost} lost" if options.extract else ""
    counted = "1 signal" if count == 1 else f"{count} signals"
    return [*lines, f"{counted} in {detection.samples_read:,} samples{cut}", *losses.in_words()]
