"""The demo scene: signals that only a real-time analyser shows well."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.sources.recordings.encoding import Encoding
from gr_afterglow.sources.recordings.recording import Capture, Layout, Recording
from gr_afterglow.sources.recordings.storage import Storage

SAMP_RATE = 4e6
CENTER_FREQ = 868e6
SLOTS = 480
_SLOT = 2**15
_CHANNELS = np.linspace(0.075, 0.375, 7)


def _amplitude(db: float) -> float:
    return float(10 ** (db / 20))


@cache
def _faded(count: int, edge: int) -> Array:
    """An envelope with soft ends, so that keying does not splatter across the band."""
    distance = np.minimum(np.arange(count), np.arange(count)[::-1]) + 0.5
    return np.asarray(np.sin(np.pi / 2 * np.minimum(distance / edge, 1)) ** 2, np.float32)


def _noise(random: np.random.Generator) -> Array:
    return random.standard_normal(2 * _SLOT, np.float32).view(np.complex64) * np.float32(0.5**0.5)


def _turned(turns: Array) -> Array:
    """In single precision, which is quick enough to make the scene as it plays."""
    angle = (2 * np.pi * (turns - np.rint(turns))).astype(np.float32)
    phasor = np.empty(len(turns), np.complex64)
    phasor.real, phasor.imag = np.cos(angle), np.sin(angle)
    return phasor


def _tone(cycles: Array | float, count: int = _SLOT) -> Array:
    return _turned(np.cumsum(np.broadcast_to(cycles, count)))


@cache
def _wide_shape() -> Array:
    return np.asarray(1 / np.sqrt(1 + (abs(np.fft.fftfreq(_SLOT, 1.0) + 0.235) / 0.115) ** 60))


def slot(number: int) -> Array:
    """One stretch of 8 ms. Each is made from its number alone, so the scene can be sought."""
    random = np.random.default_rng(number)
    signal = _amplitude(-62) * _noise(random)
    time = (number * _SLOT + np.arange(_SLOT)) / SAMP_RATE

    # A weak carrier, under a wideband signal that is on for part of the time.
    signal += _amplitude(-67) * _turned(-27 / 128 * SAMP_RATE * time)
    if np.random.default_rng([1, number // 5]).random() < 0.55:
        wide = np.fft.ifft(_noise(random) * _wide_shape()).astype(np.complex64)
        signal += _amplitude(-21) * _SLOT**0.5 * wide * _faded(_SLOT, 600)

    # A carrier that swings slowly to and fro.
    swing = 2 * np.pi * 3 * time * SAMP_RATE / (SLOTS * _SLOT)
    phase = 2 * np.pi * -5 / 256 * SAMP_RATE * time + 0.035 * SLOTS * _SLOT / 3 * np.sin(swing)
    signal += _amplitude(-38) * _turned(phase / (2 * np.pi))

    # A hopper, keyed by shifting its frequency.
    hop = np.random.default_rng([2, number // 3])
    channel, loudness = hop.integers(len(_CHANNELS)), hop.uniform(-1.5, 1.5)
    bits = np.repeat(random.choice([-1.0, 1.0], _SLOT // 64), 64)
    smooth = np.convolve(bits, np.hanning(129) / 64, "same")
    level = -14 - 3 * abs(channel - 2) + loudness
    signal += _amplitude(level) * _tone(_CHANNELS[channel] + 0.005 * smooth) * _faded(_SLOT, 1500)

    # Now and then a burst of 150 microseconds.
    if number % 53 == 20:
        at, length = random.integers(_SLOT - 600), 600
        burst = _tone(random.choice([-0.425, 0.44]), length) * _faded(length, 300)
        signal[at : at + length] += _amplitude(-9) * burst
    return signal


class _SceneStorage(Storage):
    def _slots(self, offset: int, count: int) -> Iterator[Array]:
        for number in range(offset // (8 * _SLOT), -(-(offset + count) // (8 * _SLOT))):
            if number % SLOTS not in self._made:
                self._made[number % SLOTS] = slot(number % SLOTS).view(np.uint8)
            yield self._made[number % SLOTS]

    def __init__(self, passes: int) -> None:
        self.size = passes * SLOTS * _SLOT * 8
        self._made: dict[int, Array] = {}

    def fill(self, offset: int, target: Array) -> None:
        slots = np.concatenate(list(self._slots(offset, len(target))))
        target[:] = slots[offset % (8 * _SLOT) :][: len(target)]


def open_scene(passes: int = 1) -> Recording:
    """Its end fits its beginning, so there is no break between passes."""
    storage = _SceneStorage(passes)
    extents, captures = [(0, storage.size)], [Capture(0, CENTER_FREQ)]
    layout = Layout(storage, Encoding.named("cf32"), extents, SAMP_RATE, captures)
    return Recording("demo scene", layout, [], ExitStack())
