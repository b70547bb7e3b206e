"""The sweep block."""

import weakref
from collections.abc import Callable
from functools import partial
from typing import Any

import pmt
from numpy.typing import ArrayLike

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.files import PathLike
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.declaring import pop_group, pop_keywords
from gr_afterglow.core.settings.following import Following
from gr_afterglow.core.settings.placement import Buffering
from gr_afterglow.core.settings.signatures import takes
from gr_afterglow.core.settings.sweep import Commanding, SweepSettings
from gr_afterglow.core.settings.viewing import Looks, WaterfallRows
from gr_afterglow.engine.sweep.steering import Steering
from gr_afterglow.engine.sweep.sweep import NOT_TAKEN, SWEEP_GROUPS, sweep_engine
from gr_afterglow.opencl.device import Device
from gr_afterglow.results.snapshot import Snapshot

from ._base import WORK_DONE, logger_of, signature_of
from ._messages import FREQ
from ._pace import ask, source_before
from ._setters import Changes, with_setters, with_window_named
from ._stream import StreamBlock
from ._sweep_worker import SweepWorker
from ._wiring import Streams

_CMD, _SPECTRUM = pmt.intern("cmd"), pmt.intern("spectrum")
# A USRP retunes within a few milliseconds of the tag, and gr-uhd holds few samples back.
_UHD_SETTLES = 0.02
# All that waits here when the source is retuned is stale, so a large buffer would only waste time.
_BUFFER_ITEMS = 2**18
_LOOKS_NOT_TAKEN = ("waterfall_rows", "auto_range")


def _command(hz: float, commanding: Commanding) -> Any:
    if commanding.command == "pair":
        return pmt.cons(FREQ, pmt.from_double(hz))
    message = pmt.dict_add(pmt.make_dict(), FREQ, pmt.from_double(hz))
    if commanding.channel is None:
        return message
    return pmt.dict_add(message, pmt.intern("chan"), pmt.from_long(commanding.channel))


def _weakly(method: Callable[..., Any]) -> Callable[..., Any]:
    """A window can outlive the block, and must not keep it alive."""
    held = weakref.WeakMethod(method)
    return lambda *arguments: bound(*arguments) if (bound := held()) else 0


@partial(with_setters, only=SweepSettings)
class sweep(StreamBlock):
    """Steers a source across a span wider than its band, and stitches one panorama.

    Input:
        IQ of `input_type`, from the source that it steers.

    Output:
        On the port `cmd`, each tuning, for the source's command port. Or give `tune`, a function
        that takes the frequency.
        On the port `spectrum`, a dictionary for each sweep: time, duration, freq_low, bin_hz, unit,
        and the vectors max_db and mean_db.
        On the ports `event` and `signal`, dictionaries as from `trigger` and `detector`.
    """

    _worker: SweepWorker

    @takes(
        *SWEEP_GROUPS,
        Commanding,
        Following,
        Looks,
        WaterfallRows,
        Buffering,
        without=(*NOT_TAKEN, *_LOOKS_NOT_TAKEN),
    )
    def __init__(
        self,
        samp_rate: float,
        freq_low: float,
        freq_high: float,
        *,
        tune: Callable[[float], object] | None = None,
        rbw: float | None = None,
        **settings: Any,
    ) -> None:
        if tune is not None and not callable(tune):
            raise SettingsError(f"tune must be a function that takes a frequency, not {tune!r}")
        buffering, following = pop_group(Buffering, settings), pop_group(Following, settings)
        self._commanding, rows = pop_group(Commanding, settings), pop_group(WaterfallRows, settings)
        looks = pop_keywords(Looks, settings)
        if self._commanding.show:
            from ._qt_window import pop_looks

            checked_looks = pop_looks(looks | {"auto_range": "ref_level" not in settings})
        self._own_tune = tune
        steering = Steering(_weakly(self._send_command), by_clock=True)
        steering.count_arrived = _weakly(self._arrived)
        span = {"samp_rate": samp_rate, "freq_low": freq_low, "freq_high": freq_high, "rbw": rbw}
        log = logger_of("sweep")
        self._engine = engine = sweep_engine(with_window_named(span | settings), steering, log.warn)
        item = signature_of(engine.settings.sample_type)
        worker = SweepWorker(engine, following)
        super().__init__("sweep", worker, item, [], _BUFFER_ITEMS, buffering.buffer_items)
        self._takes = engine.settings.input_type
        self._changes = Changes(log, lambda changes: engine.configure(**changes))
        for port in ("cmd", "spectrum", "event", "signal"):
            self.message_port_register_out(pmt.intern(port))
        self.widget: Any = None
        """With `show`, a QWidget, to show or to put in a layout."""
        if self._commanding.show:
            from ._qt_window import open_sweep_window

            self.widget, worker.hubs = open_sweep_window(
                self, engine, rows.waterfall, checked_looks
            )
            engine.say = worker.remark

    def _send_command(self, hz: float) -> object:
        self.message_port_pub(_CMD, _command(hz, self._commanding))
        return self._own_tune(hz) if self._own_tune else None

    def before_start(self, streams: Streams, resumes: bool) -> None:
        super().before_start(streams, resumes)
        source, steering = source_before(self, streams), self._engine.steering
        is_uhd = any(kind.__name__ == "usrp_source" for kind in type(source).__mro__)
        self._engine.usual_settle = _UHD_SETTLES if is_uhd else None
        if self._worker.follows_tags:
            steering.has_tags |= is_uhd
            # A radio must not stay open for our sake.
            held, channel = weakref.ref(source), self._commanding.channel or 0
            steering.ask_center = lambda: ask(held(), "get_frequency", channel)

    def start(self) -> bool:
        self._worker.gives_spectra = not pmt.is_null(self.message_subscribers(_SPECTRUM))
        if self._own_tune is None and pmt.is_null(self.message_subscribers(_CMD)):
            self._fail(SettingsError("nothing would retune the source: connect cmd, or give tune"))
        return super().start()

    def _work(self, input_items: list[Array], output_items: list[Array]) -> int:
        return WORK_DONE if self._worker.has_ended else super()._work(input_items, output_items)

    @property
    def settings(self) -> SweepSettings:
        return self._engine.settings

    @property
    def device(self) -> Device:
        return self._engine.device

    @property
    def tunings(self) -> list[float]:
        """The centre frequencies, in the order in which they are visited."""
        return list(self._engine.scan.plan.centers_hz)

    @property
    def sweeps(self) -> int:
        """How many have been completed."""
        return self._engine.sweeps

    @property
    def missed_tunings(self) -> int:
        """How often the source has refused one."""
        return self._engine.missed_tunings

    @property
    def gaps(self) -> int:
        """Overflows so far. Each has begun a dwell again."""
        return self._engine.losses.gaps

    @property
    def revisit_time(self) -> float:
        """Seconds from one look at a frequency to the next: measured, or at first as planned."""
        return self._engine.revisit_time

    @property
    def shortest_event(self) -> float:
        """Seconds that a signal must last to be certain to be seen, at its full level."""
        return self._engine.shortest_event

    def snapshot(self) -> Snapshot:
        return self._engine.snapshot()

    def reset(self) -> None:
        self._attempt(self._engine.reset)

    def set_mask(self, mask_db: ArrayLike | PathLike | None) -> bool:
        return self._attempt(lambda: self._engine.set_mask(mask_db))

    def configure(self, **changes: Any) -> bool:
        """Changes settings from any thread, all or none. A refusal is logged."""
        return self._changes.configure(changes)
