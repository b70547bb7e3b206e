"""afterglow view"""

import argparse
import os
from contextlib import ExitStack
from functools import partial
from typing import Any

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.files import protected
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.logs import Serving
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.trigger import Capturing, TriggerSettings
from gr_afterglow.core.settings.viewing import WINDOW_LEVELS, Looks, Replaying, WaterfallRows
from gr_afterglow.engine.analyzer_engine import AnalyzerEngine
from gr_afterglow.engine.trigger.watcher import TriggerWatcher
from gr_afterglow.engine.window_engine import WindowEngine
from gr_afterglow.live.engine_hub import EngineHub
from gr_afterglow.live.player import Player
from gr_afterglow.live.tape import FileStore, Tape
from gr_afterglow.live.tuner import RadioTuner
from gr_afterglow.log.folder import is_log
from gr_afterglow.results import style
from gr_afterglow.sources.radios.address import is_radio
from gr_afterglow.sources.radios.radio import Radio
from gr_afterglow.sources.recordings.recording import Recording
from gr_afterglow.sources.recordings.sweep_table import SweepTable
from gr_afterglow.sources.source import no_good_spectrum, settings_for, too_short

from . import options as shared
from .commands import say
from .log_options import add_span
from .serving import add_serving
from .sweep_view import TableWindow
from .windows import LONGEST_DELAY, also_shown_by, run_window

# Paces a recording whose rate is unknown. It is never shown.
_STAND_IN_RATE = 1e6
# A recording of up to this many seconds is shown whole: while it plays, and in a screenshot.
_WHOLE_PLAYING, _WHOLE_IN_SCREENSHOT = 1.0, 10.0
_RADIO_IN_SCREENSHOT = 1.0
_SOURCES = "a radio, a recording, a sweep's CSV, a log's folder, or - for stdin; none for the demo"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", metavar="SOURCE", help=_SOURCES)
    shared.add_source(parser)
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
    add_span(parser.add_argument_group("a log in the window"))
    add_serving(parser, "a log in a browser", "token_file", "public_name", "max_clients")


def _settings(options: argparse.Namespace, recording: Recording) -> Settings:
    keywords = {"levels": WINDOW_LEVELS, **shared.analysis_keywords(options)}
    settings = settings_for(recording, **keywords)
    if recording.samp_rate is None:
        if options.reference:
            raise SettingsError("--reference needs the sample rate; give --rate")
        settings = settings.replace(samp_rate=_STAND_IN_RATE)
    shared.describe_choices(settings, options)
    return settings


def run(options: argparse.Namespace) -> int:
    if is_log(options.file) or os.path.isdir(options.file or ""):
        from .view_log import view_log

        return view_log(options)
    shared.refuse_flags(options, "is for a log", Serving, others=("since", "until", "last"))
    if options.serve:
        raise SettingsError("--serve is for a log; afterglow monitor serves any other source")
    if options.speed is not None and not 0 <= options.speed < 1e9:
        raise SettingsError(f"--speed must be 0 or more, not {options.speed}")
    shared.check_outputs(options.screenshot)
    if is_radio(options.file):
        if options.speed is not None or options.loop:
            raise SettingsError("--speed and --loop are for recordings: a radio sets its own pace")
        if options.screenshot and options.duration is None:
            options.duration = _RADIO_IN_SCREENSHOT
            say(f"with no --duration, the screenshot is of {options.duration:g} s")
    opened: _Opened | None = _Opened(options)
    while opened:
        with opened.resources:
            opened = opened.show()
    return 0


