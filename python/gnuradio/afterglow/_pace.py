"""How many items a second will pass a block, as far as its flowgraph shows.

A free-running source fills every buffer up to the slowest reader. So where something sets the pace,
such as a throttle or a sound card, a large buffer is a long delay for every block.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from gnuradio import gr

from ._wiring import Port, Streams

# A typed rate below this is taken for a placeholder, which tags will replace.
LEAST_REAL_RATE = 1000
# An audio sink does not tell its rate.
_AUDIO_RATE = 48e3
_NEVER_WAIT = ("null_sink", "file_sink", "vector_sink", "file_meta_sink", "probe_", "tag_debug")
# Of gr-uhd, gr-osmosdr and gr-soapy.
_RADIO_GETTERS = (("get_samp_rate",), ("get_sample_rate",), ("get_sample_rate", 0))


class Paced:
    """What our own blocks say of themselves."""

    reads_a_recording = sets_the_pace = False
    writes_markers = False
    """Whether the markers behind it are its own, and true at its output."""

    def pace(self) -> tuple[float | None, float]:
        """The items a second that it expects, if it knows; and output items for each of those."""
        return None, 1.0


@dataclass(frozen=True)
class Pace:
    rate: float | None
    """Items a second into the block, or out of a source."""
    is_free: bool
    """Only the processor limits the flowgraph, so large buffers delay nothing."""


def pace_at(block: Any, streams: Streams) -> Pace:
    limits, rates = list[float](), list[float]()
    may_wait = has_own_source = False
    readers = {id(port.block) for port in streams.paths}
    writers = {id(path[-1].block) for path in streams.paths.values()}
    for other, scale in _connected(block, streams):
        reads, writes = id(other) in readers, id(other) in writers
        if isinstance(other, Paced):
            has_own_source |= other.reads_a_recording
            rate = other.pace()[0]
            limits += [rate / scale] if rate and other.sets_the_pace else []
            rates += [rate / scale] if rate and rate >= LEAST_REAL_RATE else []
        elif rate := _rate_of(other, is_end=not (reads and writes)):
            (limits if reads else rates).append(rate / scale)
        elif reads:
            may_wait |= _may_wait(other, is_sink=not writes)
    if limits:
        return Pace(min(limits), is_free=False)
    return Pace(max(rates, default=None), is_free=not may_wait and (has_own_source or not rates))


def source_before(block: Any, streams: Streams) -> Any:
    """The block at which its first input begins."""
    for _ in streams.paths:
        if not (path := streams.paths.get(Port(block, 0))):
            break
        block = path[-1].block
    return block


def _connected(block: Any, streams: Streams) -> list[tuple[Any, float]]:
    """Every block that streams join to this one, with its items for each of this one's."""
    neighbours = defaultdict(list)
    for reader, path in streams.paths.items():
        writer = path[-1].block
        ratio = _ratio_of(writer)
        neighbours[id(writer)].append((reader.block, ratio))
        neighbours[id(reader.block)].append((writer, 1 / ratio))
    found, seen = [(block, 1.0)], {id(block)}
    for known, scale in found:
        for other, ratio in neighbours[id(known)]:
            if id(other) not in seen:
                seen.add(id(other))
                found.append((other, scale * ratio))
    return found


def _ratio_of(block: Any) -> float:
    if isinstance(block, Paced):
        return block.pace()[1]
    return ask(block, "relative_rate") or 1.0


def ask(block: Any, getter: str, *arguments: Any) -> float | None:
    """A number from a neighbour, which may be anything and must not keep the flowgraph back."""
    try:
        return float(getattr(block, getter)(*arguments))
    except Exception:
        return None


def _is_compiled(block: Any) -> bool:
    return not isinstance(block, gr.hier_block2 | gr.gateway.gateway_block)


def _name_of(block: Any) -> str:
    return str(block.to_basic_block().name())


def _rate_of(block: Any, is_end: bool) -> float | None:
    """That of a throttle, a sound card or a radio."""
    name = _name_of(block)
    if name.startswith("audio_") and name.endswith("sink"):
        return _AUDIO_RATE
    if not _is_compiled(block):
        return None
    if name.startswith("throttle"):
        return ask(block, "sample_rate")
    rates = (ask(block, *getter) for getter in _RADIO_GETTERS if is_end)
    return next(filter(None, rates), None)


def _may_wait(block: Any, is_sink: bool) -> bool:
    return not _is_compiled(block) or (is_sink and not _name_of(block).startswith(_NEVER_WAIT))
