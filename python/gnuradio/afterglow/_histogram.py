"""The histogram block."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gr_afterglow.core import checks
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import VectorSettings
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.signatures import takes
from gr_afterglow.engine.stages.histogram import Histogram
from gr_afterglow.results.frames import Totals
from gr_afterglow.results.statistics import FRAME_OUTPUTS

from ._analyzer import frame_ports
from ._setters import Changes, with_setters
from ._stream import StreamBlock, items_in
from ._worker import Made, Tags, Worker


class HistogramWorker(Worker):
    def __init__(self, stage: Histogram, outputs: tuple[str, ...]) -> None:
        self._stage, self._outputs = stage, outputs

    def items_for(self, room: int) -> int:
        return room * self._stage.settings.frame_spectra

    def take(self, items: Array, tags: Tags, position: int) -> None:
        self._stage.feed(items)

    def collect(self, wait: bool) -> Iterable[Made]:
        batches = self._stage.frames(wait)
        return [Made([frames[name] for name in self._outputs], frames.end) for frames in batches]


@with_setters
class histogram(StreamBlock):
    """The analyzer's statistics, of spectra from `power_spectrum` or from stock blocks.

    Input:
        Vectors of `vlen` levels in dB.

    Outputs:
        As for `analyzer`, with `vlen` bins.

    `outputs` names the ports wanted, in order. With none the block is a sink: read `snapshot()`.
    """

    @takes(VectorSettings, Placement)
    def __init__(
        self,
        vlen: int,
        spectra_per_frame: int | None,
        *,
        outputs: Iterable[str] = ("density",),
        **settings: Any,
    ) -> None:
        names = checks.outputs(outputs, FRAME_OUTPUTS)
        stage = Histogram(vlen, spectra_per_frame, outputs=names, **settings)
        item, ports = (np.float32, (stage.settings.vlen,)), frame_ports(names, stage.settings)
        super().__init__(
            "histogram", HistogramWorker(stage, names), item, ports, items_in(2**24, item)
        )
        self._stage, self.device = stage, stage.device
        self._changes = Changes(self._log, lambda changes: stage.configure(**changes))

    def snapshot(self) -> Totals:
        """Statistics of everything since the last reset. Safe from any thread."""
        return self._stage.snapshot()

    def reset(self) -> None:
        self._attempt(self._stage.reset)

    def configure(self, **changes: Any) -> bool:
        """Changes settings from any thread, all or none. A refusal is logged."""
        return self._changes.configure(changes)
