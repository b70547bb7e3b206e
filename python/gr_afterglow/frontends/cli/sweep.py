"""afterglow sweep"""

import argparse
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from typing import Any

from tqdm import tqdm

from gr_afterglow.core import checks
from gr_afterglow.core.errors import InputError, SettingsError
from gr_afterglow.core.files import protected
from gr_afterglow.core.settings.declaring import declarations
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.radio import AUTOMATIC, RadioSettings
from gr_afterglow.core.settings.reading import Overrides
from gr_afterglow.core.settings.sweep import (
    NOT_OF_A_SWEEP,
    SweepOutput,
    SweepSettings,
    SweepWatching,
    sweep_settings,
)
from gr_afterglow.core.settings.viewing import Looks
from gr_afterglow.core.sigmf import utc
from gr_afterglow.core.units import engineering, printable
from gr_afterglow.engine.sweep.engine import SweepEngine
from gr_afterglow.engine.sweep.power_csv import STANDARD_OUTPUT
from gr_afterglow.live.sweep_driver import SweepDriver
from gr_afterglow.offline.signals import strongest_signals
from gr_afterglow.offline.sweeps import SweepSummary
from gr_afterglow.results.events import Event
from gr_afterglow.results.passes import Pass, without_holes
from gr_afterglow.results.signals import Signal
from gr_afterglow.sources.radios.address import is_radio
from gr_afterglow.sources.radios.radio import Radio

from . import options as shared
from .analyze import add_mask, add_results
from .commands import say
from .measuring import add_measurements, check_measurements
from .outputs import Outputs, results_kept
from .sweep_results import SweepResults, counted, summary_for, watching_of

_LOWEST_TOP = 1e4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="SOURCE", help="rtl_tcp://HOST:PORT or soapy:ARGS")
    sweep = parser.add_argument_group("the sweep")
    add = sweep.add_argument
    add("--range", type=shared.band, required=True, metavar="LOW:HIGH", help="such as 88M:108M")
    add("--rbw", type=shared.number, metavar="HZ", help="choose the FFT size for this resolution")
    shared.add_flags(
        sweep, SweepSettings, *declarations(SweepSettings).keys() - set(NOT_OF_A_SWEEP)
    )
    shared.add_flags(sweep, SweepOutput)
    shared.add_device(sweep)
    radio = parser.add_argument_group("the radio")
    shared.add_flags(radio, Overrides, "samp_rate", "channel", "swap_iq")
    shared.add_flags(radio, RadioSettings, "gain", "antenna", "ppm")
    add_results(parser)
    add_measurements(parser, of_samples=False)
    watch = parser.add_argument_group("a mask and signals, across the span")
    add_mask(watch)
    shared.add_flags(watch, SweepWatching)
    shared.add_ignore(watch)
    window = parser.add_argument_group("the window")
    window.add_argument("--view", action="store_true", help="show the sweep as it goes")
    window.add_argument("--screenshot", metavar="OUT", help="with --count: save the window as PNG")
    shared.add_flags(window, Looks, "colormap", "band_plan")
    parser.set_defaults(reference=None)


def settings_of(options: argparse.Namespace, samp_rate: float, input_type: str) -> SweepSettings:
    low, high = options.range
    keywords = shared.analysis_keywords(options, SweepSettings)
    keywords |= {
        "samp_rate": samp_rate,
        "input_type": input_type,
        "freq_low": low,
        "freq_high": high,
    }
    return sweep_settings(**keywords)


def check_range(options: argparse.Namespace) -> None:
    if not is_radio(options.file):
        raise InputError(
            f"{printable(options.file)} cannot be tuned: a sweep needs rtl_tcp://HOST:PORT or "
            "soapy:ARGS. For a sweep's CSV, use analyze or view"
        )
    if 0 < options.range[1] < _LOWEST_TOP:
        low, high = options.range
        raise SettingsError(f"--range is in hertz; did you mean {low:g}M:{high:g}M?")


def _check(options: argparse.Namespace) -> SweepWatching:
    """What needs no radio."""
    check_range(options)
    checks.whole("--peaks", options.peaks, 0, 1024)
    if options.screenshot and not options.count:
        raise SettingsError("--screenshot needs --count")
    if options.csv_trace and not options.csv:
        raise SettingsError("--csv-trace needs --csv")
    rules = shared.given(options, SweepWatching) | {"ignore": options.ignore or ()}
    if not options.detect and (idle := [name for name, value in rules.items() if value]):
        raise SettingsError(f"--{idle[0].replace('_', '-')} needs --signals")
    if options.samp_rate:
        settings_of(options, options.samp_rate, "cf32")
    csv = None if options.csv == STANDARD_OUTPUT else options.csv
    shared.check_outputs(csv, options.png, options.npz, options.events, options.screenshot)
    return watching_of(options, **rules)


def run(options: argparse.Namespace) -> int:
    # The CSV may be what standard output is for.
    takes_output = options.csv in (STANDARD_OUTPUT, "/dev/stdout")
    with (
        protected(shared.tables(options)),
        redirect_stdout(sys.stderr if takes_output else sys.stdout),
    ):
        watching, output = _check(options), SweepOutput(**shared.given(options, SweepOutput))
        has_window, show = options.view or bool(options.screenshot), _show_progress
        if has_window:
            from .sweep_view import prepare_window

            show = prepare_window(options)  # type: ignore[assignment]
        with shared.open_radio(options, not options.count, has_window, is_swept=True) as radio:
            settings = settings_of(options, radio.samp_rate or 0, radio.input_type)
            check_measurements(options, [settings])
            placement = Placement(device=options.device)
            driver = SweepDriver(radio, settings, placement, watching, output)
            with results_kept(radio, awaits_reader=options.json and not takes_output) as outputs:
                return _sweep(driver, show, outputs, options)


