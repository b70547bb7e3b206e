"""A radio, in the shape of a recording that is being made."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gr_afterglow.core.errors import InputError, SettingsError
from gr_afterglow.core.samples import SAMPLE_TYPES, Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.radio import RadioSettings
from gr_afterglow.core.settings.reading import Overrides
from gr_afterglow.core.units import printable
from gr_afterglow.sources.chunk import Chunk
from gr_afterglow.sources.recordings.encoding import Encoding
from gr_afterglow.sources.recordings.recording import Capture, Layout, Recording, warn

from .address import RTL_TCP
from .backlog import Block
from .conditioning import Clipping, DcRemover
from .driver import in_words
from .receiver import Receiver
from .rtl_tcp import RtlTcp
from .soapy import Soapy

_WAIT, _SAME_TIME = 0.1, 0.01
_OF_THE_AXIS = ("center_freq", "samp_rate")


class _NoFlow:
    """Bare samples would hide the gaps and retunes. They come through `RadioSource`."""

    leftover = 0

    def read(self, most: int, frame_size: int, timeout: float) -> Array | None:
        raise InputError("a radio's samples cannot be read again")


class Radio(Recording):
    """`settle` is None for the radio's own safe time. With `as_complex`, samples come as cf32."""

    def __init__(
        self,
        address: str,
        given: Overrides,
        settings: RadioSettings,
        settle: float | None = None,
        as_complex: bool = False,
        is_swept: bool = False,
    ) -> None:
        name = printable(address)
        if given.format:
            raise SettingsError("--format is for recordings: a radio says what its samples are")
        self.tell: Callable[[str], None] = partial(warn, name)
        """Gets what the user should know, on any thread."""
        wanted: dict[str, Any] = {"samp_rate": given.samp_rate, "center_freq": given.center_freq}
        wanted |= {"gain": settings.gain, "antenna": settings.antenna, "ppm": settings.ppm}
        wanted = {key: value for key, value in wanted.items() if value is not None}
        connect = partial(
            RtlTcp if address.lower().startswith(RTL_TCP) else Soapy, address, given.channel
        )
        try:
            self.receiver = Receiver(connect, wanted, settle, lambda text: self.tell(text))
        except (InputError, SettingsError) as error:
            raise type(error)(f"{name}: {error}") from error
        except OSError as error:
            raise InputError(f"cannot open {name}: {error.strerror or error}") from error
        files = ExitStack()
        files.callback(self.receiver.close)
        self._swaps, self.removes_dc = given.swap_iq, settings.remove_dc
        self.kind = SAMPLE_TYPES["cf32"] if as_complex or settings.remove_dc else self.receiver.kind
        self.clipping, values = Clipping(), self.receiver.values
        self._dc = DcRemover(values["samp_rate"])
        for key, flag in (("samp_rate", "--rate"), ("center_freq", "--center")):
            if key not in wanted and not (is_swept and key == "center_freq"):
                self.tell(f"with no {flag}, it is at {in_words(key, values[key])}")
        # The date is not yet known, but there will be one.
        captures = [Capture(0, values["center_freq"], 0.0)]
        layout = Layout(
            _NoFlow(), Encoding.named(self.kind.name), [], values["samp_rate"], captures
        )
        super().__init__(name, layout, [], files)

    def tune(self, **changes: Any) -> list[str]:
        """Takes center_freq, samp_rate, gain and remove_dc. Returns what the radio has rounded."""
        Settings(samp_rate=1).replace(**{n: v for n, v in changes.items() if n in _OF_THE_AXIS})
        RadioSettings(**{n: v for n, v in changes.items() if n not in _OF_THE_AXIS})
        self.removes_dc = changes.pop("remove_dc", self.removes_dc)
        return self.receiver.tune(changes).notes

    def stop(self) -> None:
        """Ends its samples, as the end of a recording would."""
        super().stop()
        self.receiver.stop()

    def conditioned(self, samples: Array, begins: Capture | None) -> Array:
        if not len(samples):
            return self.kind.empty(0)
        self.clipping.add(samples)
        if self._swaps:
            pairs = samples if samples.ndim == 2 else samples.view(np.float32).reshape(-1, 2)
            samples = self.receiver.kind.view(np.ascontiguousarray(pairs[:, ::-1]))
        if self.kind != self.receiver.kind:
            samples = self.receiver.kind.to_complex(samples)
        if begins and begins.samp_rate:  # The offset changes with the tuning and the gain.
            self._dc = DcRemover(begins.samp_rate)
        return self._dc(samples) if self.removes_dc else samples

    def report(self) -> None:
        """At the end."""
        receiver = self.receiver
        if receiver.ledger.dropped:
            share = receiver.ledger.dropped / receiver.ledger.position
            count = f"{receiver.ledger.dropped:,} samples ({share:.1%})"
            warn(self.name, f"{count} were dropped: the analysis was too slow")


class RadioSource:
    """The samples from the position `first` to `end`, which count those that were lost too."""

    def __init__(self, radio: Radio, first: int = 0, end: int | None = None) -> None:
        self._radio, self._backlog = radio, radio.receiver.backlog
        self._position, self._is_open, self._is_over = first, False, False
        self._drift = 0.0
        """What is added to the ledger's times, to keep them near the computer's."""
        radio.receiver.ledger.listen(first, end)

    def read(self, most: int, into: Array | None = None) -> Chunk | None:
        if self._is_over:
            return None
        self._is_over, ahead = not self._backlog.wait(_WAIT), self._backlog.first
        ends = self._is_over or bool(ahead and ahead.begins and self._is_open)
        if ends or not ahead:
            self._is_open = self._is_open and not ends
            return Chunk(self._radio.kind.empty(0), self._position, None, ends)
        block = self._backlog.take(most)
        self._position, self._is_open = block.position + len(block.samples), True
        samples = self._radio.conditioned(block.samples, block.begins)
        return Chunk(samples, block.position, self._dated(block), False)

    def _dated(self, block: Block) -> Capture | None:
        """Keeps the radio's `dates`. Returns what the block begins, with its corrected time."""
        dates, begins = self._radio.dates, block.begins
        if begins:
            assert begins.time is not None and begins.samp_rate
            # At a break the ledger takes the computer's time, but only if its count is behind that.
            if begins.time + self._drift > dates.at(begins.start) + _SAME_TIME:
                self._drift = 0.0
            dates.begin(begins.start, begins.time + self._drift, begins.samp_rate)
        if len(block.samples) and not self._backlog.first:  # Else they have waited, and look late.
            self._drift += dates.note_arrival(block.position, block.position + len(block.samples))
        return begins and replace(begins, time=dates.at(begins.start))

    def chunks(self, into: Array | None = None) -> Iterator[Chunk]:
        return iter(partial(self.read, self._radio.block_size()), None)
