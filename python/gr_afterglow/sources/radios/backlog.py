"""The samples that a radio has given, and that have not yet been analysed."""

import threading
from collections import deque
from dataclasses import dataclass

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.sources.recordings.recording import Capture


@dataclass(frozen=True)
class Block:
    samples: Array
    position: int
    begins: Capture | None
    """After a retune or a gap."""


class Backlog:
    """One thread adds, and another takes."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._blocks: deque[Block] = deque()
        self._is_full = self._has_ended = False
        self._samples = 0

    def has_room(self, most: float) -> bool:
        """Once full it must half empty, so that what is shed makes few gaps."""
        self._is_full = self._samples > (most / 2 if self._is_full else most)
        return not self._is_full

    def add(self, block: Block) -> None:
        with self._changed:
            self._blocks.append(block)
            self._samples += len(block.samples)
            self._changed.notify()

    def end(self) -> None:
        with self._changed:
            self._has_ended = True
            self._changed.notify()

    def wait(self, timeout: float) -> bool:
        """Returns False if nothing more will come."""
        with self._changed:
            self._changed.wait_for(lambda: self._blocks or self._has_ended, timeout)
            return bool(self._blocks) or not self._has_ended

    @property
    def first(self) -> Block | None:
        return self._blocks[0] if self._blocks else None

    def take(self, most: int) -> Block:
        """From the first, as far as the next break."""
        with self._changed:
            first, parts, count = self._blocks[0], list[Array](), 0
            while count < most and self._blocks and not (parts and self._blocks[0].begins):
                block = self._blocks.popleft()
                parts.append(block.samples[: most - count])
                count += (taken := len(parts[-1]))
                if taken < len(block.samples):
                    rest = Block(block.samples[taken:], block.position + taken, None)
                    self._blocks.appendleft(rest)
            self._samples -= count
        return Block(np.concatenate(parts), first.position, first.begins)
