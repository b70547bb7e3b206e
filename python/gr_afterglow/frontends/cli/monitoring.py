"""What `afterglow monitor` does with each kind of source."""

import argparse
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.settings.detector import Detecting
from gr_afterglow.core.settings.logs import Logging
from gr_afterglow.core.settings.sweep import SweepOutput, SweepWatching
from gr_afterglow.core.settings.trigger import TriggerSettings
from gr_afterglow.core.settings.viewing import WINDOW_LEVELS
from gr_afterglow.core.sigmf import utc
from gr_afterglow.core.units import printable
from gr_afterglow.engine.sweep.span import SpanEngine
from gr_afterglow.engine.trigger.watcher import TriggerWatcher
from gr_afterglow.engine.window_engine import WindowEngine
from gr_afterglow.live.engine_hub import EngineHub
from gr_afterglow.live.hub import Hub
from gr_afterglow.live.player import Player
from gr_afterglow.live.sweep_driver import SweepDriver
from gr_afterglow.live.sweep_hub import SweepHub
from gr_afterglow.live.sweep_stop import SweepTuner
from gr_afterglow.live.tape import Tape
from gr_afterglow.live.tuner import RadioTuner
from gr_afterglow.monitor.logger import Logger
from gr_afterglow.monitor.stream import OUTPUTS, StreamLogger
from gr_afterglow.monitor.sweeps import SweepLogger
from gr_afterglow.sources.radios.radio import Radio
from gr_afterglow.sources.recordings.recording import Recording
from gr_afterglow.sources.recordings.sweep_table import SweepTable
from gr_afterglow.sources.source import no_good_spectrum, settings_for, too_short

from . import options as shared
from . import sweep
from .analyze import trigger_of
from .commands import say
from .process import first_interrupt_calls
from .serving import TOKEN_FILE
from .sweep_results import watching_of
from .sweep_tables import report_left_out, table_engine
from .windows import also_shown_by

if TYPE_CHECKING:
    from gr_afterglow.frontends.web.server import Server