def _sweep(
    driver: SweepDriver,
    show: Callable[[SweepDriver], None],
    outputs: Outputs,
    options: argparse.Namespace,
) -> int:
    engine, radio = driver.engine, driver.radio
    summary, status = summary_for(engine, outputs, options), 0
    if not options.json:
        engine.listeners.append(partial(_print_findings, outputs))
    describe(engine, options)
    try:
        show(driver)
    except OSError as error:  # Of the CSV. The other results are kept.
        say(f"error: {error}")
        status = 1
    with outputs.attempt():
        engine.finish()
    status = status or shared.end_of_radio(radio)
    if summary.axis == engine.settings.axis:  # Else no dwell has been made with these bins.
        _report(engine, radio, summary, outputs, options)
    elif not (status or options.view):
        raise InputError(f"{radio.name}: every spectrum is bad (NaN, Inf or over +200 dBFS)")
    return outputs.status(status)


def _show_progress(driver: SweepDriver) -> None:
    engine, count = driver.engine, driver.engine.output.count
    tunings = len(engine.scan.plan)
    with tqdm(total=count and count * tunings, unit="tuning", leave=False, disable=None) as bar:
        driver.run(lambda: bar.update(engine.sweeps * tunings + engine.scan.tuning - bar.n))


def _promise(engine: SweepEngine) -> str:
    revisit, certain = (
        engineering(s, "s", 3) for s in (engine.revisit_time, engine.shortest_event)
    )
    return f"revisit time {revisit}: a signal of {certain} or longer is certain to be seen"


def describe(engine: SweepEngine, options: argparse.Namespace) -> None:
    settings, tunings = engine.settings, len(engine.scan.plan)
    settle, dwell = (engineering(s, "s", 3) for s in (engine.settling_time, settings.dwell_time))
    rbw = engineering(settings.rbw_hz, "Hz")
    say(
        f"{counted(tunings, 'tuning')}, each {settle} to settle and {dwell} to look; "
        f"FFT {settings.fft_size}, RBW {rbw}"
    )
    say(f"planned {_promise(engine)}")
    if options.gain in (None, AUTOMATIC):
        say("an automatic gain would make steps between the tunings; --gain DB holds it")
    if not (options.count or options.view):
        say("Ctrl-C ends the sweep, and keeps its results")


def _print_findings(
    outputs: Outputs, whole: Pass | None, events: list[Event], signals: list[Signal]
) -> None:
    for event in events:
        place, level = engineering(event.peak_freq, "Hz", 7), f"{event.peak_db:.1f} {event.unit}"
        outputs.print(f"{utc(event.time)}  over the mask at {place}, {level}")
    for each in signals if whole else ():
        width = engineering(each.bandwidth_hz, "Hz", 3)
        place = f"{engineering(each.center_freq, 'Hz', 7)}, {width} wide"
        level = f"{each.power_db:.1f} {each.unit}, SNR {each.snr_db:.1f} dB"
        state = "is on" if each.ongoing else f"has gone, after {engineering(each.duration, 's', 3)}"
        outputs.print(f"{utc(each.time)}  signal {each.number} {state}: {place}, {level}")


def _report(
    engine: SweepEngine,
    radio: Radio,
    summary: SweepSummary,
    outputs: Outputs,
    options: argparse.Namespace,
) -> None:
    snapshot, settings = engine.snapshot(), engine.settings
    peaks = strongest_signals(without_holes(snapshot), options.peaks) if options.peaks else []
    results, rbw = (
        SweepResults(radio.name, engine, summary, snapshot, peaks, outputs),
        engineering(settings.rbw_hz, "Hz", 3),
    )
    tunings = (
        f"{counted(len(engine.scan.plan), 'tuning')} at {engineering(settings.samp_rate, 'S/s', 6)}"
    )
    results.save(
        options, [tunings, f"RBW {rbw}", f"revisit time {engineering(engine.revisit_time, 's', 3)}"]
    )
    facts: dict[str, Any] = {
        "samp_rate": settings.samp_rate,
        "fft_size": settings.fft_size,
        "tunings": len(engine.scan.plan),
        "missed_tunings": engine.missed_tunings,
        "shortest_event": engine.shortest_event,
        "bad_spectra": snapshot.bad_spectra,
        "dropped": radio.receiver.ledger.dropped,
        **vars(engine.losses),
    }
    if options.detect:
        facts["signals"] = [vars(each) for each in summary.signals.values()]
    lines = [
        f"{tunings}, RBW {rbw}, on {engine.device.name}",
        _promise(engine),
        *engine.losses.in_words(),
    ]
    if engine.missed_tunings:
        lines.append(f"{engine.missed_tunings:,} tunings were refused")
    if snapshot.bad_spectra:
        lines.append(f"{snapshot.bad_spectra:,} bad spectra left out")
    results.show(options, facts, lines)
