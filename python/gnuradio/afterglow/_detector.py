"""The detector block."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pmt

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import pop_group
from gr_afterglow.core.settings.detector import Detecting, Extracting
from gr_afterglow.core.settings.following import Following
from gr_afterglow.core.settings.placement import Buffering, Placement
from gr_afterglow.core.settings.signatures import takes
from gr_afterglow.core.settings.without_histogram import OF_THE_HISTOGRAM
from gr_afterglow.engine.detector.engine import DetectorEngine, detector_engine
from gr_afterglow.engine.detector.watcher import DetectorWatcher
from gr_afterglow.results.signals import Burst

from ._base import logger_of
from ._iq import IqBlock, IqWorker
from ._setters import with_setters, with_window_named
from ._worker import SILENCE, Message

_SIGNAL, _BURST = pmt.intern("signal"), pmt.intern("burst")


def _as_pdu(burst: Burst) -> Message:
    own = {"samp_rate": burst.samp_rate, "burst_offset": burst.offset, "burst_time": burst.time}
    # PDU to Tagged Stream makes tags of these, which sinks follow.
    tuning = {"rx_rate": burst.samp_rate, "rx_freq": burst.center_freq}
    return Message("burst", vars(burst.signal) | own | tuning, burst.samples)


class DetectorWorker(IqWorker[DetectorEngine]):
    def __init__(self, keywords: dict[str, Any]) -> None:
        rules, extracting = pop_group(Detecting, keywords), pop_group(Extracting, keywords)
        self.watcher = DetectorWatcher(rules, extracting, logger_of("detector").error)
        following = pop_group(Following, keywords)
        engine = detector_engine(with_window_named(keywords), self.watcher)
        extracting.check_rate(engine.settings.samp_rate)
        super().__init__("detector", engine, following)

    def holds_last_item(self, idle: float) -> bool:
        return idle < SILENCE

    def ran_dry(self, idle: float) -> None:
        self.watcher.foretell()

    def collect(self, wait: bool) -> Iterable[Message]:
        signals = [Message("signal", vars(signal)) for signal in self.watcher.signals()]
        return signals + [_as_pdu(burst) for burst in self.watcher.bursts()]

    def finish(self) -> Iterable[Message]:
        self.watcher.finish()
        return self.collect(wait=True)


@with_setters
class detector(IqBlock):
    """Finds every signal in time and frequency, with no mask, and cuts each out.

    Input:
        IQ of `input_type`. Tags and the port `freq` are followed, as by `analyzer`.

    Output:
        On the port `signal`, a dictionary with the fields of a `gr_afterglow.Signal`.
        On the port `burst`, a PDU of each signal's own complex samples. Its metadata has the same
        fields, and samp_rate, burst_offset, burst_time, rx_rate and rx_freq.
    """

    _worker: DetectorWorker

    @takes(
        Settings,
        Detecting,
        Extracting,
        Following,
        Placement,
        Buffering,
        without=(*OF_THE_HISTOGRAM, "extract"),
    )
    def __init__(self, samp_rate: float, **settings: Any) -> None:
        buffering = pop_group(Buffering, settings)
        super().__init__(DetectorWorker({"samp_rate": samp_rate, **settings}), [], buffering)
        self.message_port_register_out(_SIGNAL)
        self.message_port_register_out(_BURST)

    def start(self) -> bool:
        """Cutting costs memory and time, so it is done only for a port that is connected."""
        is_wanted = not pmt.is_null(self.message_subscribers(_BURST))
        self._guarded(lambda: self._worker.watcher.set_extract(is_wanted))
        return super().start()

    @property
    def floor_db(self) -> Array | None:
        """The mean level of noise in each bin of the present tuning, once that is known."""
        return self._worker.watcher.floor_db

    @property
    def bad_spectra(self) -> int:
        return self._worker.watcher.bad_spectra

    @property
    def captures(self) -> list[Path]:
        return self._worker.watcher.captures

    @property
    def captures_lost(self) -> int:
        return self._worker.watcher.captures_lost
