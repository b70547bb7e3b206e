"""What the blocks cost the rest of a flowgraph."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pmt
from gnuradio import afterglow, blocks, gr

from gr_afterglow.core.errors import DeviceError
from gr_afterglow.core.units import engineering
from gr_afterglow.opencl.device import Device
from gr_afterglow.results import reference

from .figures import Figure

_SLOW_RATES = (2.4e6, 48e3)
_RETUNES = 1000


def _cores(rate: float, sink: Any, seconds: float, retunes: bool = False) -> float:
    """The CPU time of the whole process, for each second of a throttled stream."""
    tags = []
    for number in range(2 * retunes):
        tag = gr.tag_t()
        tag.offset, tag.key = round(number * rate / _RETUNES), pmt.intern("rx_freq")
        tag.value = pmt.from_double(1e8 + 1e6 * number)
        tags.append(tag)
    noise = reference.random_samples(round(2 * rate / _RETUNES) if retunes else 4096)
    graph = gr.top_block()
    graph.connect(blocks.vector_source_c(noise, True, 1, tags), blocks.throttle(8, rate), sink)
    for port in range(sink.output_signature().max_streams()):
        graph.connect((sink, port), blocks.null_sink(4096))
    graph.start()
    time.sleep(0.5)
    began, spent = time.perf_counter(), time.process_time()
    time.sleep(seconds)
    cores = (time.process_time() - spent) / (time.perf_counter() - began)
    behind = (time.perf_counter() - began + 0.5) * rate - sink.nitems_read(0)
    graph.stop()
    graph.wait()
    afterglow.raise_if_failed(graph)
    if behind > 0.5 * rate:
        raise DeviceError(f"the analyzer did not keep up with {engineering(rate, 'S/s', 3)}")
    return cores


def slow_stream_figures(device: Device, seconds: float) -> Iterator[Figure]:
    for rate in _SLOW_RATES:
        ours = _cores(rate, afterglow.analyzer(rate, device=device), seconds)
        over = ours - _cores(rate, blocks.null_sink(8), seconds)
        name = f"analyzer's CPU at {engineering(rate, 'S/s', 3)}"
        yield Figure(name, over, "core", note="over a null sink's")
    rate = _SLOW_RATES[0]
    ours = _cores(rate, afterglow.analyzer(rate, device=device), seconds, retunes=True)
    over = ours - _cores(rate, blocks.null_sink(8), seconds, retunes=True)
    yield Figure(f"at {engineering(rate, 'S/s', 3)} and {_RETUNES} retunes a second", over, "core")


def source_figure(path: Path) -> Figure:
    def rate(source: Any) -> float:
        graph, sink = gr.top_block(), blocks.null_sink(8)
        graph.connect(source, sink)
        began = time.perf_counter()
        graph.run()
        seconds = time.perf_counter() - began
        if 8 * sink.nitems_read(0) != path.stat().st_size:
            raise DeviceError(f"{source.name()} did not give the whole file")
        return path.stat().st_size / 8 / seconds

    pairs = [
        (
            rate(afterglow.recording_source(path, format="cf32", samp_rate=1e6)),
            rate(blocks.file_source(8, str(path))),
        )
        for _ in range(7)
    ]
    ours, theirs = np.median(pairs, axis=0)
    return Figure("recording_source into a null sink", ours, "S/s", {"file_source": theirs})
