"""`afterglow view` for a log."""

import argparse
import os
import threading

from gr_afterglow.core.errors import AfterglowError, SettingsError
from gr_afterglow.core.files import protected
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import Group
from gr_afterglow.core.settings.logs import USUAL_PORT, Serving
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.radio import RadioSettings
from gr_afterglow.core.settings.reading import Overrides, Span
from gr_afterglow.core.settings.trigger import Capturing
from gr_afterglow.core.settings.viewing import Looks, WaterfallRows
from gr_afterglow.live.log_hub import LogHub
from gr_afterglow.log.folder import FILE
from gr_afterglow.log.reader import Log, open_log

from . import options as shared
from .log_options import span_in
from .process import first_interrupt_calls
from .serving import TOKEN_FILE, server_of
from .windows import run_window

_LEVELS = "ref_level", "range_db"
_OF_A_STREAM = "rbw", "reference", "speed", "loop", "mask"
_OF_THE_WINDOW = "screenshot", "since", "until", "last", *_LEVELS


def view_log(options: argparse.Namespace) -> int:
    log, groups = open_log(options.file), (Overrides, Span, RadioSettings, Settings, Placement)
    why = "does nothing for a log, which is shown as it was written"
    _refuse(options, why, _LEVELS, (*groups, Capturing), _OF_A_STREAM)
    return _serve(log, options) if options.serve else _show(log, options)


def _refuse(
    options: argparse.Namespace,
    why: str,
    allowed: tuple[str, ...],
    groups: tuple[type[Group], ...],
    others: tuple[str, ...],
) -> None:
    rest = {name: value for name, value in vars(options).items() if name not in allowed}
    shared.refuse_flags(argparse.Namespace(**rest), why, *groups, others=others)


def _serve(log: Log, options: argparse.Namespace) -> int:
    why, stopped = "is for the window, and cannot go with --serve", threading.Event()
    _refuse(options, why, ("colormap",), (Looks, WaterfallRows), _OF_THE_WINDOW)
    with server_of(options) as server, first_interrupt_calls(stopped.set):
        assert server
        token = log.path / TOKEN_FILE
        server.start(None, log.path, token if os.access(log.path, os.W_OK) else None)
        stopped.wait()
    return 130


def _show(log: Log, options: argparse.Namespace) -> int:
    shared.refuse_flags(options, "needs --serve", Serving)
    if options.last == 0:
        raise SettingsError("--last must be above 0")
    screenshot, (since, until) = options.screenshot, span_in(log, options)
    with protected([log.path / FILE, *shared.tables(options)]):
        shared.check_outputs(screenshot)
    levels = {name: db for name in _LEVELS if (db := getattr(options, name)) is not None}
    looks = Looks(**shared.given(options, Looks), title=log.path.name, auto_range=not levels)
    rows = WaterfallRows(**shared.given(options, WaterfallRows))
    hub = LogHub(log.path, rows.waterfall, since, until, options.last, follows=not screenshot)
    try:
        from gr_afterglow.frontends.qt import application
        from gr_afterglow.frontends.qt.log_window import LogWindow

        app = application(offscreen_will_do=bool(screenshot))
    except ImportError as error:
        hint = f"--serve {USUAL_PORT} shows the log in a browser"
        raise AfterglowError(f"{error}; {hint}") from error
    window = LogWindow(hub, looks)
    try:
        window.scale.follow(levels)
        window.resize(1280, 720)
        window.show()
        run_window(app, window, lambda: bool(screenshot))
    finally:
        hub.abandon()
    if screenshot and window.isVisible():
        if hub.failure:
            raise hub.failure
        window.save_png(screenshot)
    return 0
