"""What the kinds of the blocks between one of our sources and a block say about its signal."""

import math
import weakref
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
_ONLY_PASS_ON = ("copy", "delay", "head", "skiphead", "throttle")
# These move tags to the start of a vector, or drop whole runs of samples and keep their rate.
_HIDE_THE_RATE = ("keep_m_in_n", "stream_to_vector")


@dataclass(frozen=True)
class Route:
    shifters: "tuple[weakref.ref[Any], ...] | None" = None
    """The translating filters. None if any other block might move the centre unseen."""
    tag_scale: float = 1.0
    """By how much they scale a tag's offset, beyond what they do to the rate."""
    hides_rate: bool = False

    @property
    def shift(self) -> float | None:
        """What they add to the centre at present, in Hz."""
        if self.shifters is None:
            return None
        return sum((ask(each(), "center_freq") or 0.0 for each in self.shifters), 0.0)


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
        shifters=_shifters_before(block, streams),
        tag_scale=math.prod(ask(each, "relative_rate") or 1.0 for each in twice),
        hides_rate=any(type(each).__name__.startswith(_HIDE_THE_RATE) for each in before),
    )


def _shifters_before(block: Any, streams: Streams) -> "tuple[weakref.ref[Any], ...] | None":
    shifters: list[weakref.ref[Any]] = []
    for _ in streams.paths:
        if not (path := streams.paths.get(Port(block, 0))):
            break
        block = path[-1].block
        kind = type(block)
        if isinstance(block, Paced):
            if block.writes_markers:
                return tuple(shifters)
        elif not kind.__module__.startswith("gnuradio."):
            break
        elif kind.__name__.startswith("freq_xlating_fir_filter"):
            shifters.append(weakref.ref(block))
        elif not kind.__name__.startswith(_KEEP_THE_CENTRE):
            break
    return None


def mistyped(block: Any, streams: Streams, input_type: str) -> str:
    """A warning, if one of our sources sends another type of the same size, as cu8 and sc8 are."""
    for _ in streams.paths:
        if not (path := streams.paths.get(Port(block, 0))):
            break
        block = path[-1].block
        if isinstance(block, Paced) and getattr(block, "output_type", input_type) != input_type:
            sent = vars(block)["output_type"]
            return f"input_type is {input_type}, but the source sends {sent}: the results are wrong"
        if not type(block).__name__.startswith(_ONLY_PASS_ON):
            break
    return ""
