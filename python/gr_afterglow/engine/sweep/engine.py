"""Steers a source through a plan, and hands each sweep to the mask, the tracker and the CSV."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gr_afterglow.core import checks
from gr_afterglow.core.errors import InputError, SettingsError
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.declaring import effect_of_change
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.radio import safe_settling
from gr_afterglow.core.settings.sweep import IN_MID_SWEEP, SweepOutput, SweepSettings, SweepWatching
from gr_afterglow.core.timeline import Timeline
from gr_afterglow.core.units import engineering
from gr_afterglow.opencl.device import Device, device_errors
from gr_afterglow.results.losses import Losses

from .power_csv import PowerCsv
from .scan import Scan
from .span import SpanEngine
from .steering import Steering

_NOTICEABLE_DROOP_DB = 0.5


class SweepEngine(SpanEngine[SweepSettings]):
    """`say` gets each kind of trouble once."""

    def __init__(
        self,
        settings: SweepSettings,
        placement: Placement,
        watching: SweepWatching,
        output: SweepOutput,
        steering: Steering,
        say: Callable[[str], None],
    ) -> None:
        self.output, self.steering, self.say, self._said = output, steering, say, set[str]()
        self.timeline = Timeline(settings.samp_rate)
        self._csv = PowerCsv(output.csv, output.csv_trace) if output.csv else None
        self.usual_settle: float | None = None
        """For this kind of source, if that is known."""
        self.source_settles = False
        """Whether the source leaves out its own stale samples."""
        self.missed_tunings = self._arrived = self._written_cuts = self._counted_from = 0
        self._refused_in_a_row = 0
        self.stopped_at: float | None = None
        self.on_stopped: Callable[[Array, bool], None] = lambda samples, continues: None
        """Gets the samples while it stays at one tuning, and whether they continue the last."""
        self._continues = False
        super().__init__(settings, placement, watching)

    def _start_on(self, device: Device) -> None:
        self.scan = Scan(device, self.settings, self.placement.shape)
        self.panorama = self.scan.panorama

    def _say_once(self, kind: str, text: str) -> None:
        if kind not in self._said:
            self._said.add(kind)
            self.say(text)

    # What it promises

    @property
    def settling_time(self) -> float:
        given = (self.settings.settle, self.usual_settle, safe_settling(self.settings.samp_rate))
        return next(each for each in given if each is not None)

    @property
    def revisit_time(self) -> float:
        """As measured; until the second sweep ends, as planned."""
        tunings = len(self.scan.plan)
        planned = tunings * (self.settings.dwell_time + self.settling_time * (tunings > 1))
        return self.scan.revisit_time or planned

    @property
    def shortest_event(self) -> float:
        """A signal this long has filled one window, wherever and whenever it began."""
        settings, longest = self.settings, max(self.revisit_time, self.scan.longest_wait)
        return max(longest - settings.dwell_time, 0) + 2 * settings.length / settings.samp_rate

    @property
    def is_done(self) -> bool:
        return self.sweeps - self._counted_from == self.output.count

    @property
    def is_looking(self) -> bool:
        """Whether the next sample would continue some that are in use."""
        return bool(self.scan.dwells.filled) or self._continues

    @property
    def missing(self) -> float:
        """The samples that it takes to end the present dwell, as far as is known."""
        with self.guard.lock:
            self.start()
            return self.steering.stale(self.position, self._arrived) + self.scan.dwells.missing

    # The stream

    def start(self) -> None:
        """Sends the source to its tuning, unless it is on its way."""
        with self.working():
            if self.steering.wanted is None:
                self._go()

    def restart(self, counts_anew: bool = False) -> None:
        """The source may be anywhere now."""
        with self.working():
            if counts_anew:
                self._counted_from = self.sweeps
            self.steering.wanted, self.scan.dwells.filled = None, 0
            self.scan.forget_times()

    def _go(self) -> None:
        steering, settings, plan = self.steering, self.settings, self.scan.plan
        steering.samp_rate = settings.samp_rate
        steering.settle = 0 if self.source_settles else self.settling_time
        # Further off, the spike or the edge would come into a side.
        steering.tolerance_hz = plan.side / 4 * settings.axis.bin_hz
        hz = plan.centers_hz[self.scan.tuning % len(plan)]
        steering.go(hz if self.stopped_at is None else self.stopped_at, self._arrived)
        self._continues = False

    def feed(self, samples: ArrayLike) -> None:
        left = self.settings.sample_type.accept(samples)
        with self.working():
            self._arrived = self.position + len(left)
            if not self.timeline.absolute:
                self.set_time(time.time() - len(left) / self.settings.samp_rate)
            try:
                self._use(left)
            finally:
                self.position = self._arrived

    def _use(self, left: Array) -> None:
        while not self.is_done:
            if self.steering.wanted is None:
                self._go()
            stale = int(min(self.steering.stale(self.position, self._arrived), len(left)))
            if self.steering.refusal:
                self._on_refusal()
                continue
            if stale:
                self.losses += Losses(settling_samples=stale)
                self.position, left = self.position + stale, left[stale:]
            if not len(left):
                return
            left = self._take(left)

    def _take(self, samples: Array) -> Array:
        """Returns the rest."""
        dwells = self.scan.dwells
        if self.stopped_at is not None:
            self.on_stopped(samples, self._continues)
            self.position, self._continues = self.position + len(samples), True
            return samples[:0]
        count = min(dwells.missing, len(samples))
        dwells.add(samples[:count])
        self.position += count
        if not dwells.missing:
            offset, off_by = (
                self.position - dwells.filled,
                self.steering.reached - (self.steering.wanted or 0),
            )
            if abs(off_by) > self.settings.axis.bin_hz / 4:
                off = engineering(off_by, "Hz", 3)
                self._say_once(
                    "rounded",
                    f"the source tunes in steps, such as {off} off: levels go to the nearest bin",
                )
            self._refused_in_a_row = 0
            self.scan.end_dwell(offset, self.timeline.time_at(offset), off_by)
            self._move_on()
        return samples[count:]

    def _on_refusal(self) -> None:
        wanted = engineering(self.steering.wanted or 0, "Hz", 10)
        text = f"cannot tune to {wanted}: {self.steering.refusal}"
        if self.stopped_at is not None:
            self.say(text)
            self.resume()
            return
        self.missed_tunings += 1
        self._say_once("refused", f"{text}. Such tunings are left out, and counted")
        self.scan.skip_tuning()
        self._refused_in_a_row += 1
        if self.scan.tuning == len(self.scan.plan) <= self._refused_in_a_row:
            self.scan.begin_pass()
            self.steering.wanted = None
            raise InputError(f"the source has taken no tuning of the sweep: {text}")
        self._move_on()

    def _move_on(self) -> None:
        """The command goes first, so that the source settles while the device works."""
        has_ended = self.scan.tuning == len(self.scan.plan)
        is_last = has_ended and self.sweeps - self._counted_from + 1 == self.output.count
        try:
            if not is_last:
                self._go()
        finally:
            if has_ended:
                self.sweeps += 1
                self._end_pass()
            elif self.scan.is_due:
                self.flush()

    def flush(self) -> None:
        """Brings the statistics and the CSV up to date."""
        with self.working():
            self.scan.launch()
            self._write(self.scan.plan.cuts_before(self.scan.added))

    def _write(self, until: int) -> None:
        if self._csv and until > self._written_cuts and not np.isnan(self.scan.present.begin):
            cuts, self._written_cuts = self.scan.plan.cuts[self._written_cuts : until], until
            csv, self._csv = self._csv, None  # After a failure, the other results can be had.
            csv.write(self.scan.present, cuts, self.settings.dwell_spectra)
            self._csv = csv

    def _end_pass(self) -> None:
        self.scan.launch()
        self._write(len(self.scan.plan.cuts))
        whole, self._written_cuts = self.scan.end_pass(), 0
        if self.sweeps == 1 and (droop := self.scan.droop_db(whole.mean_db)) > _NOTICEABLE_DROOP_DB:
            self._say_once(
                "droop",
                f"the noise falls by {droop:.1f} dB towards each tuning's edge, and signals may "
                f"too; a larger crop leaves out more of it",
            )
        self._hand_on(whole)

    def finish(self) -> None:
        """Ends the unfinished sweep, and reports the signals that are still on."""
        with self.working():
            try:
                if self.scan.tuning:
                    self._end_pass()
                super().finish()
                self.restart()
            finally:
                if self._csv:
                    self._csv.close()

    def on_tag(self, center_freq: float) -> bool:
        """The source says where the next sample is. Returns whether that is news."""
        with self.working():
            if is_news := self.steering.on_tag(center_freq, self.position):
                self.drop_dwell()
            return is_news

    def drop_dwell(self) -> None:
        self.losses += Losses(settling_samples=self.scan.dwells.filled)
        self.scan.dwells.filled, self._continues = 0, False

    @contextmanager
    def changing_gain(self) -> Iterator[None]:
        """For a source that tags the change. The sweep, its statistics and its learning restart."""
        with self.working():
            yield
            self.drop_dwell()
            self._end_pass()
            self.reset()
            self.mask.start_again()
            self.restart()
            self._go()

    def mark_gap(self, lost_samples: int = 0) -> None:
        """The unfinished dwell begins again."""
        with self.working():
            self.losses += Losses(1, lost_samples)
            self.drop_dwell()

    def seek(self, position: int, settling: int) -> None:
        """For a source that has left out samples, `settling` of them to settle."""
        with self.working():
            self.position = self._arrived = position
            self.losses += Losses(settling_samples=settling)

    def set_time(self, seconds: float) -> None:
        with self.working():
            seconds = checks.number("time", seconds, 0, 1e11)
            self.timeline.set_time(self.position, seconds, exactly=True)

    # Commands

    def stop_at(self, hz: float) -> None:
        """Raises if the source refuses at once."""
        with self.working():
            if self.is_done:
                raise SettingsError("the sweep has reached its count, and has ended")
            self.flush()
            self.drop_dwell()
            before, self.stopped_at = self.stopped_at, hz
            self._go()
            if refusal := self.steering.refusal:
                self.stopped_at = before
                self._go()
                raise SettingsError(f"cannot tune to {engineering(hz, 'Hz', 10)}: {refusal}")

    def resume(self) -> None:
        with self.working():
            self.stopped_at = None
            self.scan.forget_times()
            self._go()

    def reset(self) -> None:
        super().reset()
        self.scan.longest_wait = 0.0

    def configure(self, **changes: Any) -> None:
        """Applies all of the changes, or none."""
        settings = self.settings.replace(**changes)
        effect_of_change(self.settings, settings)  # It refuses what is fixed.
        self.check(settings)
        changed, scan = settings.differences(self.settings), None
        if not changed <= IN_MID_SWEEP:
            has_other_bins = settings.axis != self.settings.axis or "crop" in changed
            if has_other_bins and self._csv and self._csv.has_begun:
                raise SettingsError("the bins cannot change while a CSV is being written")
            with device_errors(f"cannot change settings on {self.device.name}"):
                scan = Scan(self.device, settings, self.placement.shape)
        with self.working():
            self.flush()
            self.settings = settings
            if scan:
                self.scan, self.panorama = scan, scan.panorama
                self._written_cuts = 0
                self.reset()
                self.timeline.set_rate(self.position, settings.samp_rate)
                self.mask.start_again()
                self.restart()
            self.panorama.adopt(settings)
