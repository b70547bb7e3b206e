"""Seeded bursts on a tilted floor, with the truth about each, and a way to score a detector."""

from dataclasses import dataclass

import numpy as np

WINDOW = 1024
NOISE_DB = -50


@dataclass
class Planted:
    """Frequencies are in cycles a sample."""

    kind: str
    first: int
    count: int
    center: float
    width: float
    power_db: float = 0.0


def gaussian(random, count):
    return random.standard_normal(2 * count, np.float32).view(np.complex64) * np.float32(0.5**0.5)


def tilted_noise(random, count, tilt_db):
    """Its level rises by `tilt_db` across the span."""
    gains = 10 ** ((NOISE_DB + tilt_db * np.fft.fftfreq(2**18)) / 20)
    parts = [np.fft.ifft(gaussian(random, 2**18) * gains * 2**9) for _ in range(0, count, 2**18)]
    return np.concatenate(parts, dtype=np.complex64)[:count]


def waveform(random, kind, count, width):
    """Of unit power, around 0 Hz, keyed hard."""
    if kind == "tone":
        return np.ones(count, complex)
    if kind == "fsk":  # By Carson's rule, with an index of 1.
        symbol = round(2 / width)
        bits = random.choice([-1, 1], count // symbol + 1).repeat(symbol)[:count]
        return np.exp(2j * np.pi * np.cumsum(bits * width / 4))
    values = np.fft.ifft(gaussian(random, count) * (abs(np.fft.fftfreq(count)) <= width / 2))
    return values / np.sqrt(np.mean(abs(values) ** 2))


def plant(samples, random, burst, snr_db, tilt_db=0):
    burst.power_db = NOISE_DB + tilt_db * burst.center + 10 * np.log10(burst.width) + snr_db
    carrier = np.exp(2j * np.pi * (burst.center * np.arange(burst.count) + random.random()))
    values = waveform(random, burst.kind, burst.count, burst.width) * carrier
    samples[burst.first : burst.first + burst.count] += values * 10 ** (burst.power_db / 20)


def _draw(random, kind, length, products):
    """A tone's band is the resolution bandwidth."""
    width = 2 / WINDOW if kind == "tone" else np.exp(random.uniform(*np.log([4, 80]))) / WINDOW
    product = random.uniform(*products) * (1 if kind == "tone" else random.choice([1, 1, 4]))
    count = max(round(product / width), 2 * WINDOW)
    center = random.uniform(0.02 + width, 0.47 - width) * random.choice([-1, 1])
    return Planted(kind, int(random.integers(length - count)), count, center, width)


def _are_close(one, other):
    gap = max(one.first - other.first - other.count, other.first - one.first - one.count)
    apart = abs(one.center - other.center) - (one.width + other.width) / 2
    return gap < 12 * WINDOW and apart < 12 / WINDOW + max(one.width, other.width) / 2


def scene(seed, bursts=500, snr_db=(10, 10), tilt_db=10, products=(100, 200)):
    """Tones, FSK and noise-like bursts, about three at a time, beside a DC spike."""
    random, length, planted = np.random.default_rng(seed), bursts * 12_000, []
    samples = tilted_noise(random, length, tilt_db) + np.complex64(0.004 + 0.003j)
    while len(planted) < bursts:
        burst = _draw(random, ("tone", "fsk", "noise")[len(planted) % 3], length, products)
        if not any(_are_close(burst, other) for other in planted):
            plant(samples, random, burst, random.uniform(*snr_db), tilt_db)
            planted.append(burst)
    return samples, planted


def score(signals, planted, samp_rate=1e6):
    """For each burst "right", or what is wrong; and the signals that are none of them."""
    signals = [each for each in signals if not each.dc]
    verdicts, explained = [], set()
    for burst in planted:
        own = [
            each
            for each in signals
            if each.offset < burst.first + burst.count
            and burst.first < each.offset + each.duration * samp_rate
            and abs(each.center_freq / samp_rate - burst.center) < burst.width / 2 + 2 / WINDOW
        ]
        explained.update(own)
        if len(own) != 1:
            verdicts.append("split" if own else "missed")
            continue
        late = own[0].offset - burst.first
        if max(abs(late), abs(late + own[0].duration * samp_rate - burst.count)) > 2 * WINDOW:
            verdicts.append("edges")
        else:
            verdicts.append("right" if abs(own[0].power_db - burst.power_db) <= 1 else "power")
    return verdicts, [each for each in signals if each not in explained]
