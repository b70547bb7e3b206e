"""The histogram block."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.display import VectorSettings
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.signatures import takes
from gr_afterglow.engine.analyzer_engine import AnalyzerEngine
from gr_afterglow.engine.stages.histogram import histogram_engine
from gr_afterglow.results.frames import Totals

from ._analyzer import frame_ports
from ._buffers import stage_items
from ._engine_worker import EngineWorker
from ._setters import Changes, with_setters
from ._stream import StreamBlock
from ._worker import Made, Tags


class HistogramWorker(EngineWorker[AnalyzerEngine[VectorSettings]]):
    def items_for(self, room: int) -> int:
        return room * self.engine.settings.frame_spectra

    def pace(self) -> tuple[float | None, float]:
        return None, 1 / self.items_for(1)

    def _analyse(self, items: Array, tags: Tags, position: int) -> Tags:
        return super()._analyse(items.reshape(len(items), -1), tags, position)

    def collect(self, wait: bool) -> Iterable[Made]:
        batches, names = self.engine.frames(wait), self.engine.outputs
        return [Made([frames[name] for name in names], frames.end) for frames in batches]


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
        self._engine = engine = histogram_engine(vlen, spectra_per_frame, outputs, settings)
        self.device, item = engine.device, (np.float32, (engine.settings.vlen,))
        self.output_names = engine.outputs
        ports = frame_ports(engine.outputs, engine.settings)
        most = stage_items(engine.device, item)
        super().__init__("histogram", HistogramWorker(engine), item, ports, most)
        self._changes = Changes(self._log, lambda changes: engine.configure(**changes))

    def snapshot(self) -> Totals:
        """Statistics of everything since the last reset. Safe from any thread."""
        return self._engine.totals()

    def reset(self) -> None:
        self._attempt(self._engine.reset)

    def configure(self, **changes: Any) -> bool:
        """Changes settings from any thread, all or none. A refusal is logged."""
        return self._changes.configure(changes)
