"""What the kinds of the blocks between one of our sources and a block say about its signal."""

import math
from dataclasses import dataclass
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
# These move tags to the start of a vector, or drop whole runs of samples and keep their rate.
_HIDE_THE_RATE = ("keep_m_in_n", "stream_to_vector")


@dataclass(frozen=True)
class Route:
    shift: float | None = None
    """What they add to the centre, in Hz. None if any might move it unseen."""
    tag_scale: float = 1.0
    """By how much they scale a tag's offset, beyond what they do to the rate."""
    hides_rate: bool = False


def route_to(block: Any, streams: Streams) -> Route:
    before, seen = [block], {id(block)}
    for reader in before:
        for port, path in streams.paths.items():
            if port.block is reader and id(path[-1].block) not in seen:
                seen.add(id(path[-1].block))
                before.append(path[-1].block)
    # GNU Radio's polyphase decimator scales tags that the block before it has scaled already.
    twice = [each for each in before if type(each).__name__ == "pfb_decimator_ccf"]
    return Route(
        shift=_shift_before(block, streams),
        tag_scale=math.prod(ask(each, "relative_rate") or 1.0 for each in twice),
        hides_rate=any(type(each).__name__.startswith(_HIDE_THE_RATE) for each in before),
    )


def _shift_before(block: Any, streams: Streams) -> float | None:
    shift = 0.0
    for _ in streams.paths:
        if not (path := streams.paths.get(Port(block, 0))):
            break
        block = path[-1].block
        kind = type(block)
        if isinstance(block, Paced):
            if block.writes_markers:
                return shift
        elif not kind.__module__.startswith("gnuradio."):
            break
        elif kind.__name__.startswith("freq_xlating_fir_filter"):
            shift += ask(block, "center_freq") or 0.0
        elif not kind.__name__.startswith(_KEEP_THE_CENTRE):
            break
    return None
