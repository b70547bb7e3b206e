"""How far the blocks before one have moved the centre frequency, where their kind shows that."""

from typing import Any

from ._pace import Paced, ask
from ._wiring import Port, Streams

# Stock blocks, by the start of their class's name. Complex taps could pick any band to decimate.
_KEEP_THE_CENTRE = (
    "agc",
    "copy",
    "dc_blocker",
    "delay",
    "feedforward_agc",
    "fft_filter_ccf",
    "fir_filter_ccf",
    "head",
    "interp_fir_filter_ccf",
    "keep_one_in_n",
    "mmse_resampler",
    "multiply_const",
    "pfb_arb_resampler_ccf",
    "rational_resampler",
    "skiphead",
    "throttle",
)


def shift_before(block: Any, streams: Streams) -> float | None:
    """In Hz, since one of our sources. None if any block on the way might have moved it unseen."""
    shift = 0.0
    for _ in streams.paths:
        if not (path := streams.paths.get(Port(block, 0))):
            break
        block = path[-1].block
        kind = type(block)
        if isinstance(block, Paced):
            if block.reads_a_recording:
                return shift
        elif not kind.__module__.startswith("gnuradio."):
            break
        elif kind.__name__.startswith("freq_xlating_fir_filter"):
            shift += ask(block, "center_freq") or 0.0
        elif not kind.__name__.startswith(_KEEP_THE_CENTRE):
            break
    return None
