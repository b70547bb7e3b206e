"""The order in which an FFT kernel leaves its bins. kernels/columns.cl explains both."""

from dataclasses import dataclass

import numpy as np

from gr_afterglow.core.samples import Array


def bit_reversed(count: int) -> Array:
    """0 to count - 1, a power of two, each with its bits in reverse order."""
    return np.arange(count).reshape((2,) * (count.bit_length() - 1)).T.ravel()


@dataclass(frozen=True)
class TeamOrder:
    """The GPU's."""

    split: int
    team: int

    @property
    def defines(self) -> dict[str, object]:
        return {"SPLIT": self.split, "TEAM": self.team}

    def bins(self, pitch: int) -> Array:
        """The bin in each column."""
        by_part = np.arange(pitch).reshape(-1, self.split).T
        return by_part.reshape(-1, 4, self.team).transpose(0, 2, 1).ravel()


@dataclass(frozen=True)
class ReversedOrder:
    """The CPU's."""

    run: int

    @property
    def defines(self) -> dict[str, object]:
        return {"RUN_OF_BINS": self.run}

    def bins(self, pitch: int) -> Array:
        """The bin in each column."""
        return np.arange(pitch).reshape(-1, self.run)[bit_reversed(pitch // self.run)].ravel()


ColumnOrder = TeamOrder | ReversedOrder
ASCENDING = TeamOrder(split=1, team=1)
