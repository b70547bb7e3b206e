#!/usr/bin/env python3
"""Runs a recording through a flowgraph, and prints its strongest bin.

Usage: analyze_recording.py [FILE]

With no file it takes the demo scene, whose strongest signal is a short burst near an edge.
"""

import sys

from gnuradio import afterglow, blocks, gr


def main(path="demo:"):
    source = afterglow.recording_source(path)
    # Packed samples go to the device as they are. The source's tags set the frequency axis.
    analyzer = afterglow.analyzer(
        source.samp_rate or 1, input_type=source.output_type, outputs=("max",)
    )
    waterfall = blocks.vector_sink_f(1024)
    graph = gr.top_block()
    graph.connect(source, analyzer, waterfall)
    graph.run()
    afterglow.raise_if_failed(graph)

    totals = analyzer.snapshot()
    frames = len(waterfall.data()) // 1024
    at = totals.max_db.argmax()
    print(f"{totals.spectra} spectra, {frames} frames, on {analyzer.device.name}")
    print(f"peak {totals.max_db[at]:.2f} dBFS at {totals.freq_hz[at]:.10g} Hz")


if __name__ == "__main__":
    if len(sys.argv) > 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
