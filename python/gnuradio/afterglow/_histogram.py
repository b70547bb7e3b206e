"""The histogram block."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gr_afterglow.core import checks
from gr_afterglow.core.samples import Array
from gr_afterglow.engine.stages.histogram import Histogram
from gr_afterglow.results.frames import FRAME_OUTPUTS, Totals

from ._analyzer import frame_ports
from ._setters import DisplaySetters
from ._stream import Made, StreamBlock, Tags, items_in


class histogram(StreamBlock, DisplaySetters):
    """The display stage, on spectra from `power_spectrum` or from stock blocks.

    Input:
        Vectors of `vlen` levels in dB.

    Outputs:
        As for `analyzer`, with `vlen` bins.

    Args:
        spectra_per_frame: Vectors a frame.
        outputs: The ports wanted, in order. With none the block is a sink: read `snapshot()`.
        **settings: As for `gr_afterglow.Histogram`, such as levels, ref_level, range_db and qs.
    """

    def __init__(
        self,
        vlen: int,
        spectra_per_frame: int,
        *,
        outputs: Iterable[str] = ("density",),
        **settings: Any,
    ) -> None:
        names = checks.outputs(outputs, FRAME_OUTPUTS)
        engine = Histogram(vlen, spectra_per_frame, outputs=names, **settings)
        item = (np.float32, (engine.settings.vlen,))
        ports = frame_ports(names, engine.settings)
        super().__init__("histogram", item, ports, 0, items_in(2**24, item))
        self._engine, self._names, self.device = engine, names, engine.device

    def snapshot(self) -> Totals:
        """Statistics of everything since the last reset. Safe from any thread."""
        return self._engine.snapshot()

    def reset(self) -> None:
        self._attempt(self._engine.reset)

    def configure(self, **changes: Any) -> bool:
        """Changes settings from any thread. A refusal is logged, and the old values stand."""
        return self._attempt(lambda: self._engine.configure(**changes))

    def _items_for(self, room: int) -> int:
        return room * self._engine.settings.frame_spectra

    def _take(self, items: Array, tags: Tags) -> None:
        self._engine.feed(items)

    def _collect(self, wait: bool) -> Iterable[Made]:
        batches = self._engine.frames(wait)
        return [Made([frames[name] for name in self._names], frames.end) for frames in batches]
