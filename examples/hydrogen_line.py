#!/usr/bin/env python3
"""A hydrogen-line spectrometer. It writes hydrogen_line.png.

Usage: hydrogen_line.py [ON OFF]

ON is a recording of the Milky Way near 1420.4 MHz, and OFF one of cold sky or a load at the same
tuning. With neither, both are simulated: look for the line at -40 km/s, on a baseline that is flat
though the receiver's passband slopes, and for the cross where a carrier was left out.
"""

import sys

import numpy as np
from gnuradio import afterglow, analog, blocks, filter, gr
from matplotlib.figure import Figure

REST_HZ, LIGHT_KM_S = 1420.405752e6, 299_792.458
RATE, CENTER = 2.4e6, 1420.4e6


def spectrum(graph, source, samp_rate, center_freq, input_type="cf32"):
    # The filter bank keeps interference to its own bins, and the kurtosis shows which they are.
    analyzer = afterglow.analyzer(
        samp_rate,
        center_freq=center_freq,
        input_type=input_type,
        fft_size=256,
        pfb_taps=4,
        overlap=0,
        outputs=("kurtosis",),
    )
    graph.connect(source, analyzer, blocks.null_sink(4 * 256))
    graph.run()
    afterglow.raise_if_failed(graph)
    return analyzer.snapshot()


def recorded(path):
    source = afterglow.recording_source(path)
    if not (source.samp_rate and source.center_freq):
        sys.exit(f"{path} gives no sample rate or no centre frequency")
    tuning = source.samp_rate, source.center_freq
    return spectrum(gr.top_block(), source, *tuning, source.output_type)


def simulated(has_line):
    """Receiver noise through a sloping passband; a cloud that nears at 40 km/s; a carrier."""
    graph, add = gr.top_block(), blocks.add_cc()
    graph.connect(analog.noise_source_c(analog.GR_GAUSSIAN, 0.05, 1 + has_line), add)
    if has_line:
        places = np.arange(-100, 101)
        shift = (REST_HZ * (1 + 40 / LIGHT_KM_S) - CENTER) / RATE
        taps = np.exp(-((places / 8) ** 2) / 2 + 2j * np.pi * shift * places)
        cloud = filter.fft_filter_ccc(1, taps / abs(taps).sum())
        graph.connect(analog.noise_source_c(analog.GR_GAUSSIAN, 0.03, 3), cloud, (add, 1))
        graph.connect(analog.sig_source_c(RATE, analog.GR_COS_WAVE, -600e3, 0.005), (add, 2))
    head = blocks.head(gr.sizeof_gr_complex, int(3 * RATE))
    graph.connect(add, filter.fir_filter_ccc(1, [1, 0.2j]), head)
    return spectrum(graph, head, RATE, CENTER)


def main(paths):
    on, off = map(recorded, paths) if paths else map(simulated, (True, False))
    excess = 10 ** (on.relative_to(off) / 10) - 1
    velocity = LIGHT_KM_S * (1 - on.freq_hz / REST_HZ)
    # The sky is noise, whose kurtosis is 1, give or take 2 / sqrt(spectra).
    is_sky = np.all([abs(s.kurtosis - 1) < 10 / np.sqrt(s.spectra) for s in (on, off)], axis=0)
    peak = np.where(is_sky, excess, -np.inf).argmax()
    print(f"line of {excess[peak]:.0%} at {velocity[peak]:.0f} km/s; {sum(~is_sky)} bins flagged")

    figure = Figure(figsize=(9, 4), constrained_layout=True)
    axes = figure.subplots()
    axes.plot(velocity, np.where(is_sky, excess, np.nan), label="sky")
    axes.plot(velocity[~is_sky], np.zeros(sum(~is_sky)), "x", label="interference, left out")
    axes.set(xlabel="Radial velocity from the antenna (km/s)", ylabel="(on - off) / off")
    axes.legend()
    figure.savefig("hydrogen_line.png")


if __name__ == "__main__":
    if len(sys.argv) not in (1, 3):
        sys.exit(__doc__)
    main(sys.argv[1:])