class _Opened:
    """A recording with its window. If it cannot be shown, the constructor raises."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._next: _Opened | None = None
        self._table: TableWindow | None = None
        with ExitStack() as resources:
            source = shared.open_and_describe(options, as_complex=True)
            resources.callback(source.close)
            resources.enter_context(protected(shared.tables(options)))
            shared.check_outputs(options.screenshot)  # Now that the inputs are known.
            if isinstance(source, SweepTable):
                self._table = TableWindow(source, options)
                self._widget = self._table.widget
            else:
                self._prepare(options, source)
            self._offer_to_open()
            self.resources = resources.pop_all()

    def _offer_to_open(self) -> None:
        from gr_afterglow.frontends.qt.actions import Action

        self._widget.add_action("open", Action("", "Open a recording\u2026", "Ctrl+O", self._ask))

    def _prepare(self, options: argparse.Namespace, recording: Recording) -> None:
        from gr_afterglow.frontends.qt import application
        from gr_afterglow.frontends.qt.look import Units
        from gr_afterglow.frontends.qt.viewer import Transport
        from gr_afterglow.frontends.qt.widget import SpectrumWidget

        self._recording = recording
        first, stop = span = shared.span_of(recording, options)
        rate, seekable = recording.samp_rate or _STAND_IN_RATE, recording.samples is not None
        length = min((n for n in (stop, recording.samples) if n is not None), default=2**62) - first
        seconds = length / rate
        if recording.samp_rate:  # It may change.
            seconds = recording.seconds_at(first + length) - recording.seconds_at(first)
        settings = _settings(options, recording)
        if length < settings.length:
            raise too_short(recording, length, settings)
        if options.capture_dir and recording.samp_rate is None:
            raise SettingsError("--capture-dir needs the sample rate; give --rate")
        looks = Looks(**shared.given(options, Looks))
        rows = WaterfallRows(**shared.given(options, WaterfallRows))
        self._app = application(offscreen_will_do=bool(options.screenshot))
        wanted = {**shared.given(options, Capturing), "mask_db": shared.mask_from(options.mask)}
        trigger = TriggerWatcher(TriggerSettings.pop_from(wanted))
        engine = WindowEngine(settings, shared.placement(options), (rows.waterfall,), trigger)
        fits_range = options.ref_level is None and options.range_db is None
        if fits_range and seekable:
            _fit_range(engine, recording, first, length)
        tape = Tape(settings.sample_type, Replaying().replay_bytes)
        self._hub = EngineHub(engine, trigger, FileStore(recording) if seekable else tape)
        if isinstance(recording, Radio):
            self._hub.tuner, recording.receiver.longest_backlog = (
                RadioTuner(recording),
                LONGEST_DELAY,
            )
            recording.tell = also_shown_by(recording.tell, partial(setattr, self._hub, "remark"))
        whole = _WHOLE_IN_SCREENSHOT if options.screenshot else _WHOLE_PLAYING
        is_fitted = seconds <= whole or options.screenshot
        looks = looks.replace(
            title=shared.title_of(recording.name),
            waterfall_span=min(max(seconds, 1e-5), whole) if is_fitted else None,
            auto_range=fits_range and not seekable,
        )
        units = Units(None if recording.samp_rate else rate)
        self._widget = SpectrumWidget(self._hub, looks, units)
        # A pipe sets its own pace.
        usual = float(seekable and not options.screenshot)
        speed = usual if options.speed is None else options.speed
        loop = (options.loop or options.file is None) and not options.screenshot
        self._player = Player(recording, self._hub, span, speed, loop)
        if seekable:
            Transport(self._widget, self._player, units)
        self._widget.resize(1280, 720)

    def _ask(self) -> None:
        from PyQt5 import QtWidgets

        if path := QtWidgets.QFileDialog.getOpenFileName(self._widget, "Open a recording")[0]:
            # The flags that described the first recording do not fit another.
            parser = argparse.ArgumentParser()
            shared.add_source(parser)
            options = vars(self._options) | vars(parser.parse_args([])) | {"file": path}
            self._next = _Opened(argparse.Namespace(**options))
            self._next.replace(self._widget)

    def replace(self, widget: Any) -> None:
        self._widget.setGeometry(widget.geometry())
        widget.close()

    def show(self) -> "_Opened | None":
        """Returns the recording that the user has opened next."""
        if self._table:
            self._table.show()
            return self._next
        widget, player, hub, recording = self._widget, self._player, self._hub, self._recording
        screenshot = self._options.screenshot
        widget.show()
        player.start()
        try:
            run_window(self._app, widget, lambda: screenshot and player.ended and hub.settled)
            widget.finish_saving()
            if self._next:
                return self._next
            if player.failure:
                raise player.failure
            if player.ended and hub.bad_spectra and not hub.good_spectra:
                raise no_good_spectrum(recording.name)
            if screenshot and widget.isVisible():
                if (played := player.position - player.first) < hub.settings.length:
                    raise too_short(recording, played, hub.settings)
                widget.save_png(screenshot)
        finally:
            player.stop()
            hub.abandon()
        player.health.report(recording)
        if isinstance(recording, Radio):
            recording.report()
        return None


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