class Monitor:
    def __init__(self, options: argparse.Namespace, server: "Server | None") -> None:
        self._options, self._server = options, server
        self._hub: Hub | None = None
        self._logger: Logger | None = None
        self._rules = Detecting(ignore=options.ignore or (), **shared.given(options, Detecting))
        self._logging = None
        if options.out is not None:
            self._logging = Logging(path=options.out, **shared.given(options, Logging))

    @contextmanager
    def _running(self, hub: Hub, name: str, stop: Callable[[], None]) -> Iterator[None]:
        """Whatever ends it, the log gets all that there is."""
        options, server, logger = self._options, self._server, self._logger
        with first_interrupt_calls(stop):
            try:
                if logger:
                    logger.open()
                    say(f"logging to {options.out}, within {logger.writer.budget / 2**20:,.0f} MiB")
                if server:
                    from gr_afterglow.frontends.web.broadcast import Broadcast

                    fits_range = options.ref_level is None and options.range_db is None
                    troubles = logger.troubles if logger else list
                    folder = logger.writer.folder if logger else None
                    server.title = shared.title_of(name)
                    broadcast = Broadcast(hub, server.wanted, fits_range, troubles)
                    server.start(broadcast, folder, folder and folder / TOKEN_FILE)
                self._hub = hub
                yield
            finally:
                if server:
                    server.close()
                if logger:
                    logger.close()

    def _report(self, status: int) -> int:
        assert self._hub
        lines = self._hub.status.losses.in_words()
        if bad := self._hub.status.bad_spectra:
            lines.append(f"{bad:,} bad spectra (NaN, Inf or over +200 dBFS) left out")
        if logger := self._logger:
            span = " to ".join(utc(time) for time in logger.span or ()) or "nothing"
            lines = [f"{printable(self._options.out)}: logged {span}", *lines, *logger.troubles()]
        print(*lines, sep="\n", end="\n" * bool(lines), flush=True)
        return 1 if logger and logger.has_lost else status

    def of_samples(self, recording: Recording) -> int:
        options = self._options
        if recording.samp_rate is None:
            raise InputError(f"{recording.name}: monitor needs the sample rate; give --rate")
        keywords = {"levels": WINDOW_LEVELS, **shared.analysis_keywords(options)}
        settings, span = settings_for(recording, **keywords), shared.span_of(recording, options)
        length = min(recording.samples or math.inf, span[1] or math.inf) - span[0]
        if length < settings.length:
            raise too_short(recording, int(length), settings)
        if options.ref_level is None:  # So that the density follows a calibration.
            settings = settings.replace(
                ref_level=max(min(5 * math.ceil(settings.level_offset / 5), 1000), -1000)
            )
        shared.describe_choices(settings, options)
        wanted, logger = trigger_of(options, recording) or TriggerSettings.pop_from({}), None
        if self._logging:
            name, is_file = shared.title_of(recording.name), not recording.is_live
            logger = self._logger = StreamLogger(
                self._logging, settings.bins, name, also_shown_by(say, self._show), is_file
            )
        trigger = logger.trigger(wanted) if logger else TriggerWatcher(wanted)
        engine = WindowEngine(settings, shared.placement(options), OUTPUTS, trigger)
        hub = EngineHub(engine, trigger, Tape(settings.sample_type, 0))
        if logger:
            logger.attach(engine, self._rules)
            hub.on_results = logger.add
        if isinstance(recording, Radio):
            hub.tuner, recording.tell = (
                RadioTuner(recording),
                also_shown_by(recording.tell, self._show),
            )
            if logger:
                logger.dater.true_time = recording.dates.at
        usual = float(not recording.is_live and (bool(self._server) or options.demo))
        speed = usual if options.speed is None else options.speed
        most = (options.duration or math.inf) * settings.samp_rate
        loops = options.demo and most > length + 1
        player = Player(recording, hub, span, speed, loops)
        with self._running(hub, recording.name, recording.stop):
            player.start()
            try:
                while not (
                    player.ended or (loops and (recording.is_stopped or hub.processed >= most))
                ):
                    time.sleep(0.05)
            finally:
                player.stop()
            if logger and not engine.guard.failure:
                logger.finish()
        return self._report(_outcome(player, hub, recording))

    def _show(self, text: str) -> None:
        if self._hub:
            self._hub.remark = text

    def _watching(self) -> SweepWatching:
        names = "snr_db", "merge_time", "merge_hz", "ignore"
        rules = {name: getattr(self._rules, name) for name in names}
        detects = bool(self._logging and self._logging.detect)
        return watching_of(self._options, detect=detects, **rules)

    def _hub_of(self, engine: SpanEngine[Any], name: str, is_file: bool) -> SweepHub:
        if self._logging:
            self._logger = SweepLogger(
                self._logging,
                engine,
                shared.title_of(name),
                also_shown_by(say, self._show),
                is_file,
            )
        return SweepHub(engine, "max")

    def of_sweep(self, radio: Radio) -> int:
        options = self._options
        settings = sweep.settings_of(options, radio.samp_rate or 0, radio.input_type)
        placement, output = shared.placement(options), SweepOutput(count=options.count)
        driver = SweepDriver(radio, settings, placement, self._watching(), output)
        hub = self._hub_of(driver.engine, radio.name, is_file=False)
        hub.tuner = SweepTuner(driver.engine, RadioTuner(radio), has_stopped=False)
        radio.tell = also_shown_by(radio.tell, self._show)
        sweep.describe(driver.engine, options)

        def progress() -> None:
            hub.dropped = radio.receiver.ledger.dropped
            if options.duration and driver.engine.position >= options.duration * settings.samp_rate:
                radio.receiver.stop()

        with self._running(hub, radio.name, radio.stop):
            driver.run(progress)
            driver.engine.finish()
        return self._report(shared.end_of_radio(radio))

    def of_table(self, table: SweepTable) -> int:
        engine = table_engine(table, self._options, self._watching())
        with self._running(self._hub_of(engine, table.name, table.is_file), table.name, table.stop):
            for each in table.sweeps():
                engine.add(each.db, each.begin, each.end)
            engine.finish()
        report_left_out(table)
        return self._report(shared.end_of_radio(table))


def _outcome(player: Player, hub: EngineHub, recording: Recording) -> int:
    """The exit status. Raises if the source has failed, or has given nothing."""
    if player.failure and not isinstance(recording, Radio):
        raise player.failure
    if hub.bad_spectra and not hub.good_spectra:
        raise no_good_spectrum(recording.name)
    if not (hub.good_spectra or recording.is_stopped or player.failure):
        raise too_short(recording, hub.processed, hub.settings)
    player.health.report(recording)
    status = shared.end_of_radio(recording)
    if player.failure and status != 1:
        raise player.failure
    return status
