"""How a stream stands at one moment. A viewer reads this, and never the engine."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gr_afterglow.core.mask import Mask
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.trigger import Capturing
from gr_afterglow.results.losses import Losses


@dataclass(frozen=True)
class TriggerStatus:
    mask: Mask | None
    armed: bool
    learning: bool
    repeat: bool
    capturing: Capturing
    captures_saved: int | None
    """None if it saves none."""
    captures_lost: int


@dataclass(frozen=True)
class RadioStatus:
    values: Mapping[str, Any]
    """Those that can be set, among center_freq, samp_rate, gain and remove_dc."""
    clipped: float
    """The share of the values that were at full scale just now."""
    outage: str
    """Why it is not connected."""


@dataclass(frozen=True)
class SweepStatus:
    sweeps: int
    revisit_time: float
    is_whole: bool = False
    """The sweeps are those of a file, and all are to be shown."""
    shortest_event: float | None = None
    """None for sweeps that were measured elsewhere."""
    progress: float = 0.0
    missed_tunings: int = 0
    stopped_at: float | None = None


@dataclass(frozen=True)
class Status:
    settings: Settings
    source: str
    """What makes the frames."""
    trigger: TriggerStatus | None
    """None where another analyzer makes the frames. Such a hub refuses every command."""
    processed: int
    dropped: int
    bad_spectra: int
    losses: Losses
    remark: str
    """What the user should know about how the stream is being read."""
    error: str
    """What ended the stream."""
    notice: str
    """Why the last command or setter was refused."""
    is_building: bool
    """Whether kernels are being built for a change."""
    slowness: float
    """How long a second of signal takes to arrive, where the picture allows for that. Else 1."""
    time_is_by_clock: bool
    """The rate is only a label, so times are to be shown multiplied by `slowness`."""
    abandoned: bool
    """Nothing more can come: the block that fed the hub is gone."""
    radio: RadioStatus | None = None
    sweep: SweepStatus | None = None
