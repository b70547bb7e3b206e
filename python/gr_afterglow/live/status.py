"""How a stream stands at one moment. A viewer reads this, and never the engine."""

from dataclasses import dataclass

from gr_afterglow.core.mask import Mask
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.results.losses import Losses


@dataclass(frozen=True)
class TriggerStatus:
    mask: Mask | None
    armed: bool
    learning: bool
    repeat: bool
    captures_saved: int | None
    """None if it saves none."""
    captures_lost: int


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
    """Why the last command was refused."""
    abandoned: bool
    """Nothing more can come: the block that fed the hub is gone."""
