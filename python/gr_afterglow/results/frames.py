"""What an analyzer hands back."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.display import DisplaySettings

_S = TypeVar("_S", bound=DisplaySettings)


@dataclass(frozen=True, eq=False, repr=False)
class Frames(Generic[_S]):
    """Consecutive frames made with the same settings.

    `frames["max"]` has shape (frames, bins) and `frames["density"]` (frames, levels, bins).
    """

    settings: _S
    start: Array
    """Where each frame begins, counted in input items from the first one fed."""
    end: Array
    """Where the spectrum after each frame's last would begin."""
    spectra: Array
    bad_spectra: Array
    outputs: dict[str, Array]

    def __repr__(self) -> str:
        return f"<Frames: {len(self)} of {self.settings.bins} bins, with {', '.join(self.outputs)}>"

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, output: str) -> Array:
        return self.outputs[output]


@dataclass(frozen=True, eq=False, repr=False)
class Traces:
    spectra: int
    bad_spectra: int
    max_db: Array
    min_db: Array
    mean_db: Array
    live_db: Array
    hold_db: Array
    kurtosis: Array | None = field(default=None, kw_only=True)
    """Only if it is among the outputs."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.spectra:,} spectra: {len(self.max_db)} bins>"


@dataclass(frozen=True, eq=False, repr=False)
class Totals(Traces):
    """Statistics of everything since the last reset, the unfinished frame included.

    `live_db` and `persistence` advance a frame at a time, so they stand at the last whole one.
    """

    counts: Array
    persistence: Array

    @property
    def density(self) -> Array:
        return self.counts / max(self.spectra, 1)
