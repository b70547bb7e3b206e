"""afterglow view"""

import argparse
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.files import protected
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.trigger import Capturing, TriggerSettings
from gr_afterglow.core.settings.viewing import WINDOW_LEVELS, Looks, WaterfallRows
from gr_afterglow.engine.analyzer_engine import AnalyzerEngine
from gr_afterglow.engine.trigger.watcher import TriggerWatcher
from gr_afterglow.live.engine_hub import EngineHub
from gr_afterglow.live.player import Player
from gr_afterglow.results import style
from gr_afterglow.sources.recordings.recording import Recording
from gr_afterglow.sources.source import no_good_spectrum, settings_for, too_short

from . import options as shared

# Paces a recording whose rate is unknown. It is never shown.
_STAND_IN_RATE = 1e6
_SPAN = 10.0
_ROWS_IN_SPAN = 300


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", metavar="FILE", help="- for stdin; none for the demo")
    shared.add_recording(parser)
    shared.add_settings(parser, levels=WINDOW_LEVELS)
    window = parser.add_argument_group("the window")
    add = window.add_argument
    add("--speed", type=float, metavar="X", help="times true speed (default 1); 0 for the fastest")
    add("--loop", action="store_true", help="start again at the end")
    add("--screenshot", metavar="OUT", help="play to the end, save the window as PNG, and exit")
    shared.add_flags(window, Looks)
    shared.add_flags(window, WaterfallRows)
    add("--mask", metavar="DB|CSV", help="arm a trigger: one level, or a file of points")
    shared.add_flags(window, Capturing, "capture_dir")


def _settings(options: argparse.Namespace, recording: Recording, seconds: float) -> Settings:
    keywords = {"levels": WINDOW_LEVELS, **shared.analysis_keywords(options)}
    settings = settings_for(recording, **keywords)
    if recording.samp_rate is None:
        if options.reference:
            raise SettingsError("--reference needs the sample rate; give --rate")
        settings = settings.replace(samp_rate=_STAND_IN_RATE)
    shared.describe_choices(settings, options)
    if seconds >= _SPAN:
        return settings
    # A short recording gets shorter frames, so that it still fills the waterfall.
    return settings.replace(
        spectra_per_frame=max(1, int(seconds * settings.spectrum_rate / _ROWS_IN_SPAN))
    )


def run(options: argparse.Namespace) -> int:
    if options.speed is not None and not 0 <= options.speed < 1e9:
        raise SettingsError(f"--speed must be 0 or more, not {options.speed}")
    shared.check_outputs(options.screenshot)
    with shared.open_and_describe(options) as recording, protected(shared.tables(options)):
        shared.check_outputs(options.screenshot)  # Now that the inputs are known.
        return _show(options, recording)


def _show(options: argparse.Namespace, recording: Recording) -> int:
    from gr_afterglow.frontends.qt import application
    from gr_afterglow.frontends.qt.look import Units
    from gr_afterglow.frontends.qt.viewer import Transport
    from gr_afterglow.frontends.qt.widget import SpectrumWidget

    first, stop = span = shared.span_of(recording, options)
    rate, seekable = recording.samp_rate or _STAND_IN_RATE, recording.samples is not None
    length = min((n for n in (stop, recording.samples) if n is not None), default=2**62) - first
    seconds = length / rate
    if recording.samp_rate:  # It may change.
        seconds = recording.seconds_at(first + length) - recording.seconds_at(first)
    settings = _settings(options, recording, seconds)
    if length < settings.length:
        raise too_short(recording, length, settings)
    if options.capture_dir and recording.samp_rate is None:
        raise SettingsError("--capture-dir needs the sample rate; give --rate")
    looks = Looks(**shared.given(options, Looks))
    rows = WaterfallRows(**shared.given(options, WaterfallRows))
    app = application(offscreen_will_do=bool(options.screenshot))
    wanted = {**shared.given(options, Capturing), "mask_db": shared.mask_from(options.mask)}
    trigger = TriggerWatcher(TriggerSettings.pop_from(wanted))
    engine = AnalyzerEngine(settings, shared.placement(options), (rows.waterfall,), trigger)
    fits_range = options.ref_level is None and options.range_db is None
    if fits_range and seekable:
        _fit_range(engine, recording, first, length)
    hub, units = EngineHub(engine, trigger), Units(None if recording.samp_rate else rate)
    looks = looks.replace(
        title=Path(recording.name).name,
        waterfall_span=min(max(seconds, 1e-5), _SPAN),
        auto_range=fits_range and not seekable,
    )
    widget = SpectrumWidget(hub, looks, units)
    # A pipe sets its own pace.
    speed = float(seekable and not options.screenshot) if options.speed is None else options.speed
    loop = (options.loop or options.file is None) and not options.screenshot
    player = Player(recording, hub, span, speed, loop)
    if seekable:
        Transport(widget, player, units)
    widget.resize(1280, 720)
    widget.show()
    player.start()
    try:
        _run_window(app, widget, lambda: bool(options.screenshot) and player.ended and hub.settled)
        if player.failure:
            raise player.failure
        if player.ended and hub.bad_spectra and not hub.good_spectra:
            raise no_good_spectrum(recording.name)
        if options.screenshot and widget.isVisible():
            if player.position - first < settings.length:
                raise too_short(recording, player.position - first, settings)
            widget.save_png(options.screenshot)
    finally:
        player.stop()
    player.health.report(recording)
    return 0


def _fit_range(
    engine: AnalyzerEngine[Settings], recording: Recording, first: int, length: int
) -> None:
    """From glimpses along the recording, before it plays."""
    scout = AnalyzerEngine(engine.settings, Placement(device=engine.device))
    glimpse = max(2**16, engine.settings.length)
    for start in range(first, first + length, max(glimpse, length // 32)):
        for block in recording.blocks(start, min(start + glimpse, first + length)):
            scout.feed(block)
        scout.mark_gap()
    totals = scout.snapshot()
    low, high = style.range_for(totals.mean_db, float(totals.max_db.max()))
    engine.configure(ref_level=high, range_db=high - low)


def _run_window(app: Any, widget: Any, finished: Callable[[], bool]) -> None:
    """Until the window closes, `finished()` holds for a while, or Ctrl-C."""
    from PyQt5 import QtCore

    interrupted, calm = False, 0

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True

    def check() -> None:
        nonlocal calm
        calm = calm + 1 if finished() and not widget.plots.stale else 0
        if interrupted or calm > 3:
            app.exit()

    previous = signal.signal(signal.SIGINT, interrupt)
    timer = QtCore.QTimer(interval=50, timeout=check)
    timer.start()
    try:
        app.exec_()
    finally:
        signal.signal(signal.SIGINT, previous)
    if interrupted:
        raise KeyboardInterrupt
