"""The stage blocks in flowgraphs, from a source that costs nothing."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gnuradio import afterglow, blocks, gr
from gnuradio.afterglow._buffers import stage_items
from gnuradio.afterglow._iq import usual_buffer_items

from gr_afterglow.core.errors import DeviceError
from gr_afterglow.core.samples import Array
from gr_afterglow.opencl.autotune.trial import require_right
from gr_afterglow.opencl.device import Device
from gr_afterglow.results import reference

from .figures import Figure
from .flowgraphs import SHORT_PERIOD, run_from_free_source

# Blocks size their buffers for this rate, which is above any that is reached.
_RATE = 1e10
_SIDE, _PADDED_SIDE = 480, 512


def _traffic(block: Any, period: Array, answer: Array, ring: int, size: float) -> Figure:
    """About `size` bytes pass. `answer` is what `period` becomes; the last item is checked."""
    graph, probe = gr.top_block(), blocks.probe_signal_vi(answer[:1].nbytes // 4)
    graph.connect(block, probe)
    name, both = block.name().removeprefix("afterglow_"), period.nbytes + answer.nbytes
    repeats = max(round(size / both), 16 * ring // len(period))
    # GNU Radio may round the ring up.
    rate = run_from_free_source(graph, block, period, repeats * len(period), 2 * ring)
    last = np.array(probe.level(), np.int32).view(answer.dtype)
    if not np.allclose(last, answer[-1], rtol=0, atol=0.1 if name == "power_spectrum" else 0):
        raise DeviceError(f"the {name} block gave a wrong result")
    return Figure(f"{name} in a flowgraph, in + out", rate * both / len(period), "B/s")


def _spectra_into_histogram(device: Device, samples: float) -> Figure:
    graph, spectra = gr.top_block(), afterglow.power_spectrum(_RATE, overlap=0, device=device)
    histogram = afterglow.histogram(1024, 4096, device=device)
    graph.connect(spectra, histogram, blocks.null_sink(4 * 128 * 1024))
    period, ring = (
        reference.random_samples(SHORT_PERIOD),
        usual_buffer_items(device, spectra.settings),
    )
    repeats = max(round(samples), 8 * ring) // SHORT_PERIOD
    rate = run_from_free_source(graph, spectra, period, repeats * SHORT_PERIOD, ring)
    settings = spectra.settings.replace(levels=128)
    require_right(histogram.snapshot(), reference.spectra_db(period, settings), settings, repeats)
    return Figure("power_spectrum into histogram", rate, "S/s")


def stage_flowgraph_figures(device: Device, seconds: float) -> Iterator[Figure]:
    size, random = seconds * (5e9 if device.type == "cpu" else 4e10), np.random.default_rng(0)

    packed = random.integers(-(2**15), 2**15, (2**16, 2), np.int16)
    unpacked = (packed / 2**15).astype(np.float32).view(np.complex64)[:, 0]
    ring = stage_items(device, np.complex64)
    yield _traffic(afterglow.unpack("sc16", device=device), packed, unpacked, ring, size)

    matrix = reference.random_samples(_SIDE**2).reshape(_SIDE, _SIDE)
    padded = np.pad(matrix, (0, _PADDED_SIDE - _SIDE))
    pad = afterglow.pad((_SIDE, _SIDE), (_PADDED_SIDE, _PADDED_SIDE), device=device)
    ring = stage_items(device, (padded.dtype, padded.size))
    yield _traffic(pad, matrix.reshape(1, -1), padded.reshape(1, -1), ring, size)

    # With equally many of each of 86 values, the table is a multiplication by 3.
    image = random.permutation(np.arange(86 * 2**13) % 86).astype(np.uint8)[None]
    equalize = afterglow.equalize(image.size, device=device)
    ring = stage_items(device, (np.uint8, image.size))
    yield _traffic(equalize, image, image * 3, ring, size)

    spectra = afterglow.power_spectrum(_RATE, overlap=0, device=device)
    period, settings = reference.random_samples(SHORT_PERIOD), spectra.settings
    db = reference.spectra_db(period, settings).astype(np.float32)
    yield _traffic(spectra, period, db, usual_buffer_items(device, settings), size)
    yield _spectra_into_histogram(device, size / 16)
