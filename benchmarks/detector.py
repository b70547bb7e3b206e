"""The detector beside the analyzer, on 100 signals for each second of signal at 100 MS/s.

On a GPU the samples are on the device. With `--curve` it measures detection against SNR instead.
"""

import argparse
import collections
import sys
import time
from pathlib import Path

import numpy as np

from gr_afterglow import Detector
from gr_afterglow.core.settings.detector import Detecting, Extracting
from gr_afterglow.engine.analyzer import analyzer_engine
from gr_afterglow.engine.detector.engine import detector_engine
from gr_afterglow.engine.detector.watcher import DetectorWatcher
from gr_afterglow.opencl.ops.batch import DeviceSamples
from gr_afterglow.opencl.ops.launch import upload

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import scenes

RATE, BURSTS, SPACING, CHANNELS = 100e6, 64, 2**20, 30


def busy_band(bursts):
    """Bursts of 1 ms, 2 MHz wide, at 15 dB."""
    random = np.random.default_rng(0)
    samples = scenes.tilted_noise(random, BURSTS * SPACING, 6)
    for number in range(bursts):
        first = number * SPACING + int(random.integers(SPACING // 8, SPACING // 2))
        kind, center = ("fsk", "noise")[number % 2], random.uniform(-0.4, 0.4)
        scenes.plant(samples, random, scenes.Planted(kind, first, 100_000, center, 0.02), 15, 6)
    return samples


def steady_band(channels):
    """Channels that never end, 1 MHz wide, at 15 dB, beside a DC spike."""
    random = np.random.default_rng(0)
    samples = scenes.tilted_noise(random, BURSTS * SPACING, 6) + np.complex64(0.004)
    # Noise that repeats has no seam when the samples are fed again.
    period = scenes.gaussian(random, 4 * SPACING)
    freqs = np.fft.fftfreq(len(period))
    is_on = sum(abs(freqs - center) < 0.005 for center in np.linspace(-0.45, 0.45, channels))
    spectrum = period * is_on * 10 ** ((scenes.NOISE_DB + 15) / 20)
    samples.reshape(-1, len(period))[:] += np.fft.ifft(spectrum, norm="ortho")
    return samples


def runner(engine, samples, rounds):
    """Returns what runs the samples through the engine that many times, and gives the rate."""
    settings, pipeline = engine.settings, engine.pipeline
    resident = None if engine.device.type == "cpu" else upload(engine.device, samples)

    def launch_resident():
        done, spectra = 0, settings.spectra_in(len(samples))
        while done < spectra:
            count = pipeline.batch_size(spectra - done)
            source = DeviceSamples.whole(resident, done * settings.hop)
            pipeline.launch(source, count, engine.stream.position)
            engine.stream.position += count * settings.hop
            done += count

    def run():
        began = time.perf_counter()
        for _ in range(rounds):
            engine.feed(samples) if resident is None else launch_resident()
        pipeline.queue.finish()
        return rounds * len(samples) / (time.perf_counter() - began)

    return run


def speed(turns=7):
    bands = (0.5, BURSTS, 0), (0.0, BURSTS, 0), (0.5, 0, 0), (0.5, 0, CHANNELS)
    for overlap, bursts, channels in bands:
        samples = steady_band(channels) if channels else busy_band(bursts)
        keywords = {"samp_rate": RATE, "overlap": overlap}
        watcher = DetectorWatcher(Detecting(), Extracting())
        engines = analyzer_engine(dict(keywords)), detector_engine(dict(keywords), watcher)
        rounds = 2 if engines[0].device.type == "cpu" or channels else 32
        runs = [runner(engine, samples, rounds) for engine in engines]
        rates = np.median([[run() for run in runs] for _ in range(turns)], axis=0)
        watcher.finish()
        found = len({each.number for each in watcher.signals() if not each.dc})
        planted = turns * rounds * bursts + channels
        assert abs(found - planted) <= planted / 100, (found, planted)
        print(
            f"{engines[0].device.name}, overlap {overlap}: analyzer {rates[0] / 1e6:.0f} MS/s, "
            f"detector {rates[1] / 1e6:.0f} MS/s ({rates[1] / rates[0]:.0%}); "
            f"{found} signals of {planted}"
        )


def curve():
    """Each row is 1500 bursts: found at all, found once, and with edges and power right too."""
    for snr_db in (-2, 0, 2, 4, 6, 8, 10, 15, 20):
        counts, by_kind = collections.Counter(), collections.defaultdict(list)
        for seed in range(3):
            samples, planted = scenes.scene(seed, snr_db=(snr_db, snr_db))
            detector = Detector(1e6)
            detector.feed(samples)
            detector.finish()
            verdicts, others = scenes.score(detector.signals(), planted)
            counts.update(verdicts + ["other"] * len(others))
            for burst, verdict in zip(planted, verdicts, strict=True):
                by_kind[burst.kind].append(verdict != "missed")
        once = counts["right"] + counts["edges"] + counts["power"]
        shares = [*(np.mean(by_kind[kind]) for kind in ("tone", "fsk", "noise")), once / 1500]
        cells = " | ".join(f"{share:.1%}" for share in (*shares, counts["right"] / 1500))
        print(f"| {snr_db} | {cells} | {counts['other']} |")


def noise(samples=10**9):
    random, detector = np.random.default_rng(1), Detector(RATE)
    while detector.samples < samples:
        detector.feed(scenes.gaussian(random, 2**22))
    detector.finish()
    print(f"{len(detector.signals())} false signals in {detector.samples:,} samples of noise")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--curve", action="store_true")
    for job in (curve, noise) if parser.parse_args().curve else (speed,):
        job()
