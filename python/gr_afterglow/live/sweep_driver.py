"""Runs a sweep on a radio."""

from collections.abc import Callable

from gr_afterglow.core.errors import AfterglowError
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.sweep import SweepOutput, SweepSettings, SweepWatching
from gr_afterglow.engine.sweep.engine import SweepEngine
from gr_afterglow.engine.sweep.steering import Steering
from gr_afterglow.sources.chunk import Chunk
from gr_afterglow.sources.radios.radio import Radio, RadioSource
from gr_afterglow.sources.recordings.health import Health


class _RadioHasEnded(AfterglowError):
    pass


class SweepDriver:
    """The radio leaves out its own stale samples, and says where each stretch is."""

    def __init__(
        self,
        radio: Radio,
        settings: SweepSettings,
        placement: Placement,
        watching: SweepWatching,
        output: SweepOutput,
    ) -> None:
        self.radio, self._has_noted = radio, False
        steering = Steering(self._tune, has_tags=True)
        self.engine = SweepEngine(settings, placement, watching, output, steering, self._say)
        self.engine.source_settles, self.engine.usual_settle = True, radio.receiver.settling_time

    def _say(self, text: str) -> None:
        self.radio.tell(text)

    def _tune(self, hz: float) -> float:
        """Waits for a radio that is being connected again."""
        try:
            notes = self.radio.tune(center_freq=hz)
        except OSError as error:
            raise _RadioHasEnded(str(error)) from error
        if notes and not self._has_noted:  # Every tuning would have them.
            self._has_noted = True
            self._say("; ".join(notes))
        return float(self.radio.receiver.values["center_freq"])

    def run(self, progress: Callable[[], object] = lambda: None) -> None:
        """Until its count, a stop, or the radio's failure."""
        health = Health()
        try:
            self.engine.start()
            for chunk in RadioSource(self.radio).chunks():
                health.add(chunk.samples)
                self._feed(chunk)
                progress()
                if self.engine.is_done:
                    break
        except _RadioHasEnded:
            pass
        finally:
            self.radio.receiver.stop()
        health.report(self.radio)

    def _feed(self, chunk: Chunk) -> None:
        engine = self.engine
        with engine.working():
            if begins := chunk.begins:
                assert begins.time is not None and begins.center_freq is not None
                engine.seek(chunk.position, begins.settling_before)
                engine.set_time(begins.time)
                if begins.lost_before is not None:
                    engine.mark_gap(begins.lost_before)
                # An earlier stretch may have the same centre, and another gain.
                if chunk.position >= self.radio.receiver.tuned_at:
                    engine.on_tag(begins.center_freq)
                if begins.retuned:
                    engine.drop_dwell()
            if len(chunk.samples):
                engine.feed(chunk.samples)
