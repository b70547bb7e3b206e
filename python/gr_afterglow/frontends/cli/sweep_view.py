"""The window of `afterglow sweep --view`, and of `afterglow view` for a table of sweeps."""

import argparse
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from gr_afterglow.core.errors import describe
from gr_afterglow.core.settings.sweep import SweepWatching
from gr_afterglow.core.settings.viewing import Looks
from gr_afterglow.live.sweep_driver import SweepDriver
from gr_afterglow.live.sweep_hub import SweepHub
from gr_afterglow.live.sweep_stop import SweepHubs
from gr_afterglow.live.tuner import RadioTuner
from gr_afterglow.sources.recordings.sweep_table import SweepTable

from . import options as shared
from .sweep_tables import report_left_out, table_engine
from .windows import LONGEST_DELAY, also_shown_by, run_window


class _Feeder(threading.Thread):
    def __init__(self, work: Callable[[], None], fail: Callable[[str], None]) -> None:
        super().__init__(name="afterglow-player", daemon=True)
        self._work, self._fail = work, fail
        self.failure: Exception | None = None

    def run(self) -> None:
        try:
            self._work()
        except Exception as error:
            self.failure = error
            self._fail(describe(error))


def _looks(options: argparse.Namespace, name: str) -> Looks:
    fits_range = options.ref_level is None and options.range_db is None
    return Looks(**shared.given(options, Looks), title=shared.title_of(name), auto_range=fits_range)


def _show(
    app: Any,
    window: Any,
    page: Any,
    hub: SweepHub,
    feeder: _Feeder,
    stop: Callable[[], None],
    screenshot: str | None,
) -> None:
    window.resize(1280, 720)
    window.show()
    feeder.start()
    try:
        run_window(app, page, lambda: bool(screenshot) and not feeder.is_alive() and hub.settled)
    finally:
        stop()
        feeder.join()
    if feeder.failure:
        raise feeder.failure
    if screenshot and window.isVisible():
        page.save_png(screenshot)


def prepare_window(options: argparse.Namespace) -> Callable[[SweepDriver], None]:
    """Raises if there is no screen. What it returns shows a sweep."""
    from gr_afterglow.frontends.qt import application

    return partial(_show_sweep, application(offscreen_will_do=bool(options.screenshot)), options)


def _show_sweep(app: Any, options: argparse.Namespace, driver: SweepDriver) -> None:
    from gr_afterglow.frontends.qt.sweep_window import SweepWindow

    radio = driver.radio
    hubs = SweepHubs(driver.engine, options.waterfall or "max", RadioTuner(radio))
    radio.tell, radio.receiver.longest_backlog = also_shown_by(radio.tell, hubs.say), LONGEST_DELAY
    window = SweepWindow(hubs, _looks(options, radio.name).replace(show_signals=options.detect))

    def work() -> None:
        driver.run(lambda: setattr(hubs.stop, "dropped", radio.receiver.ledger.dropped))
        if failure := radio.receiver.failure:
            hubs.fail(describe(failure))

    # A signal may have stopped the radio, and then the window closes.
    window.watch(lambda: radio.is_stopped)
    try:
        _show(
            app,
            window,
            window.sweep,
            hubs.sweep,
            _Feeder(work, hubs.fail),
            radio.receiver.stop,
            options.screenshot,
        )
    except KeyboardInterrupt:
        radio.stop()


class TableWindow:
    """If it cannot be shown, the constructor raises."""

    def __init__(self, table: SweepTable, options: argparse.Namespace) -> None:
        from gr_afterglow.frontends.qt import application
        from gr_afterglow.frontends.qt.widget import SpectrumWidget

        self._table, self._screenshot = table, options.screenshot
        self._app = application(offscreen_will_do=bool(options.screenshot))
        self._engine = table_engine(
            table, options, SweepWatching(mask_db=shared.mask_from(options.mask))
        )
        self._hub = SweepHub(self._engine, "max")
        self._hub.is_whole = table.is_file or bool(options.screenshot)
        self.widget = SpectrumWidget(self._hub, _looks(options, table.name))

    def _work(self) -> None:
        for sweep in self._table.sweeps():
            self._engine.add(sweep.db, sweep.begin, sweep.end)
            if count := sum(self._table.left_out.values()):
                self._hub.remark = f"{count:,} lines could not be read, and are left out"

    def show(self) -> None:
        feeder = _Feeder(self._work, partial(setattr, self._hub, "error"))
        try:
            _show(
                self._app,
                self.widget,
                self.widget,
                self._hub,
                feeder,
                self._table.stop,
                self._screenshot,
            )
        finally:
            self._hub.abandon()
        report_left_out(self._table)
