"""The trigger block."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pmt
from gnuradio import gr

from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.samples import Array
from gr_afterglow.engine.trigger.excursions import Event
from gr_afterglow.engine.trigger.trigger import Trigger
from gr_afterglow.results.snapshot import Snapshot

from ._iq import IqBlock, engine_keywords
from ._messages import to_message
from ._stream import Made

_EVENT = pmt.intern("event")
# GNU Radio loses messages sent from stop(), so a stream this long silent is taken to have ended.
_SILENCE = 0.5


class TriggerBlock(IqBlock[Trigger]):
    """What the trigger block and the Qt sink share."""

    def __init__(
        self, name: str, samp_rate: float, buffer_items: int, keywords: dict[str, Any]
    ) -> None:
        on_loss = gr.logger(f"afterglow.{name}").error
        engine = Trigger(samp_rate, on_loss=on_loss, **engine_keywords(keywords))
        super().__init__(name, engine, [], buffer_items)
        self.message_port_register_out(_EVENT)

    @property
    def shortest_event(self) -> float:
        """Seconds that an event must last to be certain to read at its full level."""
        return self._engine.shortest_event

    @property
    def mask_db(self) -> Array | None:
        return self._engine.mask_db

    @property
    def armed(self) -> bool:
        return self._engine.armed

    @property
    def captures(self) -> list[Path]:
        return self._engine.captures

    @property
    def captures_lost(self) -> int:
        return self._engine.captures_lost

    def snapshot(self) -> Snapshot:
        return self._engine.snapshot()

    def set_mask(self, mask_db: Any) -> bool:
        return self._attempt(lambda: self._engine.set_mask(mask_db))

    def set_box(self, box: Any) -> bool:
        return self.configure(box=box)

    def set_threshold(self, threshold: float) -> bool:
        return self.configure(threshold=threshold)

    def set_min_duration(self, min_duration: float) -> bool:
        return self.configure(min_duration=min_duration)

    def set_hysteresis_db(self, hysteresis_db: float) -> bool:
        return self.configure(hysteresis_db=hysteresis_db)

    def set_holdoff(self, holdoff: float) -> bool:
        return self.configure(holdoff=holdoff)

    def learn(self, seconds: float) -> bool:
        return self._attempt(lambda: self._engine.learn(seconds))

    def arm(self, armed: bool = True) -> bool:
        return self._attempt(lambda: self._engine.arm(armed))

    def _holds_last_item(self, idle: float) -> bool:
        return idle < _SILENCE and self._engine._may_be_in_event

    def _ran_dry(self, idle: float) -> None:
        if idle >= _SILENCE:
            with self._engine._working():
                self._engine._end_run()

    def _collect(self, wait: bool) -> Iterable[Made]:
        self._publish(self._engine.events(wait))
        return ()

    def _publish(self, events: list[Event]) -> None:
        for event in events:
            self.message_port_pub(_EVENT, to_message(vars(event)))

    def _stopping(self) -> None:
        super()._stopping()
        if self.error is None:
            self._engine.finish()
            self._collect(wait=True)


class trigger(TriggerBlock):
    """Tests every spectrum against a mask or a density box, and saves the samples of each event.

    Input:
        IQ of `input_type`. Tags and the port `freq` are followed, as by `analyzer`.

    Output:
        On the port `event`, a dictionary: offset (samples), time and duration (seconds),
        freq_low, freq_high and peak_freq (Hz), peak_db, and ongoing.

    Args:
        samp_rate: Samples per second.
        buffer_items: The size of the input buffer. 0 is automatic.
        **settings: As for `gr_afterglow.Trigger`: one of mask_db, learn and box; pre, post,
            holdoff and capture_dir; and the analyzer's settings.
    """

    def __init__(self, samp_rate: float, *, buffer_items: int = 0, **settings: Any) -> None:
        if settings.get("mask_db") is None and not (settings.get("learn") or settings.get("box")):
            raise SettingsError("a trigger needs one of mask_db, learn and box")
        super().__init__("trigger", samp_rate, buffer_items, {**settings, "outputs": ()})
