"""`Sweep`."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gr_afterglow.core import checks
from gr_afterglow.core.errors import SettingsError, warn
from gr_afterglow.core.files import PathLike
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.declaring import pop_group
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.signatures import takes
from gr_afterglow.core.settings.sweep import (
    NOT_OF_A_SWEEP,
    SweepOutput,
    SweepSettings,
    SweepWatching,
    sweep_settings,
)
from gr_afterglow.core.timeline import Timeline
from gr_afterglow.opencl.device import Device
from gr_afterglow.results.events import Event
from gr_afterglow.results.frames import Frames
from gr_afterglow.results.passes import Pass
from gr_afterglow.results.signals import Signal
from gr_afterglow.results.snapshot import Snapshot

from .engine import SweepEngine
from .steering import Steering

SWEEP_GROUPS = (SweepSettings, SweepWatching, SweepOutput, Placement)
NOT_TAKEN = (*NOT_OF_A_SWEEP, "qs")


def sweep_engine(
    keywords: dict[str, Any], steering: Steering, say: Callable[[str], None]
) -> SweepEngine:
    """From the keywords that `Sweep` takes."""
    watching, output = pop_group(SweepWatching, keywords), pop_group(SweepOutput, keywords)
    placement = pop_group(Placement, keywords)
    return SweepEngine(sweep_settings(**keywords), placement, watching, output, steering, say)


class Results:
    """What a sweep has found, until it is taken."""

    def __init__(self, outputs: tuple[str, ...] = ()) -> None:
        self._outputs = outputs
        self.frames: list[Frames[Any]] = []
        self.events: list[Event] = []
        self.signals: list[Signal] = []

    def __call__(self, whole: Pass | None, events: list[Event], signals: list[Signal]) -> None:
        self.events += events
        self.signals += signals
        if whole and self._outputs:
            settings, offsets = whole.settings, whole.offsets[~np.isnan(whole.times)]
            end = offsets.max() + round(whole.dwell * settings.samp_rate)
            first, last, good, bad = np.array(
                [[offsets.min()], [end], [settings.dwell_spectra], [0]]
            )
            levels = {name: getattr(whole, f"{name}_db")[None] for name in self._outputs}
            self.frames.append(Frames(settings, first, last, good, bad, levels))


class Sweep:
    """Steers a source across a span wider than its band, and stitches one panorama.

    `tune(hz)` retunes the source, and is called from within `feed`. `outputs` is what `frames()`
    returns for each sweep, from max and mean. `rbw` chooses the FFT size. docs/sweep.md has more.
    """

    @takes(*SWEEP_GROUPS, without=NOT_TAKEN)
    def __init__(
        self,
        samp_rate: float,
        freq_low: float,
        freq_high: float,
        *,
        tune: Callable[[float], object],
        outputs: Iterable[str] = (),
        rbw: float | None = None,
        **settings: Any,
    ) -> None:
        if not callable(tune):
            raise SettingsError(f"tune must be a function that takes a frequency, not {tune!r}")
        self._results = Results(checks.outputs(outputs, ("max", "mean")))
        span = {"samp_rate": samp_rate, "freq_low": freq_low, "freq_high": freq_high, "rbw": rbw}
        self._engine = sweep_engine(span | settings, Steering(tune), warn)
        self._engine.listeners.append(self._results)

    def __repr__(self) -> str:
        return f"<Sweep of {len(self.tunings)} tunings on {self.device.name}: {self.settings!r}>"

    @property
    def device(self) -> Device:
        """The OpenCL device in use."""
        return self._engine.device

    @property
    def settings(self) -> SweepSettings:
        return self._engine.settings

    @property
    def timeline(self) -> Timeline:
        return self._engine.timeline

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
    def revisit_time(self) -> float:
        """Seconds from one look at a frequency to the next: measured, or at first as planned."""
        return self._engine.revisit_time

    @property
    def shortest_event(self) -> float:
        """Seconds that a signal must last to be certain to be seen, at its full level."""
        return self._engine.shortest_event

    @property
    def mask_db(self) -> Array | None:
        mask = self._engine.mask.mask
        return mask.levels(self.settings.axis) if mask else None

    def needs(self) -> int:
        """How many samples end the present dwell. The first call tunes the source."""
        return int(self._engine.missing)

    def feed(self, samples: ArrayLike) -> None:
        """Takes any number of samples. Those beyond a dwell's end are of the old tuning."""
        self._engine.feed(samples)

    def mark_gap(self) -> None:
        """Says that what comes next does not continue the signal. The dwell begins again."""
        self._engine.mark_gap()

    def set_time(self, seconds: float) -> None:
        """Gives the time of the next sample, since the epoch. Else the first is taken to be now."""
        self._engine.set_time(seconds)

    def frames(self) -> list[Frames[SweepSettings]]:
        """One for each sweep since the last call. Bins that were missed are NaN."""
        with self._engine.guard.lock:
            taken, self._results.frames = self._results.frames, []
        return taken

    def events(self) -> list[Event]:
        """The mask's, since the last call."""
        with self._engine.guard.lock:
            taken, self._results.events = self._results.events, []
        return taken

    def signals(self) -> list[Signal]:
        """With `detect`, those reported since the last call: when first seen, and when gone."""
        with self._engine.guard.lock:
            taken, self._results.signals = self._results.signals, []
        return taken

    def snapshot(self) -> Snapshot:
        """The statistics of each frequency since the last reset."""
        return self._engine.snapshot()

    def set_mask(self, mask_db: ArrayLike | PathLike | None) -> None:
        self._engine.set_mask(mask_db)

    def configure(self, **changes: Any) -> None:
        """Changes settings in mid-stream. If one is refused, all stay as they were."""
        self._engine.configure(**changes)

    def reset(self) -> None:
        self._engine.reset()

    def finish(self) -> None:
        """Call at the end: takes the unfinished sweep, and reports the signals still on."""
        self._engine.finish()
