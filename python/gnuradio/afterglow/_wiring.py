"""Notes how flowgraphs are wired, since GNU Radio tells neither a block nor Python.

`watch_flowgraphs` wraps the methods that connect and start. They do what they did, and each top or
hierarchical block also keeps a list of its connections. That list keeps our blocks alive for as
long as their flowgraph, and lets them size their buffers just before GNU Radio allocates those.
"""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from gnuradio import gr

from gr_afterglow.core.errors import SettingsError


@dataclass(frozen=True)
class Port:
    """Equal to another if it is the same port of the same object."""

    block: Any
    """None stands for the hierarchical block that has the connection, which must not own itself."""
    number: int | str | None
    """A name for a message port, and None for a block that is connected by itself."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Port) and self.block is other.block and self.number == other.number

    def __hash__(self) -> int:
        return hash((id(self.block), self.number))


Connection = tuple[Port, Port]


class Wired:
    """A block that wants to hear from the flowgraphs that it is in."""

    output_names: tuple[str, ...] = ()
    """`connect` takes these in place of the outputs' numbers."""

    def on_adopted(self) -> None:
        """A top block now holds a reference to it."""

    def before_start(self, streams: "Streams", resumes: bool) -> None:
        """Buffers are about to be allocated. `resumes` is true after a lock."""

    def after_start(self) -> None:
        """They have been."""


def _connections(owner: Any) -> set[Connection]:
    noted: set[Connection] = vars(owner).setdefault("_afterglow_connections", set())
    return noted


def members(block: Any) -> Iterator[Any]:
    """A block, and all that is inside it."""
    yield block
    if isinstance(block, gr.hier_block2):
        inside = {id(port.block): port.block for pair in _connections(block) for port in pair}
        for each in inside.values():
            if each is not None:
                yield from members(each)


class Streams:
    """A flowgraph's stream connections, with its hierarchical blocks opened."""

    def __init__(self, top: Any) -> None:
        # A hierarchical block's port is a reader on one side and a writer on the other.
        feeds: dict[tuple[Port, bool], tuple[Port, bool]] = {}
        for owner in members(top):
            for writer, reader in _connections(owner) if isinstance(owner, gr.hier_block2) else ():
                if isinstance(writer.number, int):
                    feeds[_side(reader, owner, is_input=True)] = _side(writer, owner, False)
        self.paths: dict[Port, list[Port]] = {}
        """For each input, the outputs that its items pass. The last one writes them."""
        for reader, is_input in feeds:
            path, at = list[Port](), (reader, is_input)
            while at in feeds and len(path) <= len(feeds):
                at = feeds[at]
                if not at[1]:
                    path.append(at[0])
            is_opened = isinstance(reader.block, gr.hier_block2) and _connections(reader.block)
            if path and not is_opened:
                self.paths[reader] = path


def _side(port: Port, owner: Any, is_input: bool) -> tuple[Port, bool]:
    """A port, and whether it is an input. What writes inside a block is its input from outside."""
    return (Port(owner, port.number), not is_input) if port.block is None else (port, is_input)


def _port(owner: Any, point: Any) -> Port:
    block, number = (point, 0) if hasattr(point, "to_basic_block") else point[:2]
    return Port(None if block is owner else block, number)


def _stream_connections(owner: Any, *points: Any) -> list[Connection]:
    if len(points) == 1:
        return [(Port(points[0], None), Port(points[0], None))]
    return list(pairwise(_port(owner, point) for point in points))


def _streams_of(block: Any, owner: Any) -> list[Connection]:
    streams = (pair for pair in _connections(owner) if isinstance(pair[0].number, int))
    return [pair for pair in streams if any(port.block is block for port in pair)]


def _message_connections(
    owner: Any, src: Any, srcport: Any, dst: Any = None, dstport: Any = None
) -> list[Connection]:
    ends = (src, srcport) if dst is None else ((src, srcport), (dst, dstport))
    writer, reader = (_port(owner, (block, str(name))) for block, name in ends)
    return [(writer, reader)]


def _wired(block: Any) -> list[Wired]:
    return list({id(each): each for each in members(block) if isinstance(each, Wired)}.values())


def _noting(method: Any, parse: Callable[..., list[Connection]], adds: bool) -> Any:
    @functools.wraps(method)
    def noted(owner: Any, *arguments: Any, **keywords: Any) -> Any:
        result = method(owner, *arguments, **keywords)
        named = parse(owner, *arguments, **keywords)
        if not adds:
            if len(arguments) == 1 and named[0] not in _connections(owner):
                named = _streams_of(arguments[0], owner)  # GNU Radio has removed them all.
            _connections(owner).difference_update(named)
            return result
        _connections(owner).update(named)
        if isinstance(owner, gr.top_block):
            for block in (block for pair in named for port in pair for block in _wired(port.block)):
                block.on_adopted()
        return result

    return noted


def _is_named(point: Any) -> bool:
    is_pair = isinstance(point, tuple | list) and len(point) == 2
    return is_pair and isinstance(point[0], Wired) and isinstance(point[1], str)


def _numbered(block: Wired, name: str) -> tuple[Wired, int]:
    if name not in block.output_names:
        names = ", ".join(block.output_names) or "none with a name"
        raise SettingsError(f"{type(block).__name__} has no output {name!r}; it has {names}")
    return block, block.output_names.index(name)


def _taking_names(method: Any) -> Any:
    @functools.wraps(method)
    def with_names(owner: Any, *points: Any) -> Any:
        if not any(map(_is_named, points[:-1])):
            return method(owner, *points)
        # In the middle of a chain, the name is the output's, and the input is the first.
        writers = [_numbered(*each) if _is_named(each) else each for each in points[:-1]]
        readers = [each[0] if _is_named(each) else each for each in points[1:-1]]
        for pair in zip(writers, [*readers, points[-1]], strict=True):
            method(owner, *pair)
        return None

    return with_names


def _announcing(method: Any, resumes: bool) -> Any:
    @functools.wraps(method)
    def announced(top: Any, *arguments: Any, **keywords: Any) -> Any:
        blocks = _wired(top)
        if not blocks:
            return method(top, *arguments, **keywords)
        streams = Streams(top)
        for block in blocks:
            block.on_adopted()
            block.before_start(streams, resumes)
        result = method(top, *arguments, **keywords)
        for block in blocks:
            block.after_start()
        return result

    return announced


def _disconnect_all(owner: Any) -> None:
    vars(owner)["_impl"].disconnect_all()  # GNU Radio only forwards this method.
    _connections(owner).clear()


@functools.cache
def watch_flowgraphs() -> None:
    hier, top = gr.hier_block2, gr.top_block
    hier.connect = _taking_names(_noting(hier.connect, _stream_connections, adds=True))
    hier.disconnect = _taking_names(_noting(hier.disconnect, _stream_connections, adds=False))
    hier.msg_connect = _noting(hier.msg_connect, _message_connections, adds=True)
    hier.msg_disconnect = _noting(hier.msg_disconnect, _message_connections, adds=False)
    hier.disconnect_all = _disconnect_all
    top.start = _announcing(top.start, resumes=False)
    top.unlock = _announcing(top.unlock, resumes=True)
