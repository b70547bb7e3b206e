"""Real GNU Radio flowgraphs: ours, and the stock FFT chain."""

import gc
import time
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio import afterglow, blocks, fft, gr
from gnuradio.afterglow._iq import usual_buffer_items

from gr_afterglow.core.errors import DeviceError
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.opencl.autotune.trial import NOMINAL_RATE, require_right
from gr_afterglow.opencl.device import Device
from gr_afterglow.results import reference

SHORT_PERIOD = 2**18


class FreeSource(gr.sync_block):
    """Fills its ring with a repeating signal once, and from then on only says that it has.

    The ring's length must be a multiple of the period's.
    """

    def __init__(self, period: Array, total: int, ring_items: int) -> None:
        item = (period.dtype, period.shape[1:]) if period.ndim > 1 else period.dtype
        super().__init__("free_source", None, [item])
        self._period, self._total, self._ring_items = period, total, ring_items
        self.marks: list[tuple[float, int]] = []
        """The time and the count at each call after start-up. The ring is full at each."""

    def work(self, input_items: list[Array], output_items: list[Array]) -> int:
        done, out = self.nitems_written(0), output_items[0]
        count = min(len(out), self._total - done)
        if done < self._ring_items:
            at = done % len(self._period)
            count = min(count, len(self._period) - at)
            out[:count] = self._period[at : at + count]
        elif done >= 3 * self._ring_items and count == len(out):
            self.marks.append((time.perf_counter(), done + count))
        return count or -1


def _analyzer(device: Device, **settings: Any) -> tuple[Any, Any]:
    """With its default outputs wired up, as in a user's flowgraph."""
    graph, block = gr.top_block(), afterglow.analyzer(NOMINAL_RATE, device=device, **settings)
    for port in range(2):
        graph.connect((block, port), blocks.null_sink(4 * block.settings.fft_size))
    return graph, block


def _check(block: Any, period: Array, repeats: int) -> None:
    settings = block.settings
    wrapped = np.concatenate([period, period[: settings.length - settings.hop]])
    require_right(block.snapshot(), reference.spectra_db(wrapped, settings), settings, repeats)


def run_from_free_source(graph: Any, block: Any, period: Array, total: int, ring: int) -> float:
    """Items a second into `block`, whose input buffer holds at most `ring`."""
    source = FreeSource(period, total, ring)
    graph.connect(source, block)
    gc.collect()  # Or a full collection, which takes some 70 ms, can fall into the measurement.
    graph.run()
    afterglow.raise_if_failed(graph)
    (began, first), (ended, last) = source.marks[0], source.marks[-1]
    return (last - first) / (ended - began)


def free_source_rate(device: Device, samples: int, **settings: Any) -> float:
    ring = usual_buffer_items(device, Settings(samp_rate=NOMINAL_RATE, **settings))
    graph, block = _analyzer(device, buffer_items=ring, **settings)
    period = reference.random_samples(SHORT_PERIOD, block.settings.input_type)
    repeats = max(samples, 8 * ring) // SHORT_PERIOD
    total = repeats * SHORT_PERIOD + block.settings.length - block.settings.hop
    rate = run_from_free_source(graph, block, period, total, ring)
    _check(block, period, repeats)
    return rate


def _timed_run(graph: Any, path: Path) -> float:
    began = time.perf_counter()
    graph.run()
    return path.stat().st_size / 8 / (time.perf_counter() - began)


def file_source_rate(device: Device, path: Path, period: Array) -> float:
    graph, block = _analyzer(device, overlap=0)
    graph.connect(blocks.file_source(8, str(path)), block)
    rate = _timed_run(graph, path)
    _check(block, period, path.stat().st_size // period.nbytes)
    return rate


def stock_chain_rate(path: Path, period: Array) -> float:
    """Spectra in dB and nothing more: no statistics, no histogram."""
    settings = Settings(samp_rate=NOMINAL_RATE, overlap=0)
    size, graph = settings.fft_size, gr.top_block()
    decibels, first = blocks.nlog10_ff(10, size), blocks.vector_sink_f(size)
    chain = [
        blocks.stream_to_vector(8, size),
        fft.fft_vcc(size, True, settings.taps.tolist(), True),
        blocks.complex_to_mag_squared(size),
        decibels,
    ]
    graph.connect(blocks.vector_source_c(period[:size].tolist()), *chain, first)
    graph.run()
    if abs(first.data() - reference.spectra_db(period[:size], settings)[0]).max() > 0.1:
        raise DeviceError("the stock chain gave a wrong result")
    graph.disconnect_all()
    graph.connect(blocks.file_source(8, str(path)), *chain, blocks.null_sink(4 * size))
    return _timed_run(graph, path)
